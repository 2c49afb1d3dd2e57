//! Turns settings that name each hook's binary into settings with the command that starts it.

use std::path::Path;

use agent::Answer;
use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::answer;
use super::payload::EventName;
use super::wiring::{BINARIES, MARK};

/// A client started from an editor often lacks Cargo's folder on its PATH.
const WITH_CARGO: &str = r#"PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin""#;

/// Settings that look for the binaries on PATH. While one is missing, each session starts with
/// `notice`.
pub fn from_path(template: &str, notice: &str) -> Result<Value> {
    let mut settings =
        with_commands(template, |name| format!("{WITH_CARGO}; {}", start(name, "")))?;
    let answer = Answer::silent().tell_person(notice).tell_agent(notice);
    let reply = answer::reply(answer, EventName::SessionStart).stdout.replace('\n', "");
    let names = BINARIES.join(" ");
    let command = format!(
        "{WITH_CARGO}; for hook in {names}; do \
         command -v $hook >/dev/null || {{ echo '{reply}'; break; }}; done {MARK}"
    );
    let hook = json!({"type": "command", "command": command, "timeout": 10});
    let groups = settings["hooks"]["SessionStart"].as_array_mut();
    let groups = groups.context("SessionStart is not wired")?;
    groups.push(json!({"matcher": "startup|resume", "hooks": [hook]}));
    Ok(settings)
}

/// Settings that run the binaries in `folder`. `wired_by` lets a hook know its twin from another
/// file.
pub fn from_folder(template: &str, folder: &Path, wired_by: &str) -> Result<Value> {
    with_commands(template, |name| {
        let program = folder.join(name);
        start(&text::quote(&program.to_string_lossy()), &format!(" --wired {wired_by}"))
    })
}

/// Where a binary is missing the work goes on, but `exec` passes on the crash of one that is there.
fn start(program: &str, arguments: &str) -> String {
    format!("command -v {program} >/dev/null || exit 0; exec {program}{arguments} {MARK}")
}

fn with_commands(template: &str, command_for: impl Fn(&str) -> String) -> Result<Value> {
    let mut settings: Value = serde_json::from_str(template)?;
    let events = settings["hooks"].as_object_mut().context("no hooks are wired")?;
    for group in events.values_mut().filter_map(Value::as_array_mut).flatten() {
        for hook in group["hooks"].as_array_mut().into_iter().flatten() {
            hook["command"] = command_for(hook["command"].as_str().unwrap_or_default()).into();
        }
    }
    Ok(settings)
}
