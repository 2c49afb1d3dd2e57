//! A session that was started in the home folder.

use serde_json::json;

use super::calls::{after, before, track, undo_id};
use crate::support::Sandbox;

#[test]
fn what_is_not_covered_is_said_once_and_a_named_file_is_always_kept() {
    let mut sandbox = Sandbox::empty();
    sandbox.root = sandbox.home.clone();
    let mut said = String::new();
    for id in ["1", "2", "3"] {
        for payload in [before(&sandbox, id), after(&sandbox, id)] {
            said += &track(&sandbox, &payload).stdout;
        }
    }
    assert_eq!(said.matches("too large for a look at every call").count(), 1, "{said}");

    sandbox.write("letter.txt", "mine");
    let mut call = json!({
        "tool_name": "Write",
        "tool_input": {"file_path": sandbox.path("letter.txt"), "content": "theirs"},
        "tool_use_id": "write",
    });
    track(&sandbox, &sandbox.payload("PreToolUse", call.clone()).to_string());
    sandbox.write("letter.txt", "theirs");
    call["tool_response"] = json!("");
    track(&sandbox, &sandbox.payload("PostToolBatch", json!({"tool_calls": [call]})).to_string());
    sandbox.tenter(&["undo", &undo_id(&sandbox, "write")]).exits(0);
    assert_eq!(sandbox.read("letter.txt"), "mine");
}
