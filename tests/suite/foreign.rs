//! Payloads of Cursor and VS Code, written from descriptions of them. Neither was run.

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, fresh_id, run};

fn cursor(sandbox: &Sandbox, event: &str, tool: &str, input: Value) -> String {
    let payload = json!({
        "hook_event_name": event,
        "conversation_id": "chat",
        "cwd": "",
        "workspace_roots": [sandbox.root],
        "tool_name": tool,
        "tool_input": input,
        "tool_use_id": fresh_id(),
    });
    format!("\u{feff}{payload}")
}

fn vs_code(sandbox: &Sandbox, event_key: &str, event: &str, tool: &str, input: Value) -> String {
    let payload = json!({
        event_key: event,
        "sessionId": "chat",
        "timestamp": "2026-06-01T12:00:00.000Z",
        "transcript_path": "/nowhere/chat.json",
        "cwd": sandbox.root,
        "tool_name": tool,
        "tool_input": input,
        "tool_use_id": fresh_id(),
    });
    payload.to_string()
}

/// The client need not start a hook in the project.
fn fire(sandbox: &Sandbox, hook: &str, arguments: &[&str], payload: &str) -> Ran {
    run(sandbox.command(hook).args(arguments).current_dir(&sandbox.home), payload).exits(0)
}

#[test]
fn their_shell_calls_are_judged() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.write("answer.txt", "unsaved");
    let input = || json!({"command": "git reset --hard"});
    let of_vs_code = |key| vs_code(&sandbox, key, "PreToolUse", "run_in_terminal", input());
    let copilots: &[&str] = &["--client", "copilot"];
    for (payload, arguments, decision) in [
        (cursor(&sandbox, "preToolUse", "Shell", input()), &[][..], "deny"),
        (of_vs_code("hookEventName"), &[], "ask"),
        (of_vs_code("hook_event_name"), copilots, "ask"),
    ] {
        let answer = fire(&sandbox, "guard-bash", arguments, &payload).says("answer.txt").json();
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], decision, "{payload}");
    }
}

#[test]
fn nothing_else_of_theirs_gets_an_answer() {
    let sandbox = Sandbox::with_answer("42");
    let ls = || json!({"command": "ls"});
    let of_vs_code = |event, tool, input| vs_code(&sandbox, "hook_event_name", event, tool, input);
    let payloads = [
        cursor(&sandbox, "beforeSubmitPrompt", "", Value::Null),
        cursor(&sandbox, "preToolUse", "Shell", ls()),
        cursor(&sandbox, "preToolUse", "Shell", json!("not an object")),
        cursor(&sandbox, "postToolUse", "Shell", ls()),
        cursor(&sandbox, "stop", "", Value::Null),
        of_vs_code("PreToolUse", "run_in_terminal", ls()),
        of_vs_code("PreToolUse", "create_file", json!({"filePath": "a", "content": ""})),
        of_vs_code("PreToolUse", "run_vscode_command", json!({"command": "rm -r .git"})),
        of_vs_code("Stop", "", Value::Null),
        json!({"hook_event_name": 5, "workspace_roots": "?", "cwd": null}).to_string(),
    ];
    for payload in payloads {
        for hook in clients::HOOK_BINARIES {
            let ran = fire(&sandbox, hook, &[], &payload);
            assert_eq!(ran.stdout + &ran.stderr, "", "{hook}: {payload}");
        }
    }
}
