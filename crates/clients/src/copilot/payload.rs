//! What the client sends a hook on stdin, if the wiring spells its events as Claude Code does.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::json::or_empty;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum EventName {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    #[serde(rename = "permissionRequest")]
    PermissionRequest,
    PostToolUse,
    PostToolUseFailure,
    Stop,
    SubagentStart,
    SubagentStop,
    #[default]
    #[serde(other)]
    Other,
}

/// One event of any kind. A field that the event lacks is empty. Two events come in camelCase.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    #[serde(alias = "hookName", deserialize_with = "or_empty")]
    hook_event_name: Option<EventName>,
    /// Inside a subagent it is not always the person's session.
    #[serde(alias = "sessionId", deserialize_with = "or_empty")]
    pub session_id: String,
    /// The same in each hook of an event, and before each of the calls that were made together.
    pub timestamp: Value,
    #[serde(deserialize_with = "or_empty")]
    pub cwd: PathBuf,
    #[serde(deserialize_with = "or_empty")]
    pub agent_id: String,
    #[serde(deserialize_with = "or_empty")]
    pub agent_type: String,
    /// The session's id, or that of the subagent that started this one.
    #[serde(deserialize_with = "or_empty")]
    pub parent_agent_id: String,
    #[serde(rename = "agentName", deserialize_with = "or_empty")]
    started_agent: String,
    #[serde(deserialize_with = "or_empty")]
    pub prompt: String,
    #[serde(deserialize_with = "or_empty")]
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_result: Value,
    #[serde(deserialize_with = "or_empty")]
    pub error: String,
    /// On a stop alone.
    #[serde(deserialize_with = "or_empty")]
    pub transcript_path: Option<PathBuf>,
    /// On a subagent's stop alone.
    #[serde(deserialize_with = "or_empty")]
    pub last_assistant_message: String,
}

impl Payload {
    pub fn name(&self) -> EventName {
        match self.hook_event_name {
            Some(name) => name,
            // This event does not say its name.
            None if !self.started_agent.is_empty() => EventName::SubagentStart,
            None => EventName::Other,
        }
    }

    /// What a tool returned, as the model sees it.
    pub fn result(&self) -> &str {
        self.tool_result["text_result_for_llm"].as_str().unwrap_or_default()
    }

    /// Tells this input from every other, since calls have no id. Before a call it is the call's.
    pub fn identity(&self) -> String {
        let Self { timestamp, agent_id, tool_name, tool_input, .. } = self;
        text::digest(format!("{:?} {timestamp} {agent_id} {tool_name} {tool_input}", self.name()))
    }
}
