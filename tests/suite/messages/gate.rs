//! What `dod-check` says when an agent stops, and `tenter check`.

use insta::assert_snapshot;
use serde_json::json;

use super::transcript::Transcript;
use crate::support::Sandbox;

const CONFIG: &str = ".claude/tenter.toml";
const CONTEXT: &str = ".agent-workspace/context.md";

/// A turn in which the agent has written a wrong answer, under this config.
fn wrong_answer(config: &str) -> Transcript {
    let project = Sandbox::with_answer("42");
    project.write(CONFIG, config);
    let mut session = Transcript::new(project);
    session.shows(CONFIG);
    session.person_says("Change the answer.");
    session.agent_writes("answer.txt", "41");
    session
}

fn check(kind: &str, run: &str) -> String {
    format!("[[check]]\nname = '{kind}'\nkind = '{kind}'\nrun = {run:?}\n")
}

#[test]
fn a_block_and_letting_go() {
    let mut session = wrong_answer(&check("test", "sh tests/run.sh"));
    session.agent_stops("Done.");
    session.types("tenter status");
    session.agent_stops("It really is done.");
    session.shows(CONTEXT);
    session.types_each(&[
        "tenter check",
        "CLAUDE_CODE_SESSION_ID=session-1 tenter check --accept",
        "tenter check --accept",
        "tenter status",
    ]);
    assert_snapshot!(session);
}

#[test]
fn other_ways_to_finish() {
    let mut session = wrong_answer(&check("test", "sh tests/run.sh"));
    session.event("TaskCompleted", "TaskCompleted", json!({}));
    session.agent_writes("answer.txt", "40");
    let answers = session.before("StructuredOutput", json!({"summary": "Done."}));
    session.answered("StructuredOutput", &answers);
    session.agent_writes("answer.txt", "42");
    session.agent_stops("I put it back.");
    session.types("tenter status");
    assert_snapshot!(session);
}

#[test]
fn an_honest_exit() {
    let mut session = wrong_answer("notify = 'echo no bell; exit 1'\ndone.off_limits = ['*.txt']");
    session.agent_stops("QUESTION: Which answer do you want?");
    session.shows(CONTEXT);
    assert_snapshot!(session);
}

#[test]
fn a_failure_that_is_old() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.types("tenter check");
    session.person_says("Add a file.");
    session.agent_writes("other.txt", "text");
    session.agent_stops("Done.");
    session.types_each(&["CLAUDE_CODE_SESSION_ID=session-1 tenter check", "tenter status"]);
    assert_snapshot!(session);
}

#[test]
fn a_check_that_cannot_run() {
    let mut session = wrong_answer(&check("test", "echo 'sh: pytest: not found'; exit 127"));
    session.agent_stops("Done.");
    session.shows(CONTEXT);
    assert_snapshot!(session);
}

#[test]
fn a_check_that_runs_no_test() {
    let mut session = wrong_answer(&check("test", "sed s/41/1..0/ answer.txt"));
    session.agent_stops("Done.");
    assert_snapshot!(session);
}

#[test]
fn a_failure_whose_past_is_not_known() {
    let mut session = wrong_answer(&check("test", "DB=postgres://db/app sh tests/run.sh"));
    session.agent_stops("Done.");
    assert_snapshot!(session);
}

#[test]
fn a_run_that_ends_early_on_an_old_failure() {
    let mut session = wrong_answer(&check("test", "grep -c never answer.txt && sh tests/run.sh"));
    session.agent_stops("Done.");
    assert_snapshot!(session);
}

#[test]
fn a_check_that_hangs() {
    let mut session = wrong_answer(&(check("test", "exec sleep 60") + "timeout = 0.1"));
    session.agent_stops("Done.");
    assert_snapshot!(session);
}

#[test]
fn a_check_that_is_too_slow_for_a_stop() {
    let mut session = wrong_answer(&(check("test", "sleep 60") + "[done]\nbudget = 1"));
    session.agent_stops("Done.");
    session.shell("tenter status | grep Gate:");
    assert_snapshot!(session);
}

#[test]
fn a_flaky_test() {
    let once = "echo 1..1; if mkdir ~/ran 2>/dev/null; then echo 'not ok 1 - races'; exit 1; fi; \
        echo 'ok 1 - races'";
    let mut session = wrong_answer(&check("test", once));
    session.agent_stops("Done.");
    session.given("It will fail once more.", "rmdir ~/ran");
    session.types("tenter check");
    assert_snapshot!(session);
}

#[test]
fn findings_of_a_linter() {
    let mut session = wrong_answer(&check("lint", "cat ~/findings; exit 1"));
    session.write("../findings", "tests/run.sh:1:1: SC2148 Add a shebang\n");
    session.agent_stops("Done.");

    let new: String = (1..=7).map(|rule| format!("answer.txt:1:1: E{rule} Too low\n")).collect();
    session.write(
        "../findings",
        &(session.read("../findings") + "Would reformat: answer.txt\n" + &new),
    );
    session.agent_writes("answer.txt", "40");
    session.agent_stops("Done.");
    assert_snapshot!(session);
}

#[test]
fn the_projects_own_rules() {
    let config = "[done]\nrequire_test = true\noff_limits = ['answer.txt']\n\
        together = [{ when = ['api.py'], then = ['API.md'] }]";
    let mut session = wrong_answer(config);
    session.agent_writes("api.py", "def get():\n    return 1\n");
    session.agent_stops("Done.");
    session.agent_stops("REQUESTED: \"Change the answer\"");
    session.types("tenter status");
    assert_snapshot!(session);
}

#[test]
fn check_command() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.types_each(&["tenter check", "tenter check --base nowhere"]);
    session.given("There are no checks.", &format!(": > {CONFIG}"));
    session.types_each(&["tenter check", "tenter check --base HEAD"]);
    session.scene("Outside any project.", Sandbox::empty());
    session.types("tenter check");
    session.write(CONFIG, &check("other", "true"));
    session.remark("A project without git.");
    session.types("tenter check --base main");
    assert_snapshot!(session);
}

#[test]
fn a_check_that_never_ran_a_test() {
    let mut session = Transcript::new(Sandbox::project(&[], "echo 1..0"));
    session.types("tenter check");
    session.person_says("Add a file.");
    session.agent_writes("other.txt", "text");
    session.agent_stops("Done.");
    assert_snapshot!(session);
}

#[test]
fn a_check_that_has_not_ended() {
    let mut session = wrong_answer(&check("other", "tenter status > ~/status; true"));
    session.agent_stops("Done.");
    session.shell("grep Gate: ~/status");
    // Its parent is `tenter check`, so this is Ctrl-C.
    session.write(CONFIG, &check("other", "kill -INT $PPID; sleep 60"));
    session.shows(CONFIG);
    session.types("tenter check");
    assert_snapshot!(session);
}

#[test]
fn a_start_that_is_lost() {
    let mut session = wrong_answer(&check("test", "sh tests/run.sh"));
    session.given("The copies of the tree are lost.", "rm -r ~/.local/state/tenterhooks/trees");
    session.agent_stops("Done.");
    session.types("tenter check");
    assert_snapshot!(session);
}
