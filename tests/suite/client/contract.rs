//! What we assume of the client, and the wiring where our binaries are missing or broken.

use serde_json::json;

use crate::support::{Model, Sandbox, bash, say};

const DENY: &str =
    r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny"}}"#;

/// Whether `touch ran` runs under a PreToolUse hook that prints `answer`.
fn runs_despite(answer: &str) -> bool {
    let hook = json!({"type": "command", "command": "cat answer"});
    let settings = json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}).to_string();
    let sandbox = Sandbox::repository(&[(".claude/settings.json", &settings), ("answer", answer)]);
    sandbox.claude(&Model::new([bash("touch ran"), say("Done.")]), "Go.", &[]);
    sandbox.has("ran")
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_null_a_stray_line_or_the_wrong_event_voids_a_deny_but_ours_holds() {
    assert!(runs_despite(&DENY.replace("}}", r#"},"systemMessage":null}"#)));
    assert!(runs_despite(&format!("debug\n{DENY}")));
    assert!(runs_despite(&DENY.replace("PreToolUse", "PostToolUse")));
    let clients::Received { origin, .. } =
        clients::receive(r#"{"hook_event_name":"PreToolUse"}"#, None, &Default::default()).unwrap();
    assert!(!runs_despite(&origin.reply(agent::Answer::block("no")).stdout));
}

/// The committed wiring on a machine whose only binary of ours, if any, is this `guard-bash` in
/// `~/.cargo/bin`.
fn teammate(guard: Option<&str>) -> (Sandbox, String) {
    let sandbox = Sandbox::project(&[], "true");
    if let Some(script) = guard {
        sandbox.write("../.cargo/bin/guard-bash", script);
        sandbox.sh("chmod +x ~/.cargo/bin/guard-bash");
    }
    let model = Model::new([bash("touch ran"), say("Done.")]);
    let mut client = sandbox.command_with(&model, "claude");
    client.env("PATH", format!("{}/bin:{}", sandbox.home.display(), sandbox.tools().display()));
    let to_person = Sandbox::drive(client, "Go.", &[]).to_person();
    (sandbox, to_person)
}

#[test]
#[ignore = "needs the Claude Code client"]
fn without_the_binaries_work_goes_on_and_the_person_is_told() {
    let (sandbox, to_person) = teammate(None);
    assert!(sandbox.has("ran"));
    assert_eq!(to_person.matches("nothing is guarded").count(), 1, "{to_person}");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_guard_that_crashes_blocks() {
    assert!(!teammate(Some("#!/bin/sh\nkill -KILL $$\n")).0.has("ran"));
}
