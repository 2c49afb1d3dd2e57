//! What a run in a scratch copy inherits and leaves behind, seen through the binaries.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::{check, project};
use crate::support::{Sandbox, run, wait_until};

/// The check fails on the agent's change, so the gate tries it without. There it does `in_copy`.
fn failing(in_copy: &str) -> Sandbox {
    let command = format!("if grep -q ok values/a; then {in_copy}; fi; sh tests/run.sh");
    let sandbox = project(&check("test", "test", &command));
    sandbox.write("notes.txt", "the person's");
    sandbox.agent_writes("values/a", "wrong");
    sandbox
}

fn stop_event(sandbox: &Sandbox) -> String {
    sandbox.payload("Stop", json!({"last_assistant_message": "Done."})).to_string()
}

#[test]
fn it_gets_no_secret_and_no_way_to_a_database_or_to_the_project() {
    let sandbox = failing("env >> ~/seen; cat \"$SOURCES/a\" >> ~/value");
    let mut gate = sandbox.command("dod-check");
    gate.env("STRIPE_API_KEY", "hunter2").env("STORE", "postgres://localhost/hunter2");
    gate.env("COLOUR", "teal").env("SOURCES", sandbox.path("values"));
    run(&mut gate, &stop_event(&sandbox));
    let seen = sandbox.read("../seen");
    assert!(seen.contains("COLOUR=teal") && !seen.contains("hunter2"), "{seen}");
    assert_eq!(sandbox.read("../value"), "ok");
}

#[test]
fn a_kill_leaves_neither_its_process_nor_its_folder() {
    let sandbox = failing("echo $$ >> ~/pid; sleep 600");
    let mut gate = sandbox.command("dod-check").stdin(Stdio::piped()).spawn().unwrap();
    gate.stdin.take().unwrap().write_all(stop_event(&sandbox).as_bytes()).unwrap();
    wait_until(|| sandbox.has("../pid") && sandbox.read("../pid").ends_with('\n'));
    let temp = sandbox.home.with_file_name("tmp");
    let is_clean = || temp.read_dir().unwrap().next().is_none();
    assert!(!is_clean());
    gate.kill().unwrap();
    gate.wait().unwrap();
    let pid = sandbox.read("../pid").trim().parse().unwrap();
    wait_until(|| is_clean() && process::Identity::of(pid).is_none());
}
