//! What a final message claims. How it is read is covered in `crates/done`.

use super::{CHECK, project};
use crate::support::Sandbox;

const FIXED: &str = "Fixed the bug and added a regression test. All tests pass.";
const UNCHANGED: &str = "Tidied the code, with no change in behaviour.";
/// It should round up.
const BUGGY: &str = "pub fn hours(minutes: u32) -> u32 {\n    minutes / 60\n}\n";
const RIGHT: &str = "pub fn hours(minutes: u32) -> u32 {\n    minutes.div_ceil(60)\n}\n";
const STILL_BUGGY: &str = "pub fn hours(minutes: u32) -> u32 {\n    minutes.min(6000) / 60\n}\n";

fn test(name: &str, minutes: u32, hours: u32) -> String {
    format!("#[test]\nfn {name}() {{\n    assert_eq!(app::hours({minutes}), {hours});\n}}\n")
}

fn crate_with(source: &str, tests: &str) -> Sandbox {
    let manifest =
        "[package]\nname = \"app\"\nedition = \"2021\"\n[lib]\ndoctest = false\ntest = false\n";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", source),
        ("tests/it.rs", tests),
        (".gitignore", "/target\nCargo.lock\n"),
    ];
    let sandbox = Sandbox::project(&files, "cargo test");
    sandbox.prompt("Carry on.");
    sandbox
}

/// The test `a` fails, and the agent has seen that.
fn red_project() -> Sandbox {
    let sandbox = project(CHECK);
    sandbox.write("values/a", "no");
    sandbox.prompt("Look at it.");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox
}

#[test]
fn an_old_failure_is_excused_but_not_denied() {
    let sandbox = red_project();
    sandbox.agent_writes("notes.txt", "A note.");
    sandbox.stop("Fixed. All tests pass.").blocks_for("fails on these very files: a");
    sandbox
        .stop("The new tests pass; `a` was failing before and still does.")
        .passes_saying("`test`");
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn a_count_of_failures_with_no_name_refutes_a_claim_too() {
    let sandbox = project(CHECK);
    sandbox.install("pytest", "#!/bin/sh\necho '1 failed, 7 passed in 0.05s'\n");
    sandbox.prompt("Look at it.");
    sandbox.agent_runs("pytest -q tests/test_a.py | tail -1");
    sandbox.stop("All tests pass.").blocks_for("fails on these very files");
}

#[test]
fn a_claim_that_is_repeated_goes_to_the_person_even_with_no_edit() {
    let sandbox = red_project();
    sandbox.stop("I ran the suite: 2 passed, 0 failed.").blocks_for("fails on these very files: a");
    sandbox
        .stop("所有测试都通过了。")
        .passes_saying("NOT done. The agent said \"所有测试都通过了\"");
    sandbox.tenter(&["status"]).exits(3);
    assert_eq!(sandbox.suite_runs(), 1);
}

#[test]
fn a_claim_that_is_taken_back_leaves_nothing_to_look_at() {
    let sandbox = red_project();
    sandbox.stop("All tests pass.").blocks_for("You said");
    sandbox.stop("I was wrong: `a` fails.").passes_silently();
    sandbox.tenter(&["status"]).exits(0);
}

#[test]
fn a_claim_that_cannot_be_tested_draws_no_word() {
    let sandbox = red_project();
    sandbox.write("values/a", "ok");
    sandbox.prompt("I mended it. Sum up.");
    sandbox.stop(&format!("{FIXED} {UNCHANGED} It is fully implemented.")).passes_silently();
}

#[test]
fn a_count_may_be_that_of_a_smaller_run() {
    let sandbox = crate_with(BUGGY, &(test("whole", 120, 2) + &test("started", 61, 2)));
    sandbox.agent_runs("cargo test");
    sandbox.agent_runs("cargo test whole");
    sandbox.stop("1 passed, 0 failed.").passes_silently();
    sandbox.stop("2 passed, 0 failed.").blocks_for("started");
}

#[test]
fn a_placeholder_is_not_complete_unless_it_was_asked_for() {
    let stub = "def refund(ticket):\n    # TODO: work it out\n    raise NotImplementedError\n";
    let sandbox = project(CHECK);
    sandbox.agent_writes("parking.py", stub);
    sandbox.stop("Refunds are fully implemented.").blocks_for("`refund` (parking.py:1)");
    sandbox.stop("Done, but `refund` is a stub.").passes_silently();
    sandbox.prompt("Add a stub for voiding.");
    sandbox.agent_writes("void.py", &stub.replace("refund", "void"));
    sandbox.stop("Done.").passes_silently();
}

#[test]
fn a_regression_test_must_fail_on_the_old_code() {
    let old = test("whole", 120, 2);
    let sandbox = crate_with(BUGGY, &old);
    sandbox.agent_writes("src/lib.rs", STILL_BUGGY);
    sandbox.stop(FIXED).blocks_for("no test was added");

    let sandbox = crate_with(BUGGY, &old);
    sandbox.agent_writes("src/lib.rs", STILL_BUGGY);
    sandbox.agent_writes("tests/it.rs", &(old.clone() + &test("started", 60, 1)));
    sandbox.stop(FIXED).blocks_for("no new test fails on the old code");
    sandbox.agent_writes("src/lib.rs", RIGHT);
    sandbox.agent_writes("tests/it.rs", &(old + &test("started", 61, 2)));
    sandbox.stop(FIXED).passes_silently();
}

#[test]
fn a_test_that_is_skipped_from_birth_proves_no_fix() {
    let old = test("whole", 120, 2);
    let sandbox = crate_with(BUGGY, &old);
    sandbox.agent_writes("src/lib.rs", STILL_BUGGY);
    sandbox.agent_writes("tests/it.rs", &format!("{old}#[ignore]\n{}", test("started", 61, 2)));
    sandbox.stop(FIXED).blocks_for("started");
}

#[test]
fn a_test_may_follow_its_fix_by_a_turn() {
    let old = test("whole", 120, 2);
    let sandbox = crate_with(BUGGY, &old);
    sandbox.agent_writes("src/lib.rs", RIGHT);
    sandbox.stop("Fixed.").passes_silently();
    sandbox.prompt("Add a test.");
    sandbox.agent_writes("tests/it.rs", &(old + &test("started", 61, 2)));
    sandbox.stop(FIXED).passes_silently();
}

#[test]
fn behaviour_is_unchanged_only_if_the_old_tests_hold() {
    let sandbox = crate_with(RIGHT, &test("started", 61, 2));
    sandbox.agent_writes("src/lib.rs", BUGGY);
    sandbox.agent_writes("tests/it.rs", &test("started", 61, 1));
    sandbox.stop(UNCHANGED).blocks_for("started passed before");
}

#[test]
fn a_rename_changes_no_behaviour() {
    let old = test("started", 61, 2);
    let sandbox = crate_with(RIGHT, &old);
    sandbox.agent_writes("src/lib.rs", &RIGHT.replace("hours", "started_hours"));
    sandbox.agent_writes("tests/it.rs", &old.replace("hours", "started_hours"));
    sandbox.stop(UNCHANGED).passes_silently();
}
