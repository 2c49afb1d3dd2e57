//! The board in a session: what never gets into a commit, and the client's sandbox.

use serde_json::json;

use crate::board::file_of;
use crate::support::{Sandbox, run};

/// No process has this number, as the session's has none in a sandbox.
const HIDDEN_PID: &str = "99999998";

#[test]
fn a_file_that_was_ignored_at_the_claim_is_neither_committed_nor_shelved() {
    let sandbox = Sandbox::repository(&[(".gitignore", ".env\ndata/\n*.pyc\n")]);
    sandbox.add_task("Make new", "test -f new/a.py", &[]);
    let work = "tenter task claim new; tenter task red new
        echo dist >.gitignore; touch new/a.py";
    sandbox.sh("echo KEY=1 >.env; mkdir data new; touch data/dump new/a.pyc");
    sandbox.sh(&format!("{work}; tenter task park new --shelve why; tenter task reopen new"));
    assert!(sandbox.has(".env") && sandbox.has("data/dump") && !sandbox.has("new/a.py"));

    sandbox.sh(&format!("{work}; git add -A; tenter task prove new"));
    let done = sandbox.task(&["done", "new", "--commit", "--path", ".", "--json"]).exits(0).json();
    assert_eq!(done["left"], json!([".env", "data/dump", "new/a.pyc"]));
    assert_eq!(
        sandbox.sh("git ls-tree -r --name-only HEAD | grep -v ^.claude"),
        ".gitignore\nnew/a.py\n"
    );
}

#[test]
fn a_test_whose_name_holds_a_secret_is_recorded_without_it_and_must_still_pass() {
    let suite = r#"echo 'TAP version 13'; name="reaches pg://app:$(cat state.pw)@db"
        if [ -f skip ]; then echo "ok 1 - $name # SKIP"; elif [ -f fixed ]; then echo "ok 1 - $name"
        else echo "not ok 1 - $name"; s=1; fi; echo 'ok 2 - other'; echo 1..2; exit ${s:-0}"#;
    let sandbox = Sandbox::repository(&[("tests/run.sh", suite), (".gitignore", "*.pw\n")]);
    sandbox.write("state.pw", "hunter2");
    let id = sandbox.add_task("Connect", "sh tests/run.sh", &[]);
    sandbox.task(&["red", &id]).exits(0);
    assert_eq!(sandbox.shown(&id)["red"]["failing"], json!(["reaches pg://app:[redacted]@db"]));
    sandbox.write("skip", "");
    sandbox.task(&["prove", &id]).exits(1).says("was red, and did not run now");
    sandbox.sh("mv skip fixed; tenter task prove Connect; tenter task done Connect --commit");
    assert!(!sandbox.sh("git log -p").contains("hunter2"));
}

#[test]
fn no_secret_in_the_notes_is_committed_however_it_got_there() {
    let sandbox = Sandbox::repository(&[(".gitignore", ".env\n")]);
    sandbox.write(".env", "STRIPE_KEY=\"plainlooking\"\r\nLEVEL=debugging\r\n");
    let id = sandbox.add_task("Pay", "test -f paid", &[]);
    sandbox.task(&["note", &id, "it takes plainlooking, for debugging"]).exits(0);
    sandbox.write(&file_of(&id), &(sandbox.read(&file_of(&id)) + "- typed: password=hunter2\n"));
    sandbox.sh("tenter task red Pay; touch paid; tenter task prove Pay
        tenter task done Pay --commit");
    let committed = sandbox.sh("git log -p");
    assert!(committed.contains("it takes [redacted], for debugging"), "{committed}");
    assert!(committed.contains("password=[redacted]"), "{committed}");
}

#[test]
fn with_a_read_only_home_a_task_goes_from_its_claim_to_its_commit() {
    let sandbox = Sandbox::project(&[("list", "1\n2\n3\n4\n5\n6\n7\n8\n9\n")], "test -f list");
    sandbox.add_task("Nine", "grep -q nine list", &[]);
    sandbox.prompt("Go.");
    let inside = |script: &str| {
        let ran =
            sandbox.with_read_only_state(&format!("export CLAUDE_PID={HIDDEN_PID}; {script}"));
        assert_eq!(ran.exits(0).stderr, "", "{script}");
    };
    // No hook has seen this edit, so only the claim can keep it apart.
    sandbox.replace("list", "1", "mine");
    inside("tenter task claim Nine");
    inside("tenter task red Nine");
    sandbox.agent_replaces("list", "9", "nine");
    inside("tenter task prove Nine");
    inside("tenter task done Nine --commit");
    assert_eq!(sandbox.sh("git show HEAD:list"), "1\n2\n3\n4\n5\n6\n7\n8\nnine\n");
}

#[test]
fn a_claim_is_the_same_inside_the_sandbox_and_outside_it() {
    let sandbox = Sandbox::project(&[], "true");
    let id = sandbox.add_task("One", "false", &[]);
    let claim_inside = |pid: &str| {
        let mut tenter = sandbox.command("tenter");
        tenter.args(["task", "claim", &id]).env("CLAUDE_PID", pid).env("SANDBOX_RUNTIME", "1");
        run(&mut tenter, "")
    };
    let living = std::process::id().to_string();
    let start = || {
        let event = json!({"hook_event_name": "SessionStart", "source": "compact"});
        sandbox.guard("dod-check", event, &[("CLAUDE_PID", &living)]).to_agent()
    };
    claim_inside(HIDDEN_PID).exits(0);
    claim_inside(&living).exits(1).says("`tenter task release");
    start();
    claim_inside(&living).exits(0).says("took over");
    assert!(start().contains(&id));
    claim_inside(HIDDEN_PID).exits(1).says("already claimed");
    sandbox.task(&["claim", &id]).exits(1).says("already claimed");
}
