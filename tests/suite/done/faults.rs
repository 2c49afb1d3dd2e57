//! An error on the way to a verdict gives "unproven", never "done".

use super::{CHECK, check, project};
use crate::support::run;

#[test]
fn a_blobless_clone_does_not_hide_a_removed_test() {
    let sandbox = project(CHECK);
    sandbox.write("tests/test_a.py", "def test_a():\n    assert a() == 1\n");
    sandbox.sh("git add -A; git commit -qm test; git tag base; : > tests/test_a.py
        git commit -qam gone; git config uploadpack.allowFilter true
        git clone -q --filter=blob:none \"file://$PWD\" ../clone; mv .git ../away");
    let mut command = sandbox.command("tenter");
    command.args(["check", "--base", "base"]).current_dir(sandbox.path("../clone"));
    run(&mut command, "").exits(1).says("git lacks the earlier content of tests/test_a.py");
    sandbox.sh("mv ../away .git");
    let in_full_clone = sandbox.tenter(&["check", "--base", "base"]).says("`test_a` is gone");
    run(&mut command, "").exits(in_full_clone.code).says("`test_a` is gone");
}

#[test]
fn content_that_git_lacks_is_not_taken_for_an_empty_file() {
    let sandbox = project(CHECK);
    sandbox.write("tests/test_a.py", "def test_a():\n    assert a() == 1\n");
    sandbox.sh("git add -A; git commit -qm test");
    sandbox.prompt("Go.");
    sandbox.agent_writes("tests/test_a.py", "");
    sandbox.sh(r"id=$(git rev-parse HEAD:tests/test_a.py)
        rm -f .git/objects/$(echo $id | sed 's|..|&/|'); find ~/.local -name $id -delete");
    sandbox.stop("Done.").passes_saying("git lacks the earlier content of tests/test_a.py");
    assert_eq!(sandbox.gate_state(), "unproven");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_cannot_be_passed_on_leaves_the_check_unverified() {
    let sandbox = project(&check("lint", "lint", "ls {files} || true"));
    sandbox.agent_does("echo bad > \"$(printf 'caf\\351.txt')\"; echo fine > b.txt");
    sandbox.stop("Done.").passes_saying("whose name is not UTF-8");
    assert_eq!(sandbox.gate_state(), "unproven");
}

#[test]
fn a_complaint_about_a_name_with_a_newline_is_not_lost_among_old_ones() {
    let lint = "! grep -Hn bad *.txt | sed 's/:bad/:1: W1 is bad/' | grep .";
    let sandbox = project(&check("lint", "lint", lint));
    sandbox.write("a.txt", "bad\n");
    sandbox.tenter(&["check"]).exits(1);
    sandbox.prompt("Go.");
    sandbox.agent_does("echo bad > 'two\nlines.txt'");
    sandbox.stop("Done.").passes_saying("`lint` is not verified");
}

#[test]
fn a_run_after_the_clock_was_set_back_is_not_taken_for_an_earlier_one() {
    // No copy can run, so runs on other trees speak.
    let sandbox = project(&check("test", "test", "DB=postgres://db/app sh tests/run.sh"));
    sandbox.agent_writes("values/a", "no");
    sandbox.agent_runs("DB=postgres://db/app sh tests/run.sh");
    sandbox.sh(r#"for run in .agent-workspace/results/*; do
        sed 's/"time":"[0-9]*-/"time":"2001-/' "$run" > ~/run; cp ~/run "$run"; done"#);
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("got no");
}
