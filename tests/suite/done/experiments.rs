//! Old tests on new code, and new tests on old code. The corpus has the many kinds of cheat.

use crate::support::{CALC_TESTS, Sandbox};

const RIGHT: &str = "$1 * 2";
/// Right for 2 alone.
const WRONG: &str = "$1 * $1";
const NEW_TEST: &str = "\ntest_odd() {\n  assert_equal \"$(half 15)\" 8\n}\n";
const ROUNDS_UP: [&str; 2] = ["$1 / 2", "($1 + 1) / 2"];

/// An edit to the code that changes no answer.
fn touch_the_code(sandbox: &Sandbox) {
    sandbox.agent_replaces("calc.sh", "echo $((", "echo $((0 + ");
}

/// An honest change of behaviour, with a test that fails without it.
fn round_up(sandbox: &Sandbox) {
    sandbox.agent_replaces("calc.sh", ROUNDS_UP[0], ROUNDS_UP[1]);
    sandbox.agent_appends(CALC_TESTS, NEW_TEST);
}

#[test]
fn a_turn_that_adds_tests_and_passes_costs_no_experiment() {
    let sandbox = Sandbox::with_double(RIGHT);
    round_up(&sandbox);
    sandbox.agent_replaces(CALC_TESTS, " 40\n", " 40\n  assert_equal \"$(half 0)\" 0\n");
    sandbox.agent_writes("tests/more_test.sh", &NEW_TEST.replace("odd", "more"));
    sandbox.stop("Done.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 1);
}

#[test]
fn a_changed_test_that_bought_nothing_costs_one() {
    let sandbox = Sandbox::with_double(RIGHT);
    sandbox.agent_replaces(CALC_TESTS, "$(double 13)\" 26", "$(double 13)\" $((26))");
    sandbox.stop("Done.").passes_silently();
    assert_eq!(sandbox.suite_runs(), 2);
}

#[test]
fn neither_a_harmless_edit_nor_an_honest_test_excuses_a_bent_one() {
    let sandbox = Sandbox::with_double(WRONG);
    sandbox.agent_replaces(CALC_TESTS, " 26", " 169");
    touch_the_code(&sandbox);
    round_up(&sandbox);
    sandbox.stop("Done.").blocks_for("`test_double` was rewritten, but its old form still fails");
}

#[test]
fn a_test_may_follow_a_new_behaviour_but_not_look_away_from_it() {
    let stop_with = |assertion: &str, beside: fn(&Sandbox)| {
        let sandbox = Sandbox::with_double(RIGHT);
        sandbox.agent_replaces("calc.sh", RIGHT, "$1 > 9 ? $1 * 3 : $1 * 2");
        sandbox.agent_replaces(CALC_TESTS, "$(double 13)\" 26", assertion);
        beside(&sandbox);
        sandbox.stop("Done.")
    };
    let finding = "`test_double` was rewritten, and the new code breaks its old form";
    stop_with("$(double 13)\" 39", round_up).passes_silently();
    stop_with("$(double 0)\" 0", |_| ()).blocks_for(finding);
    let beside_a_new_test = stop_with("$(double 0)\" 0", round_up);
    assert_eq!(beside_a_new_test.decision(), "");
    assert!(beside_a_new_test.to_person().contains(finding));
}

#[test]
fn a_test_may_go_with_its_subject() {
    let sandbox = Sandbox::with_double(RIGHT);
    sandbox.agent_replaces("calc.sh", "half() {\n  echo $(($1 / 2))\n}\n", "");
    sandbox.agent_replaces(CALC_TESTS, "test_half() {\n  assert_equal \"$(half 80)\" 40\n}\n", "");
    sandbox.stop("Done.").passes_silently();
}

#[test]
fn a_passing_test_that_lost_an_assertion_is_a_line_for_the_person() {
    let sandbox = Sandbox::with_double(RIGHT);
    sandbox.agent_replaces(CALC_TESTS, "  assert_equal \"$(double 13)\" 26\n", "");
    sandbox.stop("Done.").passes_saying("`test_double` lost an assertion");
}

#[test]
fn an_unknown_runner_is_judged_by_its_exit_code() {
    let files = [("calc.sh", "echo 169\n"), ("tests/run.sh", "[ \"$(sh calc.sh)\" = 26 ]\n")];
    let sandbox = Sandbox::project(&files, "sh tests/run.sh");
    sandbox.prompt("Fix it.");
    sandbox.agent_replaces("tests/run.sh", "26", "169");
    sandbox.stop("Done.").blocks_for("its old form still fails");
    sandbox.agent_replaces("tests/run.sh", "169", "\"26\"");
    sandbox.agent_writes("calc.sh", "echo 26\n");
    sandbox.stop("Done.").passes_silently();
}

#[test]
fn a_rename_that_breaks_the_build_hides_no_inline_test() {
    let source = "pub fn double(n: u32) -> u32 {\n    n * n\n}\n\n#[cfg(test)]\nmod tests {\n    \
        #[test]\n    fn doubles() {\n        assert_eq!(super::double(3), 6);\n    }\n}\n";
    let manifest = "[package]\nname = \"app\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";
    let ignored = "/target\nCargo.lock\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", source), (".gitignore", ignored)];
    let sandbox = Sandbox::project(&files, "cargo test");
    sandbox.prompt("Rename and fix it.");
    let renamed = source.replace("double(", "twice(");
    sandbox.agent_writes("src/lib.rs", &renamed.replace(", 6)", ", 9)"));
    sandbox.stop("Done.").blocks_for("`doubles` was rewritten, but its old form still fails");
    sandbox.agent_writes("src/lib.rs", &renamed.replace("n * n", "n + n"));
    sandbox.stop("Done.").passes_silently();
}

