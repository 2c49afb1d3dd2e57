//! Loops, in the real client.

use std::iter::repeat_n;

use serde_json::json;

use crate::support::{Model, Sandbox, bash, call, say};

#[test]
#[ignore = "needs the Claude Code client"]
fn a_rejected_edit_tried_again_is_nudged() {
    let sandbox = Sandbox::with_answer("42");
    let edit = |n: usize| {
        call(
            "Edit",
            json!({"file_path": "answer.txt", "old_string": format!("4{n}0"), "new_string": "1"}),
        )
    };
    let model = Model::new([
        call("Read", json!({"file_path": "answer.txt"})),
        edit(1),
        edit(2),
        edit(3),
        say("Done."),
    ]);
    sandbox.claude(&model, "Go.", &[]);
    assert!(
        model.told("").contains("`Edit answer.txt` has been refused 3 times"),
        "{}",
        model.told("")
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_looping_subagent_is_halted_and_its_parent_learns_why() {
    for background in [false, true] {
        let sandbox = Sandbox::with_answer("41");
        let agent = call(
            "Agent",
            json!({"description": "fix", "prompt": "CHILD-TASK", "run_in_background": background}),
        );
        let model = Model::new([agent, say("Waiting."), say("Seen.")])
            .thread("CHILD-TASK", repeat_n(bash("sh tests/run.sh"), 20));
        let session = sandbox.claude(&model, "Delegate.", &[]);
        assert_eq!(session.result()["terminal_reason"], "completed");
        let told = model.told("");
        assert_eq!(told.matches("subagent was halted").count(), 1, "{told}");
        assert!(told.contains("expected 42, got 41"), "{told}");
    }
}
