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
    PreSkillShellCommand,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    Stop,
    StopFailure,
    Interrupt,
    SubagentStart,
    SubagentStop,
    TaskCompleted,
    ConfigChange,
    #[default]
    #[serde(other)]
    Other,
}

/// One event of any kind. A field that the event lacks is empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    #[serde(rename = "hook_event_name")]
    pub name: EventName,
    #[serde(deserialize_with = "or_empty")]
    pub session_id: String,
    #[serde(deserialize_with = "or_empty")]
    pub cwd: PathBuf,
    #[serde(deserialize_with = "or_empty")]
    pub permission_mode: String,
    /// Set inside a subagent only.
    #[serde(deserialize_with = "or_empty")]
    pub agent_id: String,
    /// Set inside a subagent and under `--agent`; empty on the SubagentStop of a compaction.
    #[serde(deserialize_with = "or_empty")]
    pub agent_type: String,
    /// SessionStart: `startup`, `resume`, `compact`, `clear`. ConfigChange: which settings changed.
    #[serde(deserialize_with = "or_empty")]
    pub source: String,
    #[serde(deserialize_with = "or_empty")]
    pub prompt: String,
    /// ConfigChange: the settings file.
    #[serde(deserialize_with = "or_empty")]
    pub file_path: PathBuf,
    #[serde(deserialize_with = "or_empty")]
    pub tool_name: String,
    #[serde(deserialize_with = "or_empty")]
    pub tool_use_id: String,
    pub tool_input: Value,
    pub tool_response: Value,
    /// PostToolUseFailure: `Exit code N`, then the output. StopFailure: its kind.
    #[serde(deserialize_with = "or_empty")]
    pub error: String,
    #[serde(deserialize_with = "or_empty")]
    pub duration_ms: u64,
    #[serde(deserialize_with = "or_empty")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(deserialize_with = "or_empty")]
    pub last_assistant_message: String,
    #[serde(deserialize_with = "or_empty")]
    pub background_tasks: Vec<BackgroundTask>,
    #[serde(deserialize_with = "or_empty")]
    pub session_crons: Vec<Cron>,
}

/// A prompt that is scheduled to wake the session.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Cron {
    pub prompt: String,
}

/// A call of a PostToolBatch, with its result as the model saw it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    pub tool_name: String,
    pub tool_use_id: String,
    pub tool_input: Value,
    pub tool_response: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct BackgroundTask {
    pub id: String,
    /// `shell`, `monitor`, `subagent`, `workflow` or `teammate`.
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::from_json;

    #[test]
    fn unknown_events_fields_and_types_are_tolerated() {
        let json = r#"{"hook_event_name":"New","cwd":"/a","error":{"a":1},"prompt":null,"x":[]}"#;
        let payload: Payload = from_json(json).unwrap();
        assert_eq!(payload.name, EventName::Other);
        assert_eq!(payload.cwd.to_str(), Some("/a"));
        assert_eq!(payload.error, "");
    }

    #[test]
    fn half_an_emoji_does_not_void_the_event() {
        let json = r#"{"error":"a\ud83d \ud83d\ude00 \\ud83d \ude00"}"#;
        let payload: Payload = from_json(json).unwrap();
        assert_eq!(payload.error, "a\u{fffd} 😀 \\ud83d \u{fffd}");
    }
}