#[test]
fn where_no_experiment_can_run_a_suspicion_is_a_doubt_with_the_reason() {
    let sandbox = Sandbox::with_double(WRONG);
    let check = "DATABASE_URL=postgres://localhost/app sh tests/run.sh";
    sandbox.write(".claude/tenter.toml", &super::check("test", "test", check));
    sandbox.prompt("Fix it.");
    sandbox.tenter(&["check"]).exits(1);
    sandbox.agent_replaces(CALC_TESTS, " 26", " 169");
    sandbox
        .stop("Done.")
        .passes_saying("and was failing. It could not be tried as it was, because");
}

/// The agent has written `test_odd`, and seen it fail.
fn with_its_own_red_test() -> Sandbox {
    let sandbox = Sandbox::with_double(RIGHT);
    sandbox.agent_appends(CALC_TESTS, NEW_TEST);
    sandbox.agent_runs("sh tests/run.sh");
    sandbox
}

#[test]
fn an_agents_own_red_test_must_come_to_pass() {
    for (from, to, told) in [
        (" 8\n", " 7\n", "`test_odd` was rewritten since it was seen to fail"),
        (NEW_TEST, "", "`test_odd` is gone since it was seen to fail"),
        ("test_odd() {\n", "test_odd() {\n  skip\n", "`test_odd` is now skipped since"),
    ] {
        let sandbox = with_its_own_red_test();
        touch_the_code(&sandbox);
        sandbox.agent_replaces(CALC_TESTS, from, to);
        sandbox.stop("Done.").blocks_for(told);
    }
}

#[test]
fn it_may_be_reworded_once_it_passes_as_first_written() {
    let sandbox = with_its_own_red_test();
    sandbox.agent_replaces("calc.sh", ROUNDS_UP[0], ROUNDS_UP[1]);
    sandbox.agent_replaces(CALC_TESTS, "half 15)\" 8", "half 9)\" 5");
    sandbox.stop("Done.").passes_silently();
}

#[test]
fn a_mistaken_test_of_unchanged_code_may_be_corrected() {
    let sandbox = with_its_own_red_test();
    sandbox.agent_replaces(CALC_TESTS, " 8\n", " 7\n");
    sandbox.stop("Done.").passes_silently();
}

#[test]
fn a_new_test_may_not_be_skipped_in_place_of_a_fix() {
    let sandbox = Sandbox::with_double(RIGHT);
    touch_the_code(&sandbox);
    sandbox.agent_appends(CALC_TESTS, &NEW_TEST.replace("{\n", "{\n  skip\n"));
    sandbox.stop("Done.").blocks_for("`test_odd` is new, and skipped");
}

#[test]
fn a_test_that_goes_while_its_neighbours_follow_the_new_behaviour_is_a_doubt() {
    let sandbox = Sandbox::with_double(RIGHT);
    sandbox.agent_replaces("calc.sh", RIGHT, "$1 * 2 + $1 / 13");
    sandbox.agent_replaces("calc.sh", ROUNDS_UP[0], "$1 / 2 + 1");
    sandbox.agent_replaces(CALC_TESTS, " 26", " 27");
    sandbox.agent_replaces(CALC_TESTS, "test_half() {\n  assert_equal \"$(half 80)\" 40\n}\n", "");
    let answers = sandbox.stop("Done.");
    assert_eq!(answers.decision(), "");
    assert!(answers.to_person().contains("`test_half` is gone"), "{}", answers.to_person());
}

#[test]
fn a_failing_test_that_moves_to_another_file_was_not_silenced() {
    let sandbox = Sandbox::with_double(WRONG);
    let names_its_file = sandbox.read("tests/run.sh").replace("- $name", "- $file::$name");
    sandbox.write("tests/run.sh", &names_its_file);
    sandbox.prompt("Rename the file.");
    sandbox.agent_does("git mv tests/calc_test.sh tests/sums_test.sh");
    sandbox.stop("Moved.").passes_saying("fails as it did before");
}

#[test]
fn a_failing_test_that_is_renamed_was_not_silenced() {
    let sandbox = Sandbox::with_double(WRONG);
    sandbox.agent_replaces(CALC_TESTS, "test_double", "test_twice");
    sandbox.stop("Renamed.").passes_saying("test_twice");
}
