//! What the person saves while a guard's question stands.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use super::{EDIT, project_at_work, told_of};
use crate::support::{Answers, Model, Sandbox, bash, finish, fresh_id, say, wait_until};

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

#[test]
#[ignore = "needs the Claude Code client"]
fn the_real_client_lets_the_copying_go_on_and_says_when_the_command_began() {
    let sandbox = project_at_work();
    let model = Model::new([bash("./slow; git checkout -- src/main.py"), say("Reset.")]);
    // The command's own write comes long before its end, and must not pass for the person's.
    sandbox.write("slow", "sleep 1; echo mutated >> src/main.py; sleep 1");
    sandbox.sh("chmod +x slow");
    let mut client = sandbox.command_with(&model, "claude");
    client.args(["-p", "--verbose", "--permission-prompt-tool", "stdio"]);
    client.args(["--input-format", "stream-json", "--output-format", "stream-json"]);
    let mut client = client.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = client.stdin.take().unwrap();
    let lines = BufReader::new(client.stdout.take().unwrap()).lines();
    let mut lines = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());

    let prompt = json!({"type": "user", "message": {"role": "user", "content": "Reset it."}});
    writeln!(input, "{prompt}").unwrap();
    let waits = |line: &Value| line["type"] == "control_request" || line["type"] == "result";
    let question = lines.find(waits).unwrap();
    assert_eq!(question["request"]["subtype"], "can_use_tool");
    saves(&sandbox, "src/main.py", SAVED);
    // A person takes a moment to turn from their editor to the question.
    std::thread::sleep(std::time::Duration::from_secs(4));
    let yes = json!({"type": "control_response", "response": {
        "subtype": "success",
        "request_id": question["request_id"],
        "response": {"behavior": "allow", "updatedInput": question["request"]["input"]},
    }});
    writeln!(input, "{yes}").unwrap();
    assert_eq!(lines.find(waits).unwrap()["type"], "result");
    drop(input);
    finish(client);

    sandbox.tenter(&["undo", "last"]).exits(0);
    assert_eq!(sandbox.read("src/main.py"), SAVED);
    wait_until(|| !is_anyone_watching(&sandbox));
}
