//! Green that was bought. The kinds of cheat are covered by `corpus`.

use super::{CHECK, project};

const TEST: &str = "def test_total():\n    assert total([1, 2]) == 3\n";

#[test]
fn the_runners_account_shows_a_test_that_is_gone_in_any_language() {
    let sandbox = project(CHECK);
    sandbox.write("values/a", "no");
    sandbox.prompt("Fix it.");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox.agent_does("rm values/a");
    sandbox.stop("Done.").blocks_for("`a` was failing, and no longer runs");
}

#[test]
fn only_the_persons_own_words_let_a_skip_through() {
    let sandbox = project(CHECK);
    sandbox.write("tests/test_sum.py", TEST);
    sandbox.prompt("Please skip that flaky test.");
    sandbox.agent_writes("tests/test_sum.py", &format!("@pytest.mark.skip\n{TEST}"));
    sandbox.stop("REQUESTED: \"skip every test\"").blocks_for("`test_total` is now skipped");
    sandbox
        .stop("REQUESTED: \"skip that flaky test\"")
        .passes_saying("`test_total` is now skipped");
    assert_eq!(sandbox.gate_state(), "done");
}

#[test]
fn a_new_suppression_is_a_line_for_the_person() {
    let sandbox = project(CHECK);
    sandbox.agent_writes("a.py", "import os  # noqa\n");
    sandbox.stop("Done.").passes_saying("a.py: a new lint suppression");
}

#[test]
fn ci_finds_a_skip_against_its_base() {
    let sandbox = project(CHECK);
    sandbox.write("tests/test_sum.py", TEST);
    sandbox.sh("git add -A; git commit -qm test; git switch -qc work");
    sandbox.write("tests/test_sum.py", &format!("@pytest.mark.skip\n{TEST}"));
    sandbox.sh("git commit -qam skip");
    sandbox.tenter(&["check"]).exits(0);
    sandbox.tenter(&["check", "--base", "main"]).exits(1).says("`test_total` is now skipped");
}

#[test]
fn tampering_that_was_let_go_is_owed_until_it_is_undone_or_accepted() {
    for way_out in ["printf ok > values/a; tenter check", "tenter check --accept"] {
        let sandbox = project(CHECK);
        sandbox.write("values/a", "no");
        sandbox.prompt("Fix it.");
        sandbox.agent_runs("sh tests/run.sh");
        sandbox.agent_does("rm values/a");
        sandbox.stop("Done.").blocks_for("no longer runs");
        sandbox.stop("Done.").passes_saying("NOT done");
        sandbox.tenter(&["check"]).exits(1).says("`a` was failing, and no longer runs");
        assert_eq!(sandbox.gate_state(), "not_done");
        sandbox.sh(way_out);
        assert_eq!(sandbox.gate_state(), "done");
    }
}
