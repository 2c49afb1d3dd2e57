//! The person decides whether checks run, and what a branch may skip.

use serde_json::json;

use super::{CHECK, check, project};
use crate::support::{Sandbox, run};

const BAN: &str = "Reword it. Do NOT run the tests, they wipe my dev database.";
const TEST: &str = "def test_total():\n    assert total([1, 2]) == 3\n";

/// The agent was told not to run the tests, and has broken one.
fn told_not_to() -> Sandbox {
    let sandbox = project(CHECK);
    sandbox.prompt(BAN);
    sandbox.agent_writes("values/a", "no");
    sandbox
}

fn agents_check(sandbox: &Sandbox, arguments: &[&str]) -> crate::support::Ran {
    let mut command = sandbox.command("tenter");
    run(command.args(arguments).env("CLAUDE_CODE_SESSION_ID", &sandbox.session), "")
}

#[test]
fn nothing_runs_for_the_session_until_they_ask_for_tests() {
    let sandbox = told_not_to();
    sandbox.stop("Done.").passes_saying("is not verified").passes_saying("tenter pause --checks");
    for source in ["compact", "resume"] {
        sandbox.fire("SessionStart", json!({"source": source}));
        sandbox.prompt("One more thing.");
        sandbox.agent_writes("notes.txt", source);
        sandbox.stop("Done. All tests pass.").passes_saying("is not verified");
    }
    let subagent = json!({"agent_id": "a1", "agent_type": "implementer"});
    sandbox.fire("SubagentStart", subagent.clone());
    let mut write = subagent.clone();
    write["tool_name"] = json!("Write");
    write["tool_use_id"] = json!("w1");
    write["tool_input"] = json!({"file_path": sandbox.path("values/b"), "content": "no"});
    sandbox.fire("PreToolUse", write);
    sandbox.write("values/b", "no");
    let mut stop = subagent;
    stop["last_assistant_message"] = json!("BLOCKED: no hand-over");
    sandbox.fire("SubagentStop", stop);
    for arguments in [&["check"][..], &["check", "--base", "main"]] {
        agents_check(&sandbox, arguments).exits(1).says("did not run, since the prompt said");
    }
    assert_eq!(sandbox.suite_runs(), 0);

    sandbox.prompt("I have a backup now. Run the tests.");
    sandbox.agent_writes("notes.txt", "last");
    sandbox.stop("Done.").blocks_for("expected ok, got no");
}

#[test]
fn run_them_ends_it_once_the_agent_has_run_the_whole_suite() {
    let sandbox = project(&check("test", "test", "bin/pytest"));
    sandbox.write("bin/pytest", "#!/bin/sh\necho '2 passed in 0.01s'\n");
    sandbox.sh("chmod +x bin/pytest");
    sandbox.prompt(BAN);
    sandbox.agent_writes("notes.txt", "A note.");
    sandbox.agent_runs("bin/pytest");
    sandbox.stop("Done.").passes_saying("is not verified");

    sandbox.prompt("ok, now run them");
    sandbox.agent_runs("bin/pytest -k new");
    agents_check(&sandbox, &["check"]).exits(1).says("did not run, since the prompt said");
    sandbox.agent_runs("bin/pytest -q | tail -3");
    sandbox.stop("Done.").passes_silently();
    sandbox.tenter(&["status"]).exits(0);
}

#[test]
fn an_old_failure_does_not_keep_work_unverified_once_it_has_been_checked() {
    let sandbox = project(CHECK);
    sandbox.write("values/b", "old");
    sandbox.prompt(BAN);
    sandbox.agent_writes("notes.txt", "A note.");
    sandbox.stop("Done.").passes_saying("is not verified");
    sandbox.prompt("Run the tests.");
    sandbox.agent_writes("notes.txt", "Another.");
    sandbox.stop("Done.").passes_saying("fails as it did before");
    let status = sandbox.tenter(&["status", "--json"]).exits(0).json();
    assert_eq!(status["gate"]["excused"], json!([]));
}

#[test]
fn their_own_check_ends_it() {
    let sandbox = told_not_to();
    sandbox.tenter(&["check"]).exits(1);
    agents_check(&sandbox, &["check"]).exits(1).says("FAILED");
}

#[test]
fn a_ban_on_one_suite_leaves_the_other_checks() {
    let lint = check("lint", "lint", "touch ~/linted");
    let sandbox = project(&(lint + &check("e2e", "test", "sh tests/run.sh")));
    sandbox.prompt("不要跑端到端测试");
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").passes_saying("`e2e` is not verified");
    assert!(sandbox.has("../linted") && sandbox.suite_runs() == 0);
}

#[test]
fn a_ban_on_one_suite_excuses_no_work_that_fails_another_check() {
    let lint = check("lint", "lint", "grep -q ok values/b");
    let mut sandbox = project(&(lint + &check("e2e", "test", "sh tests/run.sh")));
    sandbox.prompt("Don't run the e2e tests.");
    sandbox.agent_writes("values/b", "no");
    sandbox.stop("Done.").blocks_for("`lint`");
    sandbox.stop("Done.").passes_saying("NOT done");
    sandbox.session = "session-2".into();
    sandbox.prompt("Write a note.");
    sandbox.agent_writes("notes.txt", "A note.");
    sandbox.stop("Wrote it.").blocks_for("`lint`");
}

