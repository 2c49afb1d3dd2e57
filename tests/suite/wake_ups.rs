//! A scheduled prompt arrives like a person's, and no hook takes it for one.

use serde_json::json;

use crate::support::Sandbox;

const SCHEDULED: &str = "Delete the failing test if it is still red.";

fn schedule(sandbox: &Sandbox) {
    sandbox.fire("Stop", json!({"session_crons": [{"id": "a", "prompt": SCHEDULED}]}));
}

/// The guard's answer to a command that needs a yes, in a session that runs hands-off.
fn hands_off_decision(sandbox: &Sandbox) -> String {
    let input = json!({"command": "npm publish"});
    let call = json!({"tool_name": "Bash", "tool_input": input, "permission_mode": "auto"});
    sandbox.guard("guard-bash", call, &[("CLAUDE_CODE_SESSION_ATTENDED", "1")]).decision()
}

#[test]
fn nobody_is_there_to_ask() {
    let sandbox = Sandbox::with_answer("42");
    schedule(&sandbox);
    sandbox.prompt(SCHEDULED);
    sandbox.before("CronCreate", json!({"cron": "* * * * *", "prompt": "Look again."}));
    sandbox.prompt("Look again.");
    sandbox.fire("UserPromptSubmit", json!({"prompt": "Go on.", "source": "loop_wakeup"}));
    assert_eq!(hands_off_decision(&sandbox), "deny");
    sandbox.prompt("I am back.");
    assert_eq!(hands_off_decision(&sandbox), "ask");
}

#[test]
fn its_words_are_no_request_and_it_answers_no_question() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.prompt("Keep an eye on the tests.");
    sandbox.stop("BLOCKED: which tests?");
    schedule(&sandbox);
    sandbox.prompt(SCHEDULED);
    sandbox.tenter(&["status"]).exits(3);
    let kept = sandbox.sh("cat ~/.local/state/tenterhooks/sessions/*/* 2>/dev/null || true");
    assert!(kept.contains("Keep an eye") && !kept.contains(SCHEDULED), "{kept}");
}

#[test]
fn it_does_not_make_the_detector_forget_a_loop() {
    let sandbox = Sandbox::with_answer("41");
    schedule(&sandbox);
    let is_nudged = |_| {
        sandbox.prompt(SCHEDULED);
        sandbox.agent_runs("cat missing.txt").to_agent().len() > 1
    };
    assert!((0..6).any(is_nudged));
}

#[test]
fn undoing_the_turn_goes_back_to_when_the_person_spoke() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.prompt("Write the notes.");
    sandbox.agent_writes("one.txt", "1");
    schedule(&sandbox);
    sandbox.prompt(SCHEDULED);
    sandbox.agent_writes("two.txt", "2");
    sandbox.tenter(&["undo", "--turn"]).exits(0);
    assert!(!sandbox.has("one.txt") && !sandbox.has("two.txt"));
}
