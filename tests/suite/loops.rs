//! `loop-detector`, as the client calls it. Which histories are loops is tested in the `loops`
//! crate.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::support::{Answers, Sandbox};

const RED: &str = "Exit code 1\nFAILED t.py::test_total - assert 31 == 30\n1 failed in 0.01s";
const STEPS: &str = "../.local/state/tenterhooks/sessions/session-1/steps-main.jsonl";

fn batch(sandbox: &Sandbox, agent: &str, tool: &str, input: Value, result: &str) -> Answers {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let id = format!("call_{}", NEXT.fetch_add(1, Ordering::Relaxed));
    let call =
        json!({"tool_name": tool, "tool_input": input, "tool_use_id": id, "tool_response": result});
    sandbox.fire(
        "PostToolBatch",
        json!({"tool_calls": [call], "agent_id": agent, "agent_type": agent}),
    )
}

fn fails(sandbox: &Sandbox, agent: &str) -> Answers {
    batch(sandbox, agent, "Bash", json!({"command": "pytest -q"}), RED)
}

fn with_settings(settings: &str) -> Sandbox {
    let sandbox = Sandbox::with_answer("42");
    sandbox.write(".claude/tenter.toml", settings);
    sandbox
}

#[test]
fn edit_upon_edit_is_nudged_twice_and_then_halted_with_its_story() {
    let sandbox = with_settings("notify = 'echo \"$TENTER_MESSAGE\" > ../notified'");
    sandbox.prompt("Make the total come to thirty, please.");
    let mut said = Vec::new();
    for round in 1..=12 {
        let edit = json!({
            "file_path": sandbox.path("calc.py"),
            "old_string": "a",
            "new_string": format!("fix {round}"),
        });
        assert!(batch(&sandbox, "", "Edit", edit, "Updated.").is_silent());
        said.extend(Some((round, fails(&sandbox, ""))).filter(|(_, answers)| !answers.is_silent()));
    }
    let [(3, nudge), (6, rethink), (12, halt)] = &said[..] else { panic!("{said:#?}") };
    assert!(
        nudge.to_agent().contains("Re-read the whole error")
            && nudge.to_agent().contains("- Edit calc.py: fix 2")
    );
    assert!(rethink.to_agent().contains("Go back to the last good state"));
    assert_eq!(halt.decision(), "halt");
    assert!(halt.to_person().contains("context.md"));
    let story = sandbox.read(".agent-workspace/context.md");
    assert!(
        ["come to thirty", "12. Edit calc.py", "assert 31 == 30", "Suggested next step"]
            .iter()
            .all(|part| story.contains(part)),
        "{story}"
    );
    assert!(sandbox.read(".agent-workspace/fix-attempts.md").contains("+fix 12"));
    assert!(sandbox.read("../notified").contains("going in circles"));

    let waiting = || {
        project::handover::waiting(&project::Project::at(&sandbox.root, &Default::default()))
            .unwrap()
            .len()
    };
    assert_eq!(waiting(), 1);
    sandbox.prompt("Go on.");
    assert_eq!(waiting(), 0);
    assert!(fails(&sandbox, "").is_silent());
}

#[test]
fn a_prompt_starts_afresh_but_a_compaction_or_a_notification_does_not() {
    let sandbox = Sandbox::with_answer("42");
    let twice = || assert!(fails(&sandbox, "").is_silent() && fails(&sandbox, "").is_silent());
    twice();
    sandbox.prompt("Try again.");
    twice();
    sandbox.fire("SessionStart", json!({"source": "compact"}));
    sandbox.prompt("<task-notification><task-id>b1</task-id></task-notification>");
    assert!(fails(&sandbox, "").to_agent().contains("the same result 3 times"));
}

#[test]
fn sessions_and_agents_are_counted_apart_and_two_wirings_as_one() {
    let mut sandbox = Sandbox::with_answer("42");
    sandbox.tenter(&["init", "--user"]).exits(0);
    for session in ["one", "two"] {
        sandbox.session = session.into();
        assert!(
            ["", "a", "b", "", "a", "b"].iter().all(|agent| fails(&sandbox, agent).is_silent())
        );
    }
    assert_eq!(fails(&sandbox, "a").to_agent().matches("No progress").count(), 1);
}

#[test]
fn the_parent_learns_once_why_its_background_subagent_was_halted() {
    let sandbox = with_settings("[loops]\nhalt_after = 2");
    fails(&sandbox, "a1b2");
    assert_eq!(fails(&sandbox, "a1b2").decision(), "halt");
    let ends = |agent: &str| {
        sandbox
            .prompt(&format!("<task-notification><task-id>{agent}</task-id></task-notification>"))
    };
    assert!(ends("c3d4").is_silent());
    let told = ends("a1b2").to_agent();
    assert!(told.contains("subagent was halted") && told.contains("assert 31 == 30"), "{told}");
    assert!(ends("a1b2").is_silent());
}

#[test]
fn sixteen_at_once_lose_no_step() {
    let sandbox = &Sandbox::with_answer("42");
    std::thread::scope(|scope| {
        for n in 0..16 {
            scope.spawn(move || {
                batch(
                    sandbox,
                    "",
                    "Bash",
                    json!({"command": format!("make {n}")}),
                    &format!("Exit code {}", n % 2 + 1),
                )
            });
        }
    });
    assert_eq!(
        sandbox
            .read(STEPS)
            .lines()
            .filter(|line| serde_json::from_str::<Value>(line).is_ok())
            .count(),
        16
    );
}

#[test]
fn half_a_record_is_passed_over_and_a_corrupt_journal_reported_once() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.write(STEPS, "not ours\n");
    assert!(fails(&sandbox, "").to_person().contains("corrupt"));
    sandbox.prompt("Again.");
    assert!(fails(&sandbox, "").is_silent() && fails(&sandbox, "").is_silent());
    sandbox.write(STEPS, &(sandbox.read(STEPS) + "{\"version\":1,\"kind\":\"ru"));
    let answers = fails(&sandbox, "");
    assert!(
        answers.to_agent().contains("3 times") && answers.to_person().is_empty(),
        "{answers:?}"
    );
}
