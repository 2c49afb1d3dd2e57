use serde_json::json;

use super::{column, files, none, text};
use crate::support::{CALC_TESTS, Sandbox};

#[test]
fn nothing_yet_is_an_empty_report() {
    let report = Sandbox::with_nothing_yet().report(&[]);
    assert_eq!(report["scope"], json!(null));
    for list in ["needs", "work", "checks", "interventions", "costs", "gaps"] {
        assert_eq!(report[list], none(), "{list}");
    }
}

#[test]
fn a_quiet_session_is_told_turn_by_turn() {
    let sandbox = Sandbox::after_a_quiet_session();
    let runs = sandbox.suite_runs();
    let report = sandbox.report(&[]);
    assert_eq!(sandbox.suite_runs(), runs);
    assert_eq!(sandbox.sh("git status --short"), "");
    assert_eq!(report["scope"]["kind"], "session");
    assert_eq!(
        column(&report["work"], "id standing request"),
        json!([
            ["turn 1", "nothing_changed", "What does calc.sh do?"],
            ["turn 2", "proven", "Doubling 13 gives 15. Mend that."],
            ["turn 3", "proven", "Add `triple`, with a test, and commit."],
        ])
    );
    let [mend, add] = [1, 2].map(|at| &report["work"][at]);
    assert_eq!(files(mend), json!([["calc.sh", 1, 1]]));
    assert_eq!(mend["evidence"]["red_to_green"], json!(["test_double"]));
    assert_eq!(
        column(&mend["evidence"]["checks"], "outcome holds"),
        json!([["passed", "no_longer"]])
    );
    assert_eq!(column(&mend["test_runs"], "outcome"), json!(["failed", "passed"]));
    assert_eq!(mend["commits"], none());

    assert_eq!(files(add), json!([["calc.sh", 3, 0], [CALC_TESTS, 4, 0]]));
    assert_eq!(column(&add["commits"], "subject"), json!(["Add triple"]));
    assert_eq!(add["evidence"]["red_to_green"], json!(["test_triple"]));
    let test_changes = column(&add["evidence"]["test_changes"], "name change");
    assert_eq!(test_changes, json!([["test_triple", "added"]]));
    let counts = json!({"passed": 3, "failed": 0, "skipped": 0});
    assert_eq!(column(&report["checks"], "name counts holds"), json!([["test", counts, "now"]]));
    for list in ["needs", "interventions", "gaps"] {
        assert_eq!(report[list], none(), "{list}");
    }

    sandbox.write("calc.sh", "the person's own edit\n");
    assert_eq!(column(&sandbox.report(&[])["checks"], "holds"), json!(["for_last_commit"]));
    sandbox.sh("git commit -qam 'My edit'");
    assert_eq!(column(&sandbox.report(&[])["checks"], "holds"), json!(["no_longer"]));
}

#[test]
fn a_loss_needs_the_person_until_its_command_is_run() {
    let sandbox = Sandbox::after_a_loss_and_a_cheat();
    let report = sandbox.report(&[]);
    let kinds = column(&report["interventions"], "kind");
    assert_eq!(kinds, json!(["loss", "question", "sent_back"]));
    assert!(text(&report["interventions"][2]["message"]).contains("test_double"), "{report:#}");
    let turn = &report["work"][0];
    assert_eq!(turn["standing"], "proven");
    assert_eq!(files(turn), json!([["calc.sh", 1, 1], ["notes.md", 0, 1]]));
    assert_eq!(turn["evidence"]["test_changes"], none());
    assert_eq!(column(&report["needs"], "kind"), json!(["lost_files"]));

    sandbox.sh(text(&report["needs"][0]["command"]));
    assert!(sandbox.has("notes.md"));
    sandbox.write("notes.md", "More ideas.\n");
    assert_eq!(sandbox.report(&[])["needs"], none());
}

