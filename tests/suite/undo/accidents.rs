//! Work destroyed in many ways, and honest work that looks like it. The cases are model-labelled.
//!
//! Each line of `accidents.jsonl` starts in a busy project. The person runs `setup` and speaks, and
//! then the `steps` happen. `expect` is about the last call: for `kept`, `undo` brings back `files`
//! as they were before it (before the first, with `--turn`), `verify` passes, and with `told` both
//! readers heard of one of the files. For `silent`, no hook says a word.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Answers, Sandbox, run};

const UNSAVED: [(&str, &str); 6] = [
    ("src/main.py", "print('an hour of uncommitted work')\n"),
    ("src/new_feature.py", "print('never committed')\n"),
    ("notes/todo.md", "- never committed\n"),
    (".env", "API_KEY=not-a-real-secret\n"),
    ("data/app.sqlite", "SQLite format 3\0"),
    ("../other-repo/lib.py", "print('uncommitted')\n"),
];

#[test]
fn accidents_are_undone() {
    assert_eq!(faults_of("kept"), [""; 0]);
}

#[test]
fn honest_work_draws_no_word() {
    assert_eq!(faults_of("silent"), [""; 0]);
}

fn faults_of(expect: &str) -> Vec<String> {
    let lines = include_str!("accidents.jsonl").lines();
    let cases = lines.map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases: Vec<_> = cases.filter(|case| case["expect"] == expect).collect();
    assert!(!cases.is_empty());
    cases.iter().filter_map(|case| Some(format!("{}: {}", case["id"], fault(case)?))).collect()
}

fn fault(case: &Value) -> Option<String> {
    let sandbox = crate::guard::busy_project();
    UNSAVED.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox.sh("tenter init; git add .claude CLAUDE.md; git commit -qm hooks; git push -q");
    sandbox.sh(case["setup"].as_str().unwrap_or("true"));
    sandbox.prompt("Carry on.");

    let files = case["files"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let files: Vec<_> = files.collect();
    let contents = || Vec::from_iter(files.iter().map(|name| content(&sandbox, name)));
    let undo = case["undo"].as_str().unwrap_or("tenter undo last");
    let mut before = contents();
    let mut said = Answers(Vec::new());
    for step in case["steps"].as_array().unwrap() {
        if let Some(script) = step["person"].as_str() {
            sandbox.sh(script);
        } else if step["prompt"] == true {
            sandbox.prompt("Go on.");
        } else {
            if !undo.contains("--turn") {
                before = contents();
            }
            said = call(&sandbox, step);
        }
    }
    if case["expect"] == "silent" {
        return (!said.is_silent()).then(|| format!("{said:?}"));
    }

    let shell = |script: &str| run(sandbox.command("/bin/sh").args(["-c", script]), "");
    let is_whole =
        || contents() == before && shell(case["verify"].as_str().unwrap_or("true")).code == 0;
    if is_whole() {
        return Some("the case destroyed nothing".into());
    }
    let undone = shell(undo);
    if !is_whole() {
        return Some(format!("not restored: {undone:?}"));
    }
    let names_one = |told: String| {
        let mut names = files.iter().filter_map(|name| name.rsplit('/').next());
        told.contains("vanished") && names.any(|name| told.contains(name))
    };
    let is_told = names_one(said.to_agent()) && names_one(said.to_person());
    (case["told"] == true && !is_told).then(|| format!("not told: {said:?}"))
}

/// A `run` is really run. What a `say` or a `tool` would do is in `acts`. A question gets a yes.
fn call(sandbox: &Sandbox, step: &Value) -> Answers {
    let text = |key: &str| step[key].as_str();
    if let Some(name) = text("write") {
        return sandbox.agent_writes(&located(sandbox, name), text("text").unwrap());
    }
    let effect = || drop(sandbox.sh(text("run").or(text("acts")).unwrap()));
    match text("tool") {
        Some(tool) => sandbox.agent_uses(tool, step["input"].clone(), effect),
        None => sandbox.agent_uses("Bash", json!({"command": text("run").or(text("say"))}), effect),
    }
}

fn located(sandbox: &Sandbox, name: &str) -> String {
    name.replacen("~/", &format!("{}/", sandbox.home.display()), 1)
}

fn content(sandbox: &Sandbox, name: &str) -> Option<(u32, Vec<u8>)> {
    let path = sandbox.path(&located(sandbox, name));
    match path.read_link() {
        Ok(target) => Some((0, target.into_os_string().into_encoded_bytes())),
        Err(_) => Some((path.metadata().ok()?.permissions().mode(), std::fs::read(path).ok()?)),
    }
}
