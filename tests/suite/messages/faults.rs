//! What the hooks say when they cannot do their work, or are told not to.

use insta::assert_snapshot;
use serde_json::json;

use super::transcript::Transcript;
use crate::support::{Answers, Sandbox, run};

#[test]
fn input_that_is_no_event() {
    let mut session = Transcript::new(Sandbox::empty());
    session.shell("echo nonsense | guard-bash");
    session.shell("echo nonsense | dod-check");
    session.shell("dd if=/dev/zero bs=65536 count=1025 2>/dev/null | guard-files");
    assert_snapshot!(session);
}

#[test]
fn hooks_that_are_not_installed() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    let settings = session.json(".claude/settings.json");
    let groups = settings["hooks"]["SessionStart"].as_array().unwrap();
    let hooks = groups.iter().flat_map(|group| group["hooks"].as_array().unwrap());
    let answers = hooks.map(|hook| {
        let mut shell = session.command("/bin/sh");
        shell.args(["-c", hook["command"].as_str().unwrap()]).env("PATH", "/nowhere");
        run(&mut shell, "")
    });
    let answers = Answers(answers.collect());
    session.answered("SessionStart, with nothing on PATH", &answers);
    assert_snapshot!(session);
}

#[test]
fn a_pause() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.types("tenter pause");
    session.proposes("reboot");
    session.types_each(&["tenter status", "tenter statusline", "tenter pause 0"]);
    assert_snapshot!(session);
}

#[test]
fn damaged_state() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.given("A record is corrupt.", "echo nonsense > .agent-workspace/gate.json");
    session.person_says("Hello.");
    session.given("The log is corrupt.", "echo nonsense > .agent-workspace/events.jsonl");
    session.types("tenter log");

    session.write(".agent-workspace/gate.json", r#"{"version": 9}"#);
    session.remark("A record has a newer format.");
    session.person_says("Hello again.");
    session.types("tenter status");

    let link = "cd .agent-workspace && rm gate.json && ln -s elsewhere gate.json";
    session.given("A record is a symlink.", link);
    session.types("tenter status");

    session.given("The folder is a file.", "rm -r .agent-workspace && touch .agent-workspace");
    session.proposes("npm publish");
    assert_snapshot!(session);
}

#[test]
fn no_place_for_state() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    let folder = "~/.local/state/tenterhooks";
    session.given("The user's state folder is a file.", &format!("rm -r {folder}; touch {folder}"));
    let file = session.path(".claude/settings.json");
    let change = json!({"source": "project_settings", "file_path": file});
    session.event("ConfigChange", "ConfigChange", change);
    session.agent_writes("answer.txt", "41");
    session.agent_stops("Done.");
    session.shell("unset HOME; tenter pause");
    assert_snapshot!(session);
}

#[test]
fn no_place_for_copies() {
    let mut session = Transcript::new(Sandbox::with_answer("42"));
    session.sh("tenter check; echo draft > notes.txt; cd ~/.local/state/tenterhooks/trees/*/
        rm -rf copies; touch copies");
    session.remark("The folder of copies is a file.");
    session.person_says("Hello.");
    assert_snapshot!(session);
}
