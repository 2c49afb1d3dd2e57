//! What the client sends a hook on stdin. Unknown events and fields are tolerated, since each
//! release adds some.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::or_empty;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, strum::Display)]
pub enum EventName {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    Stop,
    Interrupt,
    SubagentStart,
    SubagentStop,
    #[default]
    #[serde(other)]
    Other,
}

/// One event of any kind. A field that the event lacks is empty.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    #[serde(rename = "hook_event_name")]
    pub name: EventName,
    /// The main agent's, also inside a subagent.
    #[serde(deserialize_with = "or_empty")]
    pub session_id: String,
    /// Of a call, the folder that it runs in, which the agent may choose.
    #[serde(deserialize_with = "or_empty")]
    pub cwd: PathBuf,
    /// Of a call, that of the agent who makes it. There is none under `--ephemeral`.
    #[serde(deserialize_with = "or_empty")]
    pub transcript_path: Option<PathBuf>,
    #[serde(deserialize_with = "or_empty")]
    pub agent_id: String,
    #[serde(deserialize_with = "or_empty")]
    pub agent_type: String,
    /// SessionStart: `startup`, `resume`, `compact`, `clear`.
    #[serde(deserialize_with = "or_empty")]
    pub source: String,
    #[serde(deserialize_with = "or_empty")]
    pub prompt: String,
    #[serde(deserialize_with = "or_empty")]
    pub tool_name: String,
    #[serde(deserialize_with = "or_empty")]
    pub tool_use_id: String,
    /// Of a patch that was typed as a command, the id of that command.
    #[serde(deserialize_with = "or_empty")]
    pub parent_tool_use_id: Option<String>,
    pub tool_input: Value,
    pub tool_response: Value,
    #[serde(deserialize_with = "or_empty")]
    pub last_assistant_message: String,
}
