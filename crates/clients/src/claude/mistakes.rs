//! What makes Claude Code drop a settings file, or a hook in it, without a word. Each was tried on
//! the client.

use serde_json::Value;

use super::wiring;
use super::wiring::Wired;
use crate::layout::Mistake;

type Fits = fn(&Value) -> bool;

/// One value of the wrong type voids the whole file.
const SHAPES: [(&str, Fits, &str); 12] = [
    ("hooks", Value::is_object, "an object"),
    ("env", Value::is_object, "an object"),
    ("statusLine", Value::is_object, "an object"),
    ("permissions", Value::is_object, "an object"),
    ("permissions.allow", Value::is_array, "an array"),
    ("permissions.ask", Value::is_array, "an array"),
    ("permissions.deny", Value::is_array, "an array"),
    (
        "permissions.defaultMode",
        is_mode,
        "a permission mode, such as \"default\" or \"acceptEdits\"",
    ),
    ("model", Value::is_string, "a string"),
    ("cleanupPeriodDays", Value::is_number, "a number"),
    ("includeCoAuthoredBy", Value::is_boolean, "true or false"),
    ("disableAllHooks", Value::is_boolean, "true or false"),
];
const MODES: [&str; 7] =
    ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];
const HOOK_TYPES: [&str; 5] = ["command", "prompt", "agent", "http", "mcp_tool"];
const NESTED_FORM: &str = r#"{"matcher": …, "hooks": [{"type": "command", "command": …}]}"#;

/// The client drops a bad entry, but under PreToolUse the whole file.
fn under(event: &str, fix: String) -> Mistake {
    Mistake { fix, stops_ours: event == "PreToolUse" }
}

fn is_mode(value: &Value) -> bool {
    MODES.iter().any(|mode| value == mode)
}

pub fn of(settings: &Value) -> Vec<Mistake> {
    let mut found = Vec::new();
    if !settings.is_object() {
        found.push(Mistake::voiding("the file must hold one JSON object".into()));
    }
    for (key, fits, shape) in SHAPES {
        let value = settings.pointer(&format!("/{}", key.replace('.', "/")));
        if !value.is_none_or(fits) {
            found.push(Mistake::voiding(format!("`{key}` must be {shape}")));
        }
    }
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        let is_event = event.starts_with(char::is_uppercase);
        if is_event && !groups.is_array() {
            found.push(Mistake::voiding(format!("`hooks.{event}` must be an array")));
        }
        for group in groups.as_array().into_iter().flatten() {
            check_group(event, group, &mut found);
        }
    }
    for hook in wiring::hooks(settings) {
        check_hook(hook, &mut found);
    }
    found
}

fn check_group(event: &str, group: &Value, found: &mut Vec<Mistake>) {
    if !group["hooks"].is_array() {
        let fix = format!(
            "`hooks.{event}` has an entry in the flat form, which never runs; \
             write it as {NESTED_FORM}"
        );
        found.push(under(event, fix));
    }
    if !group.get("matcher").is_none_or(Value::is_string) {
        let fix = format!("a `matcher` under `hooks.{event}` must be a string");
        found.push(under(event, fix));
    }
}

fn check_hook(Wired { event, entry, .. }: Wired, found: &mut Vec<Mistake>) {
    let is_positive = |timeout: &Value| timeout.as_f64().is_some_and(|seconds| seconds > 0.0);
    if !entry.get("timeout").is_none_or(is_positive) {
        let fix = format!(
            "a `timeout` under `hooks.{event}` must be a number above zero, without quotes"
        );
        found.push(under(event, fix));
    }
    let has_known_type = HOOK_TYPES.iter().any(|kind| entry["type"] == *kind);
    let lacks_command = entry["type"] == "command" && !entry["command"].is_string();
    if !has_known_type || lacks_command {
        let fix = format!(
            "a hook under `hooks.{event}` needs \"type\": \"command\" and a \"command\" string"
        );
        found.push(under(event, fix));
    }
}
