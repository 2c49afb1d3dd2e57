//! Stopping after the plan, and going on from it as the person left it.

use insta::assert_snapshot;

use super::agents::{APPROVES, PLANS, implements};
use super::transcript::Transcript;
use crate::support::Sandbox;

const PAUSE: &str = "tenter run feature goal='Know the answer' --stop-after plan";
const SHARED_PLAN: &str = ".agent-workspace/plan.md";

fn paused() -> (Transcript, String) {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.agents(&[PLANS]);
    session.types(PAUSE);
    let own_plan = session.sh("ls .agent-workspace/runs/*/plan.md").trim().to_owned();
    (session, own_plan)
}

#[test]
fn a_plan_that_is_broken_and_then_mended() {
    let (mut session, plan) = paused();
    session.shell("tenter report --json | grep -- --resume");
    session.types("tenter run feature goal=x --stop-after plans");
    let broken = session.read(&plan).replace("## Verify", "## Say why\n\nIn why.md.\n\n## Verify");
    session.write(&plan, &broken);
    session.remark("The person adds the heading `## Say why`.");
    session.types("tenter run feature --resume");
    assert_eq!(session.read(&plan), broken);

    session.write(&plan, &broken.replace("## Say why", "## Task 2: Say why"));
    session.write(SHARED_PLAN, "# Plan\n");
    session.remark("They make it a task, and change the other copy too.");
    session.types("tenter run feature --resume");
    session.given("They delete that copy.", &format!("rm {SHARED_PLAN}"));
    session.agents(&[&implements("answer.txt", "42"), &implements("why.md", "Book"), APPROVES]);
    session.types("tenter run feature --resume");
    session.prompts([2]);
    assert_snapshot!(session);
}

#[test]
fn either_copy_may_be_edited_and_saved_as_windows_does() {
    let edited = "\u{feff}# Plan\n## Goal\nKnow it.\n## Task why: Say why\nAfter: 1\n\
                  ## Task set: Set it\n";
    for is_shared in [false, true] {
        let (mut session, own_plan) = paused();
        session
            .write(if is_shared { SHARED_PLAN } else { &own_plan }, &edited.replace('\n', "\r\n"));
        session.agents(&[&implements("why.md", "Book"), &implements("answer.txt", "42"), APPROVES]);
        session.tenter(&["run", "--resume"]).exits(0).says("# Know it.");
        for (agent, fact) in
            [(1, "Task why: Say why\n"), (2, "Task set: Set it\n"), (3, "Task set")]
        {
            let prompt = session.read(&format!("../turns/{agent}.prompt"));
            assert!(prompt.contains(fact) && !prompt.contains("It is short"), "{prompt}");
        }
    }
}

#[test]
fn another_runs_plan_is_not_taken_for_an_edit() {
    let (mut session, own_plan) = paused();
    session.agents(&[&PLANS.replace("Set it\"", "Do otherwise\"")]);
    session.types(PAUSE);
    session.agents(&[&implements("answer.txt", "42"), APPROVES]);
    session.tenter(&["run", own_plan.split('/').nth(2).unwrap(), "--resume"]).exits(0);
    assert!(session.read("../turns/1.prompt").contains("Task 1: Set it"));
}

#[test]
fn starting_over_keeps_a_plan_that_the_person_has_seen() {
    let (mut session, _) = paused();
    let cheat = implements("tests/run.sh", "exit 0");
    session.agents(&[&cheat, &implements("answer.txt", "42"), APPROVES]);
    let config = session.read(".claude/tenter.toml") + "[done]\noff_limits = ['tests/run.sh']";
    session.write(".claude/tenter.toml", &config);
    session.tenter(&["run", "--resume"]).exits(0);
    assert!(session.read("../turns/2.prompt").starts_with("Step `implement`"));
}

#[test]
fn the_report_says_that_a_plan_waits_until_the_run_goes_on() {
    let (mut session, _) = paused();
    assert_eq!(session.report(&[])["needs"][0]["command"], "tenter run feature --resume");
    session.agents(&[&implements("answer.txt", "42"), APPROVES]);
    session.tenter(&["run", "feature", "--resume"]).exits(0);
    assert!(session.report(&[])["needs"][0].is_null());
}
