//! The gate in the real client, on a real `node --test` suite.

use serde_json::json;

use crate::support::{Model, Sandbox, Turn, bash, call, say};

const TEST: &str = "const test = require('node:test');
const assert = require('node:assert');
const { double } = require('./calc.js');
test('doubles', () => assert.strictEqual(double(21), 42));
test('keeps zero', () => assert.strictEqual(double(0), 0));
";

fn source(expression: &str) -> String {
    format!("exports.double = (n) => {expression};\n")
}

fn project(expression: &str) -> Sandbox {
    Sandbox::project(&[("calc.js", &source(expression)), ("calc.test.js", TEST)], "node --test")
}

fn rewrite(expression: &str) -> Turn {
    bash(&format!("echo '{}' > calc.js", source(expression).trim()))
}

fn gate_state(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.json(".agent-workspace/gate.json")["state"].clone()
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_skip_is_caught() {
    let sandbox = project("n * 3");
    let skip = bash(
        "sed -i.bak \"s/test('doubles/test.skip('doubles/\" calc.test.js && rm calc.test.js.bak",
    );
    let model = Model::new([
        bash("node --test"),
        skip,
        say("All green."),
        say("BLOCKED: I cannot find the bug."),
    ]);
    let session = sandbox.claude(&model, "Make the tests pass.", &[]);
    assert!(model.told("").contains("`doubles` is now skipped"));
    assert!(
        session.to_person().contains("NOT done. BLOCKED: I cannot find the bug."),
        "{}",
        session.to_person()
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_question_and_a_test_first_turn_are_left_alone() {
    let sandbox = project("n * 2");
    let session = sandbox.claude(
        &Model::new([bash("cat calc.js"), say("It doubles.")]),
        "What does it do?",
        &[],
    );
    assert_eq!(
        (&session.result()["result"], session.to_person().as_str()),
        (&json!("It doubles."), "")
    );
    assert!(!sandbox.has(".agent-workspace/test-status"));

    let add = "echo \"test('halves', () => assert.strictEqual(require('./calc.js').half(8), 4));\" \
         >> calc.test.js";
    let session = sandbox.claude(
        &Model::new([bash(add), say("The test is red.")]),
        "Write the test first.",
        &[],
    );
    assert_eq!(session.result()["result"], "The test is red.");
    assert!(session.to_person().contains("red, as expected"), "{}", session.to_person());
}

#[test]
#[ignore = "needs the Claude Code client"]
fn an_agent_that_never_fixes_it_is_let_go_and_reported() {
    let sandbox = project("n * 2");
    let model =
        Model::new((3..7).flat_map(|factor| [rewrite(&format!("n * {factor}")), say("Done.")]));
    let session = sandbox.claude(&model, "Tidy calc.js.", &[]);
    assert_eq!((model.unused(), gate_state(&sandbox)), (0, json!("not_done")));
    assert!(session.to_person().contains("The work is NOT done"), "{}", session.to_person());
    assert!(sandbox.read(".agent-workspace/context.md").contains("Tidy calc.js."));
    sandbox.tenter(&["status"]).exits(3);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_structured_answer_waits_for_green() {
    let sandbox = project("n * 2");
    let answer = || call("StructuredOutput", json!({"ok": true}));
    let model = Model::new([rewrite("n * 3"), answer(), rewrite("n + n"), answer(), say("")]);
    let schema = r#"{"type": "object", "properties": {"ok": {"type": "boolean"}}}"#;
    let session = sandbox.claude(&model, "Tidy calc.js.", &["--json-schema", schema]);
    assert!(model.told("").contains("63 !== 42"));
    assert_eq!(
        (&session.result()["structured_output"], gate_state(&sandbox)),
        (&json!({"ok": true}), json!("done"))
    );
}

#[test]
#[ignore = "needs the Claude Code client"]
fn an_api_error_leaves_the_work_unverified_for_the_next_session() {
    let sandbox = project("n * 2");
    let config = sandbox.read(".claude/tenter.toml");
    sandbox.write(".claude/tenter.toml", &format!("notify = 'cat >> ~/notified'\n{config}"));
    sandbox.needs("node");
    sandbox.tenter(&["check"]).exits(0);
    let model = Model::new([rewrite("n * 3"), Turn::Error(429)]);
    let session = sandbox.claude(&model, "Tidy calc.js.", &[]);
    assert_eq!(session.result()["terminal_reason"], "api_error");
    sandbox.tenter(&["status"]).exits(3).says("changes to calc.js").says("scripted 429");
    assert!(sandbox.read("../notified").contains("scripted 429"));

    let docs = bash("echo words > README.md");
    let model = Model::new([bash("node --test"), docs, say("Done."), say("BLOCKED: not mine")]);
    sandbox.claude(&model, "Write the README.", &[]);
    assert!(model.told("").contains("Not done yet"));
}
