//! What an agent with a role is told about what it may write and must hand over.

use insta::assert_snapshot;
use serde_json::json;

use super::transcript::Transcript;
use crate::support::Sandbox;

/// A subagent of `role` that starts, writes `page` to its hand-over file, and stops.
fn hands_over(session: &mut Transcript, role: &str, file: &str, page: &str) {
    let agent = json!({"agent_id": page, "agent_type": role});
    session.fire("SubagentStart", agent.clone());
    session.write(&format!(".agent-workspace/{file}"), page);
    session.event(&format!("The {role} stops with this {file}:\n{page}"), "SubagentStop", agent);
}

#[test]
fn writing_outside_a_role() {
    let inline_tests = "fn sum() {}\n#[test]\nfn sums() {}\n";
    let mut session = Transcript::new(Sandbox::project(&[("lib.rs", inline_tests)], "true"));
    session.write(".claude/tenter.toml", "[roles.writer]\nwrites = ['docs/', '*.md']");
    for (role, path) in [
        ("coordinator", "lib.rs"),
        ("planner", "lib.rs"),
        ("tester", "lib.rs"),
        ("fixer", "lib.rs"),
        ("writer", "lib.rs"),
        ("implementer", ".agent-workspace/review-report.md"),
    ] {
        let input = json!({"file_path": session.path(path), "content": "fn total() {}\n"});
        let call = json!({"tool_name": "Write", "tool_input": input, "agent_type": role});
        session.event(&format!("The {role} writes {path}"), "PreToolUse", call);
    }
    assert_snapshot!(session);
}

#[test]
fn a_hand_over_that_is_missing_or_stale() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.write(".agent-workspace/review-report.md", "Verdict: PASS\n");
    let planner = json!({"agent_id": "one", "agent_type": "planner"});
    session.fire("SubagentStart", planner.clone());
    for _ in 0..4 {
        session.event("The planner stops without a plan", "SubagentStop", planner.clone());
    }

    // Longer than the tick of the clock that dates files.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let reviewer = json!({"agent_id": "two", "agent_type": "reviewer"});
    session.fire("SubagentStart", reviewer.clone());
    session.event("The reviewer stops, and has written nothing", "SubagentStop", reviewer);
    assert_snapshot!(session);
}

#[test]
fn mistakes_in_a_plan() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    let task = |id: &str, after: &str| {
        format!("## Task {id}: Sum\n- `sum.py`: add it\nAfter: {after}\nVerify: `true`\n")
    };
    hands_over(&mut session, "planner", "plan.md", "Just do it.");
    for tasks in [
        String::new(),
        "## Task 1,2: Sum".into(),
        "## Task 1".into(),
        "## Task 1: Sum".into(),
        "## Task 1: Sum\n- `sum.py`: add it".into(),
        task("1", "none") + &task("1", "none"),
        task("1", "2"),
        task("1", "2") + &task("2", "1"),
    ] {
        let plan = format!("## Goal: Add up.\n{tasks}");
        hands_over(&mut session, "planner", "plan.md", plan.trim_end());
    }
    assert_snapshot!(session);
}

#[test]
fn mistakes_in_a_review() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    for review in [
        "Looks fine.",
        "Verdict: FAIL",
        "Verdict: FAIL\nWrong: code",
        "Verdict: FAIL\n| 1 | MAJOR | somewhere |",
        "Verdict: PASS\n| 1 | MAJOR | sum.py:3 | It overflows. | Check it. |",
    ] {
        hands_over(&mut session, "reviewer", "review-report.md", review);
    }
    assert_snapshot!(session);
}

#[test]
fn mistakes_in_an_account_of_changes() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    hands_over(&mut session, "implementer", "changes.json", "{}");

    let agent = json!({"agent_id": "one", "agent_type": "implementer"});
    session.fire("SubagentStart", agent.clone());
    let mut call = agent.clone();
    call["tool_name"] = json!("Write");
    call["tool_input"] = json!({"file_path": session.path("sum.py"), "content": "pass"});
    session.event("The implementer writes sum.py", "PreToolUse", call);
    session.write("sum.py", "pass");
    let account = json!({"summary": "Sums.", "files": [{"path": "cart.py", "change": "Sums."}]});
    session.write(".agent-workspace/changes.json", &account.to_string());
    session.event(&format!("It stops with this changes.json:\n{account}"), "SubagentStop", agent);
    assert_snapshot!(session);
}
