//! The nudges and the halt of `loop-detector`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::transcript::Transcript;
use crate::support::Sandbox;

const CONTEXT: &str = ".agent-workspace/context.md";
const REFUSED: &str = "ConnectionRefusedError: [Errno 111]";
const FIXES: [&str; 6] = ["a + b", "sum(prices)", "round(x)", "None", "total or 0", "len(cart)"];

fn bash(command: &str, result: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": result})
}

fn edit(old: &str, new: &str) -> Value {
    let input = json!({"file_path": "calc.py", "old_string": old, "new_string": new});
    json!({"tool_name": "Edit", "tool_input": input, "tool_response": "The file was updated."})
}

fn fix(round: usize) -> Value {
    edit("return 0", &format!("return {}", FIXES[round % FIXES.len()]))
}

fn failing_tests(message: &str) -> Value {
    let output = format!("Exit code 1\nFAILED test_calc.py::test_sum - {message}\n1 failed in 1s");
    bash("pytest -q", &output)
}

/// A session that is nudged at the third round, again at the fourth, and halted at the fifth.
fn impatient() -> Transcript {
    let project = Sandbox::with_answer("42");
    project.write(".claude/tenter.toml", "[loops]\nrethink_after = 4\nhalt_after = 5\n");
    let mut session = Transcript::new(project);
    session.person_says("Make the totals add up.");
    session
}

/// Plays rounds of calls by `agent` until a halt, and writes down those that draw an answer.
fn play(session: &mut Transcript, agent: &str, rounds: usize, calls: fn(usize) -> Vec<Value>) {
    for round in 1..=rounds {
        for (position, mut call) in calls(round).into_iter().enumerate() {
            let title = format!("Round {round}: {} {}", call["tool_name"], call["tool_input"]);
            call["tool_use_id"] = json!(format!("{round}-{position}"));
            let batch = json!({"tool_calls": [call], "agent_id": agent, "agent_type": agent});
            let answers = session.fire("PostToolBatch", batch);
            if !answers.is_silent() {
                session.answered(&title, &answers);
            }
            if answers.decision() == "halt" {
                return session.shows(CONTEXT);
            }
        }
    }
}

#[test]
fn the_same_failure() {
    let mut session = impatient();
    play(&mut session, "", 5, |round| vec![fix(round), failing_tests("assert 31 == 30")]);
    session.shows(".agent-workspace/fix-attempts.md");
    session.types_each(&["tenter status", "tenter statusline"]);
    assert_snapshot!(session);
}

#[test]
fn fixes_that_are_alike() {
    let mut session = impatient();
    play(&mut session, "", 5, |round| {
        let tweak = format!("return round(sum(prices) * rate, 2) + {round}");
        vec![edit("return 0", &tweak), failing_tests(&format!("assert {round} == 30"))]
    });
    assert_snapshot!(session);
}

#[test]
fn edits_that_undo_each_other() {
    let mut session = impatient();
    play(&mut session, "", 6, |round| vec![edit(FIXES[round % 2], FIXES[(round + 1) % 2])]);
    assert_snapshot!(session);
}

#[test]
fn edits_without_effect() {
    let mut session = impatient();
    play(&mut session, "", 5, |round| vec![fix(round), bash("python repro.py", "nan")]);
    assert_snapshot!(session);
}

#[test]
fn a_failure_of_the_environment() {
    let mut session = impatient();
    play(&mut session, "", 5, |round| vec![failing_tests(REFUSED), fix(round)]);
    assert_snapshot!(session);
}

#[test]
fn a_refused_call() {
    let mut session = impatient();
    play(&mut session, "", 5, |_| vec![bash("git push", "PreToolUse:Bash hook error: no")]);
    assert_snapshot!(session);
}

#[test]
fn guessing() {
    let mut session = impatient();
    play(&mut session, "", 7, |round| {
        vec![bash(&format!("make flavour{round}"), "Exit code 2\nUnknown flavour")]
    });
    assert_snapshot!(session);
}

#[test]
fn a_subagent_that_repeats_itself() {
    let mut session = impatient();
    play(&mut session, "explorer", 5, |_| vec![bash("make", "Exit code 2\nUnknown flavour")]);
    let call = json!({"tool_name": "Agent", "tool_response": "The agent returned no output."});
    session.event("The subagent returns", "PostToolBatch", json!({"tool_calls": [call]}));
    assert_snapshot!(session);
}
