//! `guard-files`: secrets, our config, the evidence and the settings files.

use serde_json::{Value, json};

use super::busy_project;
use crate::support::Sandbox;

const SETTINGS: &str = ".claude/settings.json";

fn decision(sandbox: &Sandbox, tool: &str, path: &str, mut input: Value) -> String {
    input[if tool == "Grep" { "path" } else { "file_path" }] = json!(sandbox.path(path));
    sandbox.guard("guard-files", json!({"tool_name": tool, "tool_input": input}), &[]).decision()
}

#[test]
fn reading_a_secret_needs_a_yes() {
    let sandbox = busy_project();
    sandbox.sh(
        "ln -s .env notes.txt && echo A=1 > .env.test && git add .env.test && git commit -qm test",
    );
    for (path, expected) in [
        (".env", "ask"),
        ("notes.txt", "ask"),
        ("../../.ssh/id_ed25519", "ask"),
        (".env.example", ""),
        (".env.test", ""),
        ("../../.ssh/id_ed25519.pub", ""),
    ] {
        assert_eq!(decision(&sandbox, "Read", path, json!({})), expected, "{path}");
    }
    assert_eq!(decision(&sandbox, "Grep", ".env", json!({"output_mode": "content"})), "ask");
    assert_eq!(
        decision(&sandbox, "Grep", ".", json!({"output_mode": "content", "glob": ".env*"})),
        "ask"
    );
    for (path, mut search, expected) in [
        (".", json!({"pattern": "KEY"}), ""),
        (".", json!({"pattern": "PORT", "glob": "*"}), ""),
        (".", json!({"pattern": "key", "glob": "*", "-i": true}), "ask"),
        (".env", json!({"pattern": "PORT"}), ""),
        (".env", json!({"pattern": "PORT", "-A": 1}), "ask"),
    ] {
        search["output_mode"] = json!("content");
        assert_eq!(decision(&sandbox, "Grep", path, search.clone()), expected, "{search}");
    }
    assert_eq!(decision(&sandbox, "Grep", ".env", json!({"output_mode": "count"})), "");
}

#[test]
fn the_config_needs_a_yes_and_the_evidence_is_never_rewritten() {
    let sandbox = busy_project();
    for (path, expected) in [
        ("src/main.py", ""),
        (".env", "ask"),
        (".claude/tenter.toml", "ask"),
        ("../../.claude/tenter.toml", "ask"),
        (".agent-workspace/plan.md", ""),
        (".agent-workspace/test-status", "deny"),
        ("src/../.agent-workspace/runs/1/plan.md", "deny"),
        (".git/tenterhooks/claims.json", "deny"),
        ("../../.local/state/tenterhooks/pause.json", "deny"),
    ] {
        assert_eq!(decision(&sandbox, "Write", path, json!({"content": "x"})), expected, "{path}");
    }
    assert_eq!(decision(&sandbox, "Read", ".agent-workspace/test-status", json!({})), "");
}

fn changed(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) -> String {
    let mut settings = sandbox.json(SETTINGS);
    change(&mut settings);
    settings.to_string()
}

fn add_formatter(settings: &mut Value) {
    let formatter =
        json!({"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier -w ."}]});
    settings["hooks"]["PostToolUse"].as_array_mut().unwrap().push(formatter);
}

#[test]
fn settings_are_judged_by_their_content() {
    let sandbox = Sandbox::project(&[], "true");
    let write =
        |content: String| decision(&sandbox, "Write", SETTINGS, json!({"content": content}));
    assert_eq!(write(changed(&sandbox, add_formatter)), "");
    assert_eq!(write(changed(&sandbox, |settings| settings["model"] = json!("opus"))), "");
    assert_eq!(write(changed(&sandbox, |settings| settings["hooks"]["Stop"] = json!([]))), "deny");
    assert_eq!(
        write(changed(&sandbox, |settings| settings["disableAllHooks"] = json!(true))),
        "deny"
    );
    assert_eq!(write(changed(&sandbox, |settings| settings["model"] = json!(5))), "deny");
    assert_eq!(write(sandbox.read(SETTINGS) + ","), "deny");
    let edit = |new: &str| {
        decision(
            &sandbox,
            "Edit",
            SETTINGS,
            json!({"old_string": "Bash|Monitor", "new_string": new}),
        )
    };
    assert_eq!([edit("Monitor"), edit("Bash|Monitor|PowerShell")], ["deny", ""]);
    let local = json!({"content": "{\"disableAllHooks\": true}"});
    assert_eq!(decision(&sandbox, "Write", ".claude/settings.local.json", local), "deny");
    sandbox.decides(&[
        (&format!("cat > {SETTINGS} <<'E'\n{}\nE", changed(&sandbox, add_formatter)), ""),
        ("echo {} > .claude/settings.json", "deny"),
    ]);
}

#[test]
fn a_running_session_keeps_its_hooks_unless_they_were_uninstalled() {
    let sandbox = Sandbox::project(&[], "true");
    let notice = || {
        let change = json!({
            "hook_event_name": "ConfigChange",
            "source": "project_settings",
            "file_path": sandbox.path(SETTINGS),
        });
        sandbox.guard("guard-files", change, &[])
    };
    sandbox.prompt("Hello.");
    sandbox.write(SETTINGS, &changed(&sandbox, add_formatter));
    assert!(notice().is_silent());
    let wired = sandbox.read(SETTINGS);
    sandbox.write(SETTINGS, &changed(&sandbox, |settings| settings["hooks"]["Stop"] = json!([])));
    let answers = notice();
    assert!(
        answers.decision() == "block" && answers.to_person().contains("`dod-check` hook on Stop"),
        "{answers:?}"
    );
    sandbox.write(SETTINGS, &wired);
    sandbox.tenter(&["uninstall"]).exits(0);
    assert!(notice().is_silent());
}
