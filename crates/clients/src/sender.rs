//! Who sent a payload. Its wiring does not settle that, since clients load each other's files.

use serde_json::Value;

use crate::client::Client;
use crate::foreign::{CURSOR_SHELL, VS_CODE_SHELL};
use crate::json;

/// Keys that only Cursor or VS Code send.
const FOREIGN_KEYS: [&str; 3] = ["hookEventName", "workspace_roots", "conversation_id"];
/// Copilot CLI and VS Code put it in every payload, and Claude Code in none.
const TIMESTAMP: &str = "timestamp";

#[derive(Debug, PartialEq)]
pub enum Sender {
    Client(Client),
    Foreign(Value),
}

impl Sender {
    /// `wired_for` is the client that the hook's wiring names, if any.
    pub fn of(input: &str, wired_for: Option<Client>) -> Self {
        let expected = wired_for.unwrap_or_default();
        // No other client loads Codex's files, and a search is quicker than a second parse.
        // Inside a text, the quotes would be escaped.
        let is_quoted = |sign: &str| {
            let mut places = input.match_indices(sign);
            places.any(|(at, _)| input[at + sign.len()..].starts_with('"'))
        };
        let mut signs = FOREIGN_KEYS.into_iter().chain([TIMESTAMP, "preToolUse"]);
        if expected == Client::Codex || !signs.any(is_quoted) {
            return Self::Client(expected);
        }
        let payload: Value = json::from_json(input).unwrap_or_default();
        let has = |key: &str| payload.get(key).is_some();
        let tool = &payload["tool_name"];
        if FOREIGN_KEYS.into_iter().any(has) || tool == CURSOR_SHELL || tool == VS_CODE_SHELL {
            return Self::Foreign(payload);
        }
        // Should Claude Code ever send the time, it must not be taken for another.
        if !has(TIMESTAMP) || has("permission_mode") || has("prompt_id") {
            return Self::Client(expected);
        }
        // Copilot CLI gives its calls no id, and names its transcript only when an agent stops.
        if has("tool_use_id") || has("transcript_path") && !has("stop_reason") {
            return Self::Foreign(payload);
        }
        Self::Client(Client::Copilot)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_call_is_about_does_not_make_it_another_clients() {
        let input = json!({"timestamp": 1, "conversation_id": 2, "command": "grep hookEventName"});
        let payload = json!({"hook_event_name": "PreToolUse", "tool_input": input}).to_string();
        assert_eq!(Sender::of(&payload, None), Sender::Client(Client::Claude));
    }

    #[test]
    fn vs_code_is_told_from_copilot_cli_in_either_wiring() {
        for wired_for in [None, Some(Client::Copilot)] {
            let mut stop = json!({"timestamp": "2027", "transcript_path": "/t"});
            assert_eq!(Sender::of(&stop.to_string(), wired_for), Sender::Foreign(stop.clone()));
            stop["stop_reason"] = json!("end_turn");
            assert_eq!(Sender::of(&stop.to_string(), wired_for), Sender::Client(Client::Copilot));
        }
    }
}