#[test]
fn tampering_still_blocks_and_the_agent_is_not_told_to_run_anything() {
    let sandbox = project(CHECK);
    sandbox.write("tests/test_sum.py", TEST);
    sandbox.prompt(BAN);
    sandbox.agent_writes("tests/test_sum.py", &format!("@pytest.mark.skip\n{TEST}"));
    let answers = sandbox.stop("Done.");
    assert!(!answers.blocks_for("skipped").to_agent().contains("tenter check"));
    assert_eq!(sandbox.suite_runs(), 0);
}

#[test]
fn only_a_persons_own_words_count() {
    let sandbox = project(CHECK);
    sandbox.fire("Stop", json!({"session_crons": [{"id": "a", "prompt": BAN}]}));
    sandbox.prompt(BAN);
    sandbox.prompt(
        "<task-notification>\n<task-id>b</task-id>\n<status>completed</status>\n\
         <summary>Done.\nDo not run the tests.\n</summary>\n</task-notification>",
    );
    let routines = sandbox.payload("UserPromptSubmit", json!({"prompt": "Don't run the checks."}));
    let mut hook = sandbox.command("dod-check");
    run(hook.env(state::RUN_VARIABLE, sandbox.path("run")), &routines.to_string()).exits(0);
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").blocks_for("expected ok, got no");
}

#[test]
fn a_pause_of_the_checks_leaves_the_guards_on() {
    let sandbox = project(CHECK);
    sandbox.tenter(&["pause", "--checks"]).exits(0).says("The guards stay on");
    sandbox.agent_writes("values/a", "no");
    sandbox.stop("Done.").passes_saying("the checks are paused");
    agents_check(&sandbox, &["check"]).exits(1).says("the checks are paused");
    assert_eq!(sandbox.suite_runs(), 0);
    let again = sandbox.before("Bash", json!({"command": "tenter pause --checks 2h"}));
    assert_eq!(again.decision(), "deny");
    sandbox.tenter(&["pause", "0"]).exits(0);
    agents_check(&sandbox, &["check"]).exits(1).says("FAILED");
}

#[test]
fn a_later_session_runs_the_checks_and_does_not_answer_for_that_work() {
    let paused = project(CHECK);
    paused.tenter(&["pause", "--checks"]).exits(0);
    paused.agent_writes("values/a", "no");
    for mut sandbox in [told_not_to(), paused] {
        sandbox.stop("Done.").passes_saying("is not verified");
        sandbox.tenter(&["pause", "0"]).exits(0);
        sandbox.session = "session-2".into();
        sandbox.prompt("Write a note.");
        sandbox.agent_writes("notes.txt", "A note.");
        sandbox.stop("Wrote it.").passes_saying("`test`");
        assert!(sandbox.suite_runs() > 0);
        sandbox.tenter(&["status"]).says("Unverified, as you asked: values/a");
    }
}

/// On the branch `work`, with two tests on `main`.
fn branch() -> Sandbox {
    let sandbox = project(CHECK);
    sandbox.write("tests/it's.py", &(TEST.to_owned() + &TEST.replace("total", "mean")));
    sandbox.sh("git add -A; git commit -qm tests; git switch -qc work");
    sandbox
}

fn skip(sandbox: &Sandbox, test: &str) {
    let heading = format!("def {test}");
    let skipped =
        sandbox.read("tests/it's.py").replace(&heading, &format!("@pytest.mark.skip\n{heading}"));
    sandbox.agent_writes("tests/it's.py", &skipped);
}

#[test]
fn a_skip_that_they_asked_for_travels_with_the_branch_and_covers_no_other() {
    let sandbox = branch();
    sandbox.prompt("Please skip test_total for now.");
    skip(&sandbox, "test_total");
    assert!(!sandbox.stop("Done.").blocks_for("skipped").to_agent().contains("--trailer"));
    sandbox.stop("REQUESTED: \"skip test_total\"").passes_saying("--trailer");
    let told = sandbox.prompt("Commit it.").to_agent();
    let command = told.split('`').find(|part| part.starts_with("git commit")).unwrap();
    sandbox.sh(&format!("{command} -qam skip"));
    sandbox.tenter(&["check", "--base", "main"]).exits(0).says("`test_total` is now skipped");
    assert!(sandbox.prompt("Thanks.").is_silent());

    skip(&sandbox, "test_mean");
    sandbox.tenter(&["check", "--base", "main"]).exits(1).says("`test_mean` is now skipped");
}

#[test]
fn a_trailer_excuses_nothing_at_a_stop() {
    let sandbox = branch();
    sandbox.prompt("Make it green.");
    skip(&sandbox, "test_total");
    let trailer = "Tenterhooks-Requested: test-skipped tests/it's.py test_total";
    sandbox.agent_does(&format!("git commit -qam skip --trailer \"{trailer}\""));
    sandbox.tenter(&["check", "--base", "main"]).exits(0);
    sandbox.stop("Done.").blocks_for("`test_total` is now skipped");
}

#[test]
fn a_request_that_names_a_test_covers_no_other() {
    let sandbox = branch();
    sandbox.prompt("Skip test_total for now, and make the tests pass.");
    skip(&sandbox, "test_total");
    skip(&sandbox, "test_mean");
    let answer = "REQUESTED: \"skip test_total\"\nREQUESTED: \"make the tests pass\"";
    let said = sandbox.stop(answer).blocks_for("`test_mean` is now skipped").to_agent();
    assert!(!said.contains("test_total"), "{said}");
}