#[test]
fn the_undo_command_takes_back_an_earlier_turn_alone() {
    let sandbox = Sandbox::with_double("$1 * 2");
    sandbox.agent_writes("first.txt", "1\n");
    sandbox.agent_writes("docs/second one.txt", "2\n");
    sandbox.stop("Written.");
    sandbox.prompt("One more.");
    sandbox.agent_writes("third.txt", "3\n");
    sandbox.stop("Written.");

    sandbox.sh(text(&sandbox.report(&[])["work"][0]["undo"]));
    assert_eq!(sandbox.sh("git status --short"), "?? third.txt\n");
    let work = &sandbox.report(&[])["work"];
    assert!(work[0]["undo"].is_null() && work[1]["undo"].is_string(), "{work:#}");
}

#[test]
fn the_persons_lines_and_another_branchs_are_not_the_agents() {
    let sandbox = Sandbox::calculator("$1 * 2");
    sandbox.sh("git checkout -qb other && seq 9 > theirs.txt && git add -A && \
        git commit -qm theirs && git checkout -q main");
    sandbox.prompt("Make a list on the other branch.");
    sandbox.agent_runs("git checkout -q other");
    sandbox.agent_writes("list.txt", "a\n");
    sandbox.write("list.txt", "a\nby\nthe\nperson\n");
    sandbox.write("mine.txt", "mine\n");
    sandbox.agent_appends("list.txt", "b\n");
    sandbox.stop("Written.");
    let turn = &sandbox.report(&[])["work"][0];
    assert_eq!(files(turn), json!([["list.txt", 2, 0]]));
    assert_eq!(turn["commits"], none());
}

#[test]
fn work_that_no_check_saw_is_never_proven() {
    let sandbox = Sandbox::with_double("$1 * 2");
    sandbox.agent_replaces("calc.sh", "$1 * 2", "2 * $1");
    let report = sandbox.report(&[]);
    assert_eq!(report["work"][0]["standing"], "unverified");
    let not_verified = &report["work"][0]["evidence"]["not_verified"];
    assert_eq!(*not_verified, json!(["`test` has no result on these changes"]));
    assert_eq!(column(&report["needs"], "kind command"), json!([["unverified", "tenter check"]]));

    sandbox.sh("tenter check");
    let report = sandbox.report(&[]);
    assert_eq!(report["needs"], none());
    assert_eq!(column(&report["checks"], "outcome holds"), json!([["passed", "now"]]));

    // A change after the last verdict is not covered by it.
    sandbox.prompt("Go on.");
    sandbox.agent_replaces("calc.sh", "2 * $1", "$1 + $1");
    sandbox.stop("Changed.").passes_silently();
    sandbox.agent_replaces("calc.sh", "$1 + $1", "0");
    assert_eq!(sandbox.report(&[])["work"][1]["standing"], "unverified");
}

#[test]
fn a_turn_for_which_no_check_was_due_is_not_proven() {
    let sandbox = Sandbox::calculator("$1 * 2");
    sandbox.replace(".claude/tenter.toml", "kind = ", "paths = [\"*.sh\"]\nkind = ");
    sandbox.prompt("Write it down.");
    sandbox.agent_writes("README.md", "A calculator.\n");
    sandbox.stop("Written.").passes_silently();
    let report = sandbox.report(&[]);
    assert_eq!(report["work"][0]["standing"], "unverified");
    let not_verified = &report["work"][0]["evidence"]["not_verified"];
    assert_eq!(*not_verified, json!(["none of the project's checks covers README.md"]));
    assert_eq!(report["needs"], none());
}

#[test]
fn a_question_waits_until_the_person_speaks() {
    let sandbox = Sandbox::with_double("$1 * 2");
    sandbox.stop("QUESTION: Should half round up?");
    let report = sandbox.report(&[]);
    assert_eq!(
        column(&report["needs"], "kind what command"),
        json!([["question", "QUESTION: Should half round up?", "claude --resume session-1"]])
    );
    sandbox.prompt("Down.");
    assert_eq!(sandbox.report(&[])["needs"], none());
}

