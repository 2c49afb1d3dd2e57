//! `tenter work`: what its workers are told, and each way in which a task or the work ends.

use insta::assert_snapshot;

use super::agents::{APPROVES, DONE, IS_BLOCKED, implements, repairs};
use super::board::VERIFIED_BY_THE_SUITE;
use super::transcript::Transcript;
use crate::support::Sandbox;

fn with_a_task() -> Transcript {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.task("answer", VERIFIED_BY_THE_SUITE);
    session
}

/// A transcript of one `tenter work` with `flags` for each cast of agents, in a project of its own.
fn shifts(flags: &str, casts: &[&[&str]]) -> Transcript {
    let mut session = Transcript::new(Sandbox::empty());
    for agents in casts {
        session.scene("A new project.", Sandbox::with_answer("41"));
        session.task("answer", VERIFIED_BY_THE_SUITE);
        session.agents(agents);
        session.types(&format!("tenter work {flags}"));
    }
    session
}

#[test]
fn a_task_whose_test_is_written_first() {
    let mut session = Transcript::new(Sandbox::project(&[("tests/lib.sh", "")], "true"));
    session.stand_in("runner", r#"[ -f "$1" ] && exec sh "$1"; echo "no $1"; exit 2"#);
    session.task("answer", "verify: runner tests/new.sh\npaths: answer.txt\ndocs: README.md");
    let test = "source=tests/lib.sh; echo 1..1; \
        if grep -qs 42 answer.txt; then echo ok 1 - knows; else echo not ok 1 - knows; exit 1; fi";
    let tester = format!("writes tests/new.sh '{test}'; {DONE}");
    session.agents(&[&tester, &implements("answer.txt", "42"), APPROVES]);
    session.types("tenter work");
    session.prompts(1..=3);
    session.types_each(&["tenter task show answer", "tenter work"]);
    assert_snapshot!(session);
}

#[test]
fn a_task_that_is_parked() {
    let mut session = with_a_task();
    session.agents(&[&implements("answer.txt", "40"), &repairs("39"), IS_BLOCKED]);
    session.types("tenter work");
    session.shows(".agent-workspace/context.md");
    session.types_each(&["tenter task show answer", "tenter log"]);
    assert_snapshot!(session);
}

#[test]
fn verifiers_that_are_not_red() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.task("answer", "verify: echo 1..0");
    session.agents(&[DONE]);
    session.types("tenter work");
    session.task("question", "verify: sleep 1");
    session.shell("tenter work --report-every 0.05 | grep 'So far' | head -n 1");
    assert_snapshot!(session);
}

#[test]
fn work_that_stops_early() {
    let mut session = shifts(
        "--budget 0.25",
        &[
            &[&implements("answer.txt", "42")],
            &["echo Segmentation fault; exit 139"],
            // Its parent is `tenter work`, so this is Ctrl-C.
            &["kill -INT $PPID; sleep 60"],
        ],
    );
    session.types("tenter work --time 0.000001");
    session.shows(".agent-workspace/context.md");
    let again = "(tenter work; cd ~/'my app'; tenter work) 2> ~/second";
    session.agents(&[&format!("{again}; {IS_BLOCKED}")]);
    session.types("tenter work");
    session.shell("cat ~/second");
    assert_snapshot!(session);
}

#[test]
fn a_person_who_steps_in() {
    let builds = implements("answer.txt", "42");
    let meanwhile = |action: &str| format!("(cd ~/'my app'; {action}) > /dev/null; {APPROVES}");
    let mut session = shifts(
        "",
        &[
            &[&builds, &meanwhile("tenter task drop answer")],
            &[&builds, &meanwhile("tenter task edit answer --verify true")],
        ],
    );
    session.types("tenter log");
    assert_snapshot!(session);
}

#[test]
fn work_that_waits_or_is_not_set_up() {
    let builds = implements("answer.txt", "42");
    let person_edits = format!("echo 43 > ~/'my app/answer.txt'; {APPROVES}");
    let mut session = shifts("", &[&[&builds, &person_edits]]);
    session.write(".claude/tenter.toml", "[work]\nsetup = 'echo No network.; exit 1'");
    session.shows(".claude/tenter.toml");
    session.task("question", "verify: false");
    session.types("tenter work");
    assert_snapshot!(session);
}

#[test]
fn work_that_proves_nothing() {
    let mut session = with_a_task();
    let suite = "echo 1..1; for n in 1; do echo ok $n - knows the answer; done";
    session.agents(&[&implements("tests/run.sh", suite), IS_BLOCKED]);
    session.types("tenter work");

    session.task("question", "verify: test -f ~/asked");
    let changes_nothing = r#"touch ~/asked; answers '{"summary": "Asked.", "files": []}'"#;
    session.agents(&[changes_nothing, APPROVES]);
    session.types("tenter work");
    assert_snapshot!(session);
}

#[test]
fn a_worktree_that_cannot_be_made() {
    let mut session = with_a_task();
    session.agents(&[]);
    session.given("Git cannot keep its record of a worktree.", "touch .git/worktrees");
    session.types("tenter work");
    assert_snapshot!(session);
}
