//! What makes Claude Code drop a settings file, or a hook in it, without a word. Each was tried on the client.

use serde_json::Value;

use super::wiring;
use super::wiring::Wired;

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

pub struct Mistake {
    pub fix: String,
    /// Whether our hooks are lost with it, and not just the entry itself.
    pub stops_ours: bool,
}

fn is_mode(value: &Value) -> bool {
    MODES.iter().any(|mode| value == mode)
}

pub fn of(settings: &Value) -> Vec<Mistake> {
    let mut found = Vec::new();
    let mut check = |sound: bool, stops_ours: bool, fix: String| {
        found.extend((!sound).then_some(Mistake { fix, stops_ours }))
    };
    check(settings.is_object(), true, "the file must hold one JSON object".into());
    for (key, fits, shape) in SHAPES {
        let value = settings.pointer(&format!("/{}", key.replace('.', "/")));
        check(value.is_none_or(fits), true, format!("`{key}` must be {shape}"));
    }
    // The client drops a bad entry, but under PreToolUse the whole file.
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        let is_event = event.starts_with(char::is_uppercase);
        check(groups.is_array() || !is_event, true, format!("`hooks.{event}` must be an array"));
        for group in groups.as_array().into_iter().flatten() {
            let flat = format!(
                "`hooks.{event}` has an entry in the flat form, which never runs; write it as {NESTED_FORM}"
            );
            check(group["hooks"].is_array(), event == "PreToolUse", flat);
            let matcher = format!("a `matcher` under `hooks.{event}` must be a string");
            check(
                group.get("matcher").is_none_or(Value::is_string),
                event == "PreToolUse",
                matcher,
            );
        }
    }
    for Wired { event, entry, .. } in wiring::hooks(settings) {
        let timeout = entry
            .get("timeout")
            .is_none_or(|timeout| timeout.as_f64().is_some_and(|seconds| seconds > 0.0));
        check(
            timeout,
            event == "PreToolUse",
            format!(
                "a `timeout` under `hooks.{event}` must be a number above zero, without quotes"
            ),
        );
        let typed = HOOK_TYPES.iter().any(|kind| entry["type"] == *kind)
            && (entry["type"] != "command" || entry["command"].is_string());
        check(
            typed,
            event == "PreToolUse",
            format!(
                "a hook under `hooks.{event}` needs \"type\": \"command\" and a \"command\" string"
            ),
        );
    }
    found
}
