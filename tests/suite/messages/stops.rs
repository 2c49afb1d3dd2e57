//! Each way in which a run stops.

use insta::assert_snapshot;
use serde_json::json;

use super::agents::{DONE, IS_BLOCKED, diagnoses, repairs};
use super::transcript::Transcript;
use crate::support::Sandbox;

const ONE_AGENT: &str = "step = [{ name = 'do', agent = 'fixer' }]";
const HEALS: &str = "step = [{ name = 'do', check = 'all', heal = true }]";

fn project(job: &str) -> Transcript {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.job(job);
    session
}

#[test]
fn by_a_step() {
    let mut session = Transcript::new(Sandbox::with_answer("41"));
    session.types("tenter costs");
    for step in [
        "command = 'echo No.; exit 1'",
        "command = 'echo No.; exit 1', on_fail = 'fail'",
        "command = 'echo sh: pytest: not found; exit 127'",
        "command = 'exec sleep 60', timeout = 0.1",
        // Its parent is the run, so this is Ctrl-C.
        "command = 'kill -INT $PPID; sleep 60'",
        "expect = [{ that = 'false', otherwise = 'It is not so.' }]",
    ] {
        session.job(&format!("step = [{{ name = 'do', {step} }}]"));
        session.types("tenter run job");
    }
    session.types_each(&["tenter run job --resume", "tenter costs"]);
    assert_snapshot!(session);
}

#[test]
fn by_healing() {
    let mut session = project(HEALS);
    let code = diagnoses("code");
    let long = "the answer to life and the universe and all of the rest is";
    for (flags, agents) in [
        ("--rounds 0", vec![]),
        ("", vec![repairs("nine"), code.clone(), repairs("nine"), repairs("nine")]),
        ("--model haiku", vec![repairs(&format!("{long} A")), code, repairs(&format!("{long} B"))]),
        ("", vec![repairs("ten"), diagnoses("request")]),
        ("--retries 1", vec![repairs("six")]),
    ] {
        session.agents(&agents.iter().map(String::as_str).collect::<Vec<_>>());
        session.types(&format!("tenter run job {flags}"));
    }
    session.shows(".agent-workspace/context.md");
    assert_snapshot!(session);
}

#[test]
fn by_the_agent_or_the_client() {
    let mut session = project(ONE_AGENT);
    let refused = r#"emit system '"subtype": "api_retry", "error": "authentication_failed"'"#;
    let halt =
        r#"emit system '"subtype": "hook_response", "stdout": "{\"stopReason\": \"Loop.\"}"'"#;
    for agent in [
        IS_BLOCKED,
        "ends max_turns",
        "ends budget_exhausted",
        &format!("{halt}; ends hook_stopped"),
        refused,
        r#"ends api_error '"api_error_status": 400, "result": "Too long."'"#,
        "echo Segmentation fault; exit 139",
        &format!(r#"emit system '"subtype": "init", "cwd": "/elsewhere"'; {DONE}"#),
    ] {
        session.agents(&[agent]);
        session.types("tenter run job");
    }
    assert_snapshot!(session);
}

#[test]
fn by_a_permission() {
    let mut session = project(ONE_AGENT);
    let agent = [
        r#"calls Bash '{"command": "make deploy"}'; denied '"message": "Nobody to ask."'"#,
        r#"calls Bash '{"command": "git push"}'; denied '"message": "Permission to use Bash"'"#,
        r#"calls Read '{"file_path": ".env"}'"#,
        r#"denied '"decision_reason_type": "hook", "message": "Needs a yes."'"#,
        IS_BLOCKED,
    ];
    session.agents(&[&agent.join("\n")]);
    session.types("tenter run job");
    assert_snapshot!(session);
}

#[test]
fn by_time() {
    let mut session = project(ONE_AGENT);
    session.agents(&["sleep 60"]);
    session.types("tenter run job --time 0.000001");
    session.job("step = [{ name = 'do', agent = 'fixer', timeout = 0.1 }]");
    session.types("tenter run job");
    assert_snapshot!(session);
}

#[test]
fn by_a_rate_limit() {
    let mut session = project(ONE_AGENT);
    session.agents(&[r#"ends api_error '"api_error_status": 429'"#, IS_BLOCKED]);
    session.types("tenter run job");

    session.remark("Suppose that it was killed after many more refusals, with a long wait due.");
    let file = session.sh("echo .agent-workspace/runs/*/task.json");
    let mut record = session.json(file.trim());
    record["status"] = json!("running");
    record["todo"][0]["waits"] = json!(16);
    session.write(file.trim(), &record.to_string());
    session.types("tenter run job --resume --time 4m");
    assert_snapshot!(session);
}

#[test]
fn by_a_change_that_may_be_the_persons() {
    let mut session = project("step = [{ name = 'do', agent = 'tester', writes = ['tests/a*'] }]");
    session.agents(&[&format!("runs 'echo 43 > answer.txt'; echo mine >> answer.txt; {DONE}")]);
    session.types("tenter run job");
    session.shows(".agent-workspace/context.md");
    assert_snapshot!(session);
}

#[test]
fn not_by_a_change_that_is_probably_the_steps() {
    let mut session = project("step = [{ name = 'do', agent = 'tester', writes = ['tests/a*'] }]");
    session.agents(&[&format!("runs 'echo 43 > answer.txt'; {DONE}"), DONE]);
    session.types("tenter run job");
    assert_snapshot!(session);
}

#[test]
fn by_copies_that_are_lost() {
    let lose = "rm -r ~/.local/state/tenterhooks/trees";
    let mut session = project(&format!("step = [{{ name = 'do', command = '{lose}' }}]"));
    session.types("tenter run job");
    assert_snapshot!(session);
}

#[test]
fn by_a_file_that_is_too_large_to_put_back() {
    let step = "{ name = 'do', command = 'echo more >> video.mov; exit 1', generates = ['*.mov']";
    let mut session = project(&format!("step = [{step}, on_fail = 'undo' }}]"));
    session.given("The file is huge.", "dd if=/dev/null of=video.mov bs=1024 seek=110000");
    session.types("tenter run job");
    assert_snapshot!(session);
}
