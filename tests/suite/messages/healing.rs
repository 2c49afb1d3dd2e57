//! What a run tells its agents after a failure, and what the person sees meanwhile.

use insta::assert_snapshot;

use super::agents::{APPROVES, DONE, IS_BLOCKED, PLANS, diagnoses, implements, repairs};
use super::transcript::Transcript;
use crate::support::Sandbox;

fn rejects(line: usize) -> String {
    let place = format!(r#""severity": "MAJOR", "file": "answer.txt", "line": {line}"#);
    let finding = format!(r#"{{{place}, "problem": "It is unexplained.", "fix": "Explain it."}}"#);
    let verdict = r#""verdict": "FAIL", "wrong": "test", "reasoning": "Nothing says why.""#;
    format!(r#"answers '{{{verdict}, "findings": [{finding}]}}'"#)
}

#[test]
fn a_feature_that_takes_every_kind_of_repair() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.agents(&[
        PLANS,
        &implements("answer.txt", "nine"),
        &repairs("a dozen"),
        &diagnoses("code"),
        &repairs("fifty"),
        &repairs("a hundred"),
        PLANS,
        &implements("answer.txt", "42"),
        &rejects(7),
        &rejects(1),
        &format!("writes tests/why.txt 'See the book.'; {DONE}"),
        APPROVES,
    ]);
    session.types("tenter run feature goal='Know the answer'");
    session.prompts((1..=7).chain(10..=12));
    session.shows(".agent-workspace/plan.md");
    session.shows(".agent-workspace/fix-attempts.md");
    session.types_each(&["tenter costs", "tenter log --kind cost --last 1", "tenter log"]);
    assert_snapshot!(session);
}

#[test]
fn answers_that_are_not_accepted() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.job("step = [{ name = 'do', agent = 'implementer', writes = ['*.txt'] }]");
    session.agents(&[
        "ends completed",
        r#"ends structured_output_retry_exhausted '"is_error": true, "result": "No summary."'"#,
        &format!("writes notes.md 'A note.'; {DONE}"),
        r#"answers '{"summary": "Did it.", "files": [{"path": "a.txt", "change": "Set it."}]}'"#,
        &implements("answer.txt", "44"),
    ]);
    session.types("tenter run job --retries 5");
    session.prompts([5]);
    assert_snapshot!(session);
}

#[test]
fn work_that_is_undone() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    let config = session.read(".claude/tenter.toml") + "[done]\noff_limits = ['answer.txt']";
    session.write(".claude/tenter.toml", &config);
    session.job("step = [{ name = 'do', agent = 'fixer', check = 'all' }]");
    session.agents(&[&repairs("43"), IS_BLOCKED]);
    session.types("tenter run job");
    session.prompts([2]);
    session.shows(".agent-workspace/context.md");
    session.types("tenter undo");
    assert_snapshot!(session);
}

#[test]
fn a_repair_that_is_asked_for_again() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.job("step = [{ name = 'do', check = 'all', heal = true }]");
    session.agents(&["ends completed", &repairs("42")]);
    session.types("tenter run job");
    session.prompts([2]);
    assert_snapshot!(session);
}

#[test]
fn material_that_is_not_shown_whole() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.write("secrets.json", "{}");
    session.write("words.txt", &"word\n".repeat(9_000));
    session.agents(&[APPROVES]);
    session.types("tenter run review");
    session.shell("grep -e 'no text' -e 'the rest' ~/turns/1.prompt");
    assert_snapshot!(session);
}

#[test]
fn what_an_agent_is_given_beside_its_prompt() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.job("step = [{ name = 'do', agent = 'analyst' }]");
    session.agents(&[&format!(r#"printf '%s\n' "$@" > ~/arguments; {DONE}"#)]);
    session.types("tenter run job");
    session.shell("grep properties ~/arguments; cat .agent-workspace/runs/*/*/agents.json");
    assert_snapshot!(session);
}
