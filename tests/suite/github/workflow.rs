//! The workflow that the docs ship, with its own scripts run in clones of one remote.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::{commits, implement, implemented, project, push_board, task};
use crate::support::{Sandbox, run};

const WORKFLOW: &str = include_str!("../../../docs/tenter-work.yml");
const CLONES: [&str; 3] = ["../clone1", "../clone2", "../clone3"];

/// What the step with this name runs.
fn script(step: &str) -> String {
    let (_, rest) = WORKFLOW.split_once(&format!("- name: {step}\n")).unwrap();
    let lines = rest.split_once("run: |\n").unwrap().1.lines();
    lines.map_while(|line| line.strip_prefix(&" ".repeat(10))).collect::<Vec<_>>().join("\n")
}

/// A job starts from a clone that knows of no other job, on a machine with no git identity.
fn check_out(sandbox: &Sandbox, clone: &str) {
    sandbox.sh(&format!("rm -rf {clone}; git clone -q ~/remote.git {clone}"));
}

fn forget_identity(sandbox: &Sandbox) {
    sandbox.write("../.gitconfig", "[user]\nuseConfigOnly = true\n");
}

fn ready(sandbox: &Sandbox) -> Vec<String> {
    check_out(sandbox, CLONES[0]);
    let plan = sandbox.sh(&format!("cd {}; tenter work --pr --dry-run --json", CLONES[0]));
    let plan: Value = serde_json::from_str(&plan).unwrap();
    let ready = plan["tasks"].as_array().unwrap().iter().filter(|task| task["ready"] == true);
    ready.map(|task| task["id"].as_str().unwrap().into()).collect()
}

fn job(sandbox: &Sandbox, clone: &str, id: &str) {
    check_out(sandbox, clone);
    let mut shell = sandbox.command("/bin/sh");
    shell.args(["-ec", &script("Work on the task")]).current_dir(sandbox.path(clone));
    run(shell.env("TASK", id).env("DOLLARS_A_TASK", "10"), "").exits(0);
}

#[test]
fn three_clones_clear_twelve_tasks_with_one_pull_request_each() {
    let sandbox = project();
    let names: Vec<_> = (1..=12).map(|number| format!("t{number:02}")).collect();
    for name in &names {
        let after = match name.as_str() {
            "t10" => "t01",
            "t11" => "t10",
            "t12" => "t02, t03",
            _ => "",
        };
        task(&sandbox, name, after);
    }
    push_board(&sandbox);
    forget_identity(&sandbox);

    for expected in [9, 2, 1, 0] {
        let matrix = ready(&sandbox);
        assert_eq!(matrix.len(), expected, "{matrix:?}");
        let matrix = Mutex::new(matrix);
        let next = || matrix.lock().unwrap().pop();
        std::thread::scope(|scope| {
            for clone in CLONES {
                let sandbox = &sandbox;
                scope.spawn(move || {
                    std::iter::from_fn(next).for_each(|id| job(sandbox, clone, &id));
                });
            }
        });
    }
    // Someone presses "Re-run".
    job(&sandbox, CLONES[0], "t01");

    assert_eq!(implemented(&sandbox), names);
    let mut opened = sandbox.pull_requests();
    opened.sort_by_key(|pull| pull.title.clone());
    assert!(opened.iter().map(|pull| &pull.title).eq(&names), "{opened:?}");
    for pull in &opened[..11] {
        assert_eq!(commits(&sandbox, &pull.base, &pull.head), [pull.title.as_str()]);
    }
    let merged = sandbox.sh("git config user.name Dev; git config user.email dev@example.com
        git fetch -q; for branch in $(git branch -r --list '*/tenter/*'); do
        git merge -q --no-edit $branch >&2; done; tenter task list --status done");
    assert_eq!(merged.lines().count(), 12, "{merged}");
}

#[test]
fn an_id_stays_text() {
    let sandbox = project();
    let id = "--x $(touch ran) `touch ran`; \"'";
    sandbox.write(&crate::board::file_of(id), "---\nverify: test -f one\n---\n# one\n");
    implement(&sandbox, "one");
    push_board(&sandbox);
    assert_eq!(ready(&sandbox), [id]);
    job(&sandbox, CLONES[0], id);
    assert_eq!(sandbox.pull_requests().len(), 1);
    assert_eq!(sandbox.sh("find ~ -name ran"), "");
}

#[test]
#[ignore = "needs jq; .ci/run runs it"]
fn the_matrix_has_only_ready_tasks_and_keeps_within_githubs_limit() {
    let sandbox = project();
    sandbox.needs("bash jq");
    let matrix = |most: &str| {
        sandbox.write("../output", "");
        let mut bash = sandbox.command("bash");
        bash.args(["-eo", "pipefail", "-c", &script("List the ready tasks")]);
        run(bash.env("MOST_TASKS", most).env("GITHUB_OUTPUT", sandbox.path("../output")), "")
            .exits(0);
        sandbox.read("../output").strip_prefix("tasks=").unwrap().trim_end().to_owned()
    };
    assert_eq!(matrix("20"), "[]");
    task(&sandbox, "123", "");
    task(&sandbox, "later", "123");
    assert_eq!(matrix("20"), json!(["123"]).to_string());
    (0..260).for_each(|number| task(&sandbox, &format!("t{number}"), ""));
    for (most, jobs) in [("20", 20), ("1000", 256)] {
        assert_eq!(serde_json::from_str::<Vec<String>>(&matrix(most)).unwrap().len(), jobs);
    }
}
