//! What the person saves while a guard's question stands.

use std::time::Instant;

use serde_json::{Value, json};

use super::{EDIT, project_at_work, told_of};
use crate::support::{Answers, Sandbox, fresh_id, wait_until};

const SAVED: &str = "typed while it was being asked\n";

fn asks(sandbox: &Sandbox, command: &str) -> Value {
    let input = json!({"command": command});
    let call = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": fresh_id()});
    assert_eq!(sandbox.fire("PreToolUse", call.clone()).decision(), "ask");
    call
}

/// Writes the file, and waits for the log to have that.
fn saves(sandbox: &Sandbox, file: &str, text: &str) {
    sandbox.write(file, text);
    let id = sandbox.sh(&format!("git hash-object {file}"));
    let search = format!("grep -rl --include='*.jsonl' {} ~/.local/state || true", id.trim());
    wait_until(|| !sandbox.sh(&search).is_empty());
}

fn ends(sandbox: &Sandbox, mut call: Value, result: &str) -> Answers {
    call["tool_response"] = json!(result);
    sandbox.fire("PostToolBatch", json!({"tool_calls": [call]}))
}

fn is_anyone_watching(sandbox: &Sandbox) -> bool {
    let locks = sandbox.sh("find ~/.local/state -name '*vigil*'");
    locks.lines().any(|lock| std::fs::File::open(lock).unwrap().try_lock().is_err())
}

#[test]
fn it_comes_back_after_the_command_that_they_approve() {
    for (command, file) in [
        ("rm -r notes", "notes/todo.md"),
        ("rm -r notes", "notes/new.md"),
        ("git reset --hard", "README.md"),
        ("cp README.md .env", ".env"),
        ("rm ../Documents/thesis.txt", "../Documents/thesis.txt"),
    ] {
        let sandbox = project_at_work();
        sandbox.write("../Documents/thesis.txt", "the only copy\n");
        let call = asks(&sandbox, command);
        saves(&sandbox, file, SAVED);
        sandbox.sh(command);
        let answers = ends(&sandbox, call, "");
        sandbox.sh(&told_of(&answers, file.trim_start_matches("../")));
        assert_eq!(sandbox.read(file), SAVED, "{command}");
        wait_until(|| !is_anyone_watching(&sandbox));
    }
}

#[test]
fn what_the_command_itself_writes_first_is_not_taken_for_it() {
    let sandbox = project_at_work();
    let mut call = asks(&sandbox, "./mutate; git checkout -- src/main.py");
    let began = Instant::now();
    saves(&sandbox, "src/main.py", &format!("{EDIT}mutated\n"));
    sandbox.sh("git checkout -- src/main.py");
    call["tool_response"] = json!({"stdout": ""});
    call["duration_ms"] = json!(began.elapsed().as_millis() as u64 + 60_000);
    sandbox.fire("PostToolUse", call.clone());
    sandbox.sh(&told_of(&ends(&sandbox, call, ""), "src/main.py"));
    assert_eq!(sandbox.read("src/main.py"), EDIT);
}

#[test]
fn a_no_ends_the_copying_and_leaves_the_save_theirs() {
    let sandbox = project_at_work();
    let call = asks(&sandbox, "rm -r notes");
    saves(&sandbox, "notes/todo.md", SAVED);
    assert!(is_anyone_watching(&sandbox));
    ends(&sandbox, call, "The user doesn't want to proceed with this tool use.");
    wait_until(|| !is_anyone_watching(&sandbox));
    assert_eq!(super::listed(&sandbox), Vec::<Value>::new());
}
