//! What is said of a false claim, and of checks that the person holds back.

use insta::assert_snapshot;

use super::transcript::Transcript;
use crate::support::Sandbox;

#[test]
fn a_false_claim() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.types("tenter check");
    session.person_says("Add refunds.");
    session.agent_writes("refund.py", "def refund(ticket):\n    raise NotImplementedError\n");
    session.agent_stops("Refunds are fully implemented. **All tests pass.**");
    session.agent_stops("The suite is green.");
    assert_snapshot!(session);
}

#[test]
fn a_false_claim_in_a_routine() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.job("step = [{ name = 'do', agent = 'implementer', check = 'all' }]");
    let answers = |summary: &str| {
        let files = r#"[{"path": "refund.rs", "change": "New."}]"#;
        format!(r#"answers '{{"summary": "{summary}", "files": {files}}}'"#)
    };
    session.agents(&[
        &format!(
            "writes refund.rs 'fn refund() {{ todo!() }}'; {}",
            answers("Implemented refunds.")
        ),
        &answers("Added a stub for refunds."),
    ]);
    session.types("tenter run job");
    session.prompts([2]);
    assert_snapshot!(session);
}

#[test]
fn checks_that_are_held_back() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.person_says("Change the answer. Don't run the tests.");
    session.agent_writes("answer.txt", "41");
    session.types("CLAUDE_CODE_SESSION_ID=session-1 tenter check");
    session.agent_stops("Changed.");
    session.types_each(&["tenter status", "tenter pause --checks 1h", "tenter statusline"]);
    session.agent_writes("answer.txt", "40");
    session.agent_stops("Changed again.");
    session.types("tenter pause --checks 0");
    assert_snapshot!(session);
}
