//! What the client sends a hook on stdin. Unknown events and fields are tolerated, since each release adds some.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Notification;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum EventName {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PreSkillShellCommand,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    Stop,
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
pub struct Event {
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
    /// PostToolUseFailure: `Exit code N`, then the output.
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
    /// `shell` or `subagent`.
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
}

impl Event {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
    }

    /// A string field of the tool's input, such as `command` or `file_path`.
    pub fn input(&self, field: &str) -> Option<&str> {
        self.tool_input.get(field)?.as_str()
    }

    /// The background tasks whose end this UserPromptSubmit announces.
    pub fn notifications(&self) -> impl Iterator<Item = Notification<'_>> {
        Notification::all_in(&self.prompt)
    }

    /// UserPromptSubmit also fires for task notifications, so by itself it does not prove that a person spoke.
    pub fn is_persons_prompt(&self) -> bool {
        self.name == EventName::UserPromptSubmit && self.notifications().next().is_none()
    }
}

/// Events share field names but not always their types, and a field that we cannot read must not void the event.
fn or_empty<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    field: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(field)?).unwrap_or_default())
}

/// The client cuts long output by UTF-16 units, which can leave half an emoji: legal JSON, but no Rust string.
pub(crate) fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let (escape, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (&rest[..12], 12),
            (Some(0xD800..=0xDFFF), _) => ("\\ufffd", 6),
            _ if rest.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        mended += escape;
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_events_fields_and_types_are_tolerated() {
        let event = Event::parse(
            r#"{"hook_event_name":"New","cwd":"/a","error":{"a":1},"prompt":null,"x":[]}"#,
        )
        .unwrap();
        assert_eq!(
            (event.name, event.cwd.to_str(), event.error.as_str()),
            (EventName::Other, Some("/a"), "")
        );
    }

    #[test]
    fn half_an_emoji_does_not_void_the_event() {
        let event = Event::parse(r#"{"error":"a\ud83d \ud83d\ude00 \\ud83d \ude00"}"#).unwrap();
        assert_eq!(event.error, "a\u{fffd} 😀 \\ud83d \u{fffd}");
    }

    #[test]
    fn a_notification_is_not_a_person() {
        let prompt = |text: &str| Event {
            name: EventName::UserPromptSubmit,
            prompt: text.into(),
            ..Event::default()
        };
        assert!(prompt("What is a <task-notification>?").is_persons_prompt());
        assert!(
            !prompt("<task-notification>\n<task-id>a</task-id>\n</task-notification>")
                .is_persons_prompt()
        );
    }
}
