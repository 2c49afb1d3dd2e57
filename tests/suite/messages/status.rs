//! `tenter status`, `tenter statusline` and `tenter log`.

use insta::assert_snapshot;

use super::transcript::Transcript;
use crate::support::Sandbox;

#[test]
fn of_the_tests() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    let both = ["tenter status", "tenter statusline"];
    session.types_each(&both);
    session.given("The checks pass.", "tenter check");
    session.types_each(&both);
    session.given("A file changes.", "echo 41 > answer.txt");
    session.types_each(&both);
    session.given("The checks fail.", "tenter check || true");
    session.types_each(&both);
    assert_snapshot!(session);
}

#[test]
fn of_what_waits_and_what_happened() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.types("tenter log");
    session.person_says("Release it.");
    session.proposes("cargo test && cargo publish");
    session.agent_stops("BLOCKED: I may not publish.");
    session.types_each(&[
        "tenter log",
        "tenter log --kind halt",
        "tenter status",
        "CLAUDE_CODE_SESSION_ID=session-1 tenter status --dismiss",
        "tenter status --dismiss",
    ]);
    assert_snapshot!(session);
}

#[test]
fn of_a_turn_that_an_api_error_ended() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.given("There is a worktree.", "git worktree add -q ../side; cd ../side; tenter check");
    session.person_says("Change the answer.");
    session.agent_writes("answer.txt", "41");
    let error = serde_json::json!({"last_assistant_message": "You've hit your 5-hour limit"});
    session.event("StopFailure", "StopFailure", error);
    session.types_each(&["tenter status", "tenter statusline"]);
    assert_snapshot!(session);
}
