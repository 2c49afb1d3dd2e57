//! Routines through the real client, with a scripted model, on a project whose tests run under
//! `node --test`.

mod agents;
mod built_in;
mod healing;
mod safety;
mod stops;

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Model, Sandbox, Turn, bash, call, finish, run, wait_until};

const CALC: &str = "exports.add = (a, b) => a + b;\n";
const TESTS: &str = "const { test } = require('node:test');\nconst assert = \
    require('node:assert');\n\
    const calc = require('../calc.js');\ntest('adds', () => { assert.strictEqual(calc.add(2, 3), \
    5); });\n";
const FILES: [(&str, &str); 2] = [("calc.js", CALC), ("test/calc.test.js", TESTS)];
const MUL_TEST: &str = "test('multiplies', () => { assert.strictEqual(calc.mul(3, 4), 12); });\n";

fn project() -> Sandbox {
    Sandbox::project(&FILES, "node --test")
}

/// A model that answers each step's agents with these turns, one agent after another.
fn script<const N: usize>(steps: [(&str, Vec<Turn>); N]) -> Model {
    steps
        .into_iter()
        .fold(Model::new([]), |model, (step, turns)| model.thread(&marker(step), turns))
}

fn marker(step: &str) -> String {
    format!("Step `{step}` of")
}

fn answer(fields: Value) -> Turn {
    call("StructuredOutput", fields)
}

fn summary() -> Turn {
    answer(json!({"summary": "Did it."}))
}

fn put(path: &str, content: &str) -> Turn {
    bash(&format!("cat > {path} <<'END'\n{content}END"))
}

/// `calc.js` with a `mul` that returns this.
fn mul(body: &str) -> Turn {
    put("calc.js", &format!("{CALC}exports.mul = (a, b) => {body};\n"))
}

fn task(id: &str, after: &[&str]) -> Value {
    let files = [json!({"path": "calc.js", "change": "Add mul"})];
    json!({
        "id": id,
        "title": format!("Task {id}"),
        "files": files,
        "after": after,
        "verify": "node --test",
    })
}

fn plan() -> Vec<Turn> {
    vec![answer(json!({"goal": "calc multiplies", "tasks": [task("1", &[])]}))]
}

fn changed(paths: &[&str]) -> Turn {
    let files: Vec<_> = paths.iter().map(|path| json!({"path": path, "change": "mul"})).collect();
    answer(json!({"summary": "Added mul.", "files": files}))
}

/// An implementer that adds `mul` and its test.
fn implement(body: &str) -> Vec<Turn> {
    vec![
        mul(body),
        put("test/calc.test.js", &format!("{TESTS}{MUL_TEST}")),
        changed(&["calc.js", "test/calc.test.js"]),
    ]
}

fn fixed() -> Turn {
    answer(json!({
        "failure": "multiplies",
        "causes": ["operator"],
        "fix": "Changed the operator",
        "why": "It was wrong",
    }))
}

fn fixes(bodies: &[&str]) -> Vec<Turn> {
    bodies.iter().flat_map(|body| [mul(body), fixed()]).collect()
}

fn pass() -> Vec<Turn> {
    vec![answer(json!({"verdict": "PASS", "reasoning": "It is right.", "findings": []}))]
}

fn fail(line: u32, wrong: &str) -> Turn {
    let finding = json!({
        "severity": "MAJOR",
        "file": "calc.js",
        "line": line,
        "problem": "No rounding",
        "fix": "Round",
    });
    answer(
        json!({"verdict": "FAIL", "wrong": wrong, "reasoning": "Not yet.", "findings": [finding]}),
    )
}

fn diagnosis(wrong: &str) -> Vec<Turn> {
    vec![answer(json!({"wrong": wrong, "reasoning": "Three fours are twelve."}))]
}
