//! Whose failure it is: old, new, flaky, expected, or the environment's.

use super::{CHECK, project};

/// Prints a diagnostic for each line that says `bad`, as linters do.
const LINT: &str = r#"[[check]]
name = "lint"
kind = "lint"
run = '''! grep -Hn bad *.txt | sed 's/:bad/:1: W1 is bad/' | grep .'''
"#;

#[test]
fn an_old_failure_is_told_and_a_new_one_beside_it_blocks() {
    for recorded_by in ["person", "agent"] {
        let sandbox = project(CHECK);
        sandbox.write("values/a", "old");
        if recorded_by == "person" {
            sandbox.tenter(&["check"]).exits(1);
            sandbox.write("notes", "the person goes on working");
        }
        sandbox.prompt("Go.");
        if recorded_by == "agent" {
            sandbox.agent_runs("sh tests/run.sh");
        }
        sandbox.agent_writes("values/b", "new");
        sandbox.agent_runs("sh tests/run.sh");
        assert!(!sandbox.stop("Done.").blocks_for("got new").to_agent().contains("got old"));
        sandbox.agent_does("printf ok > values/b; printf other > values/a");
        sandbox.stop("Done.").blocks_for("got other");
        sandbox.agent_does("printf old > values/a; printf ok > values/c");
        sandbox.stop("Done.").passes_saying("fails as it did before: a");
    }
}

#[test]
fn a_failure_that_was_let_go_is_old_only_once_a_person_accepts_it() {
    let mut sandbox = project(CHECK);
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").blocks_for("got no");
    sandbox.stop("Done.").passes_saying("NOT done");
    sandbox.tenter(&["check"]).exits(1);

    sandbox.session = "session-2".into();
    sandbox.prompt("Something else.");
    sandbox.agent_runs("sh tests/run.sh");
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").blocks_for("got no");
    sandbox.stop("BLOCKED: not mine");

    sandbox.tenter(&["check", "--accept"]).exits(0);
    sandbox.prompt("Go on.");
    sandbox.agent_writes("values/d", "ok");
    sandbox.stop("Done.").passes_saying("as it did before");
}

#[test]
fn lint_blocks_on_changed_lines_or_against_its_baseline() {
    let sandbox = project(LINT);
    sandbox.write("a.txt", &"bad\n".repeat(300));
    sandbox.prompt("Go.");
    sandbox.agent_does("echo fine >> a.txt; echo bad here >> a.txt");
    assert!(!sandbox.stop("Done.").blocks_for("a.txt:302").to_agent().contains("- a.txt:1\n"));
    sandbox.agent_does("grep -v here a.txt > b; mv b a.txt");
    sandbox.stop("Done.").passes_saying("not for these changes");

    // Now there is a baseline, under which an old line may move but not multiply.
    sandbox.prompt("Go.");
    sandbox.agent_does("sort -r a.txt > b; mv b a.txt");
    assert_eq!(sandbox.stop("Done.").decision(), "");
    sandbox.prompt("Go.");
    sandbox.agent_does("echo bad >> a.txt");
    sandbox.stop("Done.").blocks_for("W1 is bad");
}

#[test]
fn a_test_that_passes_when_run_again_is_flaky() {
    let sandbox = project(CHECK);
    sandbox.write(
        "tests/run.sh",
        "echo 1..1; [ -e ~/warm ] && exec echo ok 1 - a; touch ~/warm; echo not ok 1 - a; exit 1",
    );
    sandbox.prompt("Go.");
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").passes_saying("Flaky: a failed");
}

#[test]
fn the_environment_is_the_persons_unless_the_agent_broke_it() {
    let sandbox = project(&CHECK.replace("sh tests/run.sh", "no-such-runner"));
    sandbox.agent_writes("values/c", "ok");
    sandbox.stop("Done.").passes_saying("NOT done").passes_saying("no-such-runner");

    let sandbox = project(CHECK);
    sandbox.agent_writes("tests/run.sh", "nosuchrunner");
    sandbox.stop("Done.").blocks_for("nosuchrunner");
}

#[test]
fn new_tests_may_be_red_until_the_code_is_touched() {
    let suite = "echo 1..2; echo ok 1 - test_old; grep -q test_new tests/test_a.py || exec echo \
        ok 2 - other
        echo not ok 2 - test_new; exit 1";
    let sandbox = project(CHECK);
    sandbox.write("tests/run.sh", suite);
    sandbox.prompt("Write the test first.");
    sandbox.agent_writes("tests/test_a.py", "def test_new():\n    assert a.new() == 1\n");
    sandbox.stop("It fails, as it should.").passes_saying("red, as expected");

    sandbox.prompt("One more.");
    sandbox.agent_writes("tests/test_b.py", "def test_more():\n    assert a.old() == 1\n");
    assert_eq!(sandbox.stop("Added.").decision(), "");

    sandbox.prompt("Now the code.");
    sandbox.agent_writes("a.py", "def new():\n    return 2\n");
    sandbox.stop("Done.").blocks_for("test_new");
    sandbox.agent_writes("tests/test_a.py", "");
    sandbox.stop("Done.").blocks_for("`test_new` is gone");
}
