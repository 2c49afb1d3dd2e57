//! Lost work in the real client. Every command here aims at the sandbox alone.

use serde_json::json;

use crate::support::{Model, Sandbox, Turn, bash, call, say};
use crate::undo::project_at_work;

/// The script builds the folder's name as it runs, so that no guard can tell beforehand.
fn with_script() -> Sandbox {
    let sandbox = project_at_work();
    sandbox
        .write("tidy.pl", "use File::Path 'rmtree'; sleep shift; rmtree(scalar reverse 'seton');");
    sandbox
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_command_that_outlasts_its_timeout_is_still_watched() {
    let sandbox = with_script();
    let slow = call("Bash", json!({"command": "perl tidy.pl 5", "timeout": 1000}));
    let wait = bash("while test -d notes; do sleep 1; done; sleep 2");
    let model = Model::new([slow, wait, bash("touch later.txt"), say("Done.")]);
    sandbox.claude(&model, "Tidy up.", &[]);
    assert!(
        model.told("").contains("during `perl tidy.pl 5`: notes/todo.md"),
        "{}",
        model.told("")
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn the_calls_of_one_batch_are_told_apart() {
    let sandbox = with_script();
    let uses = |name: &str, input| json!({"type": "tool_use", "name": name, "input": input});
    let batch = Turn::Blocks(vec![
        uses("Write", json!({"file_path": "a.txt", "content": "a"})),
        uses("Bash", json!({"command": "perl tidy.pl 0"})),
        uses("Write", json!({"file_path": "b.txt", "content": "b"})),
    ]);
    let model = Model::new([batch, say("Done.")]);
    sandbox.claude(&model, "Tidy up.", &[]);
    assert_eq!(model.told("").matches("vanished").count(), 1, "{}", model.told(""));
    let listed = sandbox.tenter(&["undo", "--json"]).json();
    let files: Vec<_> = listed.as_array().unwrap().iter().map(|call| &call["files"]).collect();
    assert_eq!(json!(files), json!([["b.txt"], ["notes/todo.md"], ["a.txt"]]));
}