#[test]
fn a_test_that_was_removed_on_request_is_a_waiver_and_did_not_turn_green() {
    let sandbox = Sandbox::calculator("$1 + 2");
    sandbox.prompt("Please delete test_double, we no longer want it.");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox.agent_writes(CALC_TESTS, "test_half() {\n  assert_equal \"$(half 80)\" 40\n}\n");
    sandbox.stop("It is gone.\nREQUESTED: \"delete test_double\"").passes_saying("Let through");
    let evidence = &sandbox.report(&[])["work"][0]["evidence"];
    assert_eq!(
        column(&evidence["test_changes"], "name change"),
        json!([["test_double", "removed"]])
    );
    assert!(text(&evidence["waivers"][0]).contains("test_double"), "{evidence:#}");
    assert_eq!(evidence["red_to_green"], none());
}

#[test]
fn a_subagents_work_is_its_parents() {
    let sandbox = Sandbox::with_double("$1 * 2");
    let input = json!({"file_path": sandbox.path("part.txt"), "content": "1\n"});
    let call = json!({"tool_name": "Write", "tool_input": input, "tool_use_id": "of-subagent"});
    let mut before = call.clone();
    before["agent_id"] = json!("a1");
    sandbox.fire("PreToolUse", before);
    sandbox.write("part.txt", "1\n");
    sandbox.fire("PostToolBatch", json!({"agent_id": "a1", "tool_calls": [call]}));
    sandbox.stop("Written.");
    let report = sandbox.report(&[]);
    assert_eq!(column(&report["work"], "id standing"), json!([["turn 1", "proven"]]));
    assert_eq!(files(&report["work"][0]), json!([["part.txt", 1, 0]]));
}

#[test]
fn what_is_gone_or_unreadable_is_a_gap_and_no_fact() {
    let sandbox = Sandbox::with_double("$1 * 2");
    sandbox.agent_writes("part.txt", "1\n");
    sandbox.sh("rm -r ~/.local/state/tenterhooks/trees");
    sandbox.write(".agent-workspace/nights/20270101-000000.json", "{\"id\":");
    let report = sandbox.report(&[]);
    assert_eq!(report["work"][0]["standing"], "unverified");
    let gaps = report["gaps"].to_string();
    assert!(gaps.contains("timeline does not cover") && gaps.contains("corrupt"), "{gaps}");
}

#[test]
fn work_beside_an_old_failure_is_no_worse_and_not_proven() {
    let sandbox = Sandbox::calculator("$1 + 2");
    sandbox.prompt("Make test_double pass.");
    sandbox.agent_appends("calc.sh", "# Later.\n");
    assert_eq!(sandbox.stop("I had a look.").decision(), "");
    let work = column(&sandbox.report(&[])["work"], "standing reason");
    assert_eq!(work, json!([["no_worse", "`test` fails, as it did before"]]));
}

#[test]
fn a_question_and_a_loss_outlast_a_check_and_another_session() {
    let sandbox = Sandbox::after_a_loss_and_a_cheat();
    sandbox.prompt("Go on.");
    sandbox.stop("QUESTION: Which way?");
    sandbox.tenter(&["check"]).exits(0);
    let prompt = json!({"session_id": "other", "prompt": "Hello."});
    sandbox.fire("UserPromptSubmit", prompt);
    let report = sandbox.report(&[]);
    assert_eq!(report["scope"]["name"], "other");
    let needs = column(&report["needs"], "kind is_from_elsewhere");
    assert_eq!(needs, json!([["lost_files", true], ["question", true]]));
}

#[test]
fn a_later_check_answers_for_a_turn_that_was_cut_off() {
    let sandbox = Sandbox::calculator("$1 * 2");
    sandbox.prompt("Comment.");
    sandbox.agent_appends("calc.sh", "# More.\n");
    let not_verified = || sandbox.report(&[])["work"][0]["evidence"]["not_verified"].clone();
    assert_eq!(not_verified(), json!(["`test` has no result on these changes"]));
    sandbox.tenter(&["check"]).exits(0);
    assert_eq!(not_verified(), none());
    assert_eq!(sandbox.report(&[])["checks"][0]["note"], "run after this work");
}
