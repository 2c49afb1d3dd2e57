//! What `check-test-result` tells the agent about a test run, and the record that it leaves.

use insta::assert_snapshot;
use serde_json::json;

use super::transcript::Transcript;
use crate::support::Sandbox;

/// Reports a command as having ended so. It is not run.
fn finished(session: &mut Transcript, command: &str, code: i32, output: &str) {
    let mut call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
    call["tool_use_id"] = json!(command);
    let title = format!("Bash ended with {code}: {command}\n{output}");
    if code == 0 {
        call["tool_response"] = json!({"stdout": output});
        session.event(&title, "PostToolUse", call);
    } else {
        call["error"] = json!(format!("Exit code {code}\n{output}"));
        session.event(&title, "PostToolUseFailure", call);
    }
}

#[test]
fn notes_on_a_run() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    finished(&mut session, "pytest -q -k nothing | tail", 0, "no tests ran in 0.01s");
    finished(&mut session, "pytest -q -k slow", 0, "3 skipped in 0.01s");
    session.types("tenter statusline");

    let failure = |number| format!("FAILED tests/test_sum.py::test_{number} - assert 1 == 2\n");
    let failures: String = (10..22).map(failure).collect();
    finished(&mut session, "pytest -q | tail -20", 0, &(failures + "12 failed, 3 passed in 0.1s"));

    let refused = "FAILED tests/test_db.py::test_save - ConnectionRefusedError: [Errno 111]\n\
        1 failed in 0.1s";
    finished(&mut session, "pytest -q tests/test_db.py", 1, refused);

    let unbuilt = "error[E0308]: mismatched types\n --> src/lib.rs:3:5\n\
        error: could not compile `shop` (lib test) due to 1 previous error";
    finished(&mut session, "cargo test 2>&1 | tail", 0, unbuilt);
    session.shows(".agent-workspace/TEST_FAILED");
    assert_snapshot!(session);
}
