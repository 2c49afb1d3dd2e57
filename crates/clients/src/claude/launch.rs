//! Turns a wiring that names each hook's binary into one with the commands that start them. The
//! other clients take Claude Code's form of it.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::plugin;
use super::wiring::{BINARIES, MARK, WIRED};
use crate::client::Client;

/// A client started from an editor often lacks Cargo's folder on its PATH.
const WITH_CARGO: &str = "PATH=$PATH:~/.cargo/bin";

/// A wiring that looks for the binaries on PATH. While one is missing, each session starts with
/// `notice`.
pub fn from_path(client: Client, template: &str, notice: &str) -> Result<Value> {
    let mut settings = with_starts(template, |name| {
        let call = shell_call(name, &arguments(client, None));
        // The model is shown this with each block, so it is short. Where a binary is missing the
        // work goes on, but `exec` passes on the crash of one that is there.
        json!({"command": format!("{WITH_CARGO}; ! hash {name} 2>&- || exec {call} {MARK}")})
    })?;
    let layout = client.layout();
    let reply = text::quote(&(layout.say_on_start)(notice).to_string()).to_string();
    let mut tell = format!("echo {reply}");
    if client == Client::Claude {
        // The plugin brings binaries of its own, which are on no hook's PATH.
        tell = format!("{} || {tell}", plugin::IS_ON_FOR_USER);
    }
    let names = BINARIES.join(" ");
    let command = format!(
        "{WITH_CARGO}; for hook in {names}; do \
         hash $hook 2>&- || {{ {tell}; break; }}; done {MARK}"
    );
    let mut group = json!({});
    if !layout.on_start.is_empty() {
        group["matcher"] = json!(layout.on_start);
    }
    group["hooks"] = json!([{"type": "command", "command": command, "timeout": 10}]);
    let groups = settings["hooks"]["SessionStart"].as_array_mut();
    groups.context("SessionStart is not wired")?.push(group);
    Ok(settings)
}

/// A wiring that runs the binaries in `folder`, with no shell if the client can. `wired_by` lets a
/// hook know its twin from another file.
pub fn from_folder(client: Client, template: &str, folder: &Path, wired_by: &str) -> Result<Value> {
    let arguments = arguments(client, Some(wired_by));
    with_starts(template, |name| {
        let program = folder.join(name).to_string_lossy().into_owned();
        let quoted = text::quote(&program);
        let by_shell =
            format!("! test -e {quoted} || exec {} {MARK}", shell_call(&program, &arguments));
        let Some(key) = client.layout().exec_key else {
            return json!({"command": by_shell});
        };
        let mut start = json!({key: program, "args": arguments});
        // Copilot loads Claude Code's local settings too. It would hand `command` to a shell as it
        // is and drop `args`, so it gets a key of its own, which Claude Code ignores.
        if client == Client::Claude && wired_by == "local" {
            start["bash"] = json!(by_shell);
        }
        start
    })
}

fn arguments(client: Client, wired_by: Option<&str>) -> Vec<String> {
    let mut words = Vec::new();
    if let Some(wired_by) = wired_by {
        words.extend([WIRED.to_owned(), wired_by.to_owned()]);
    }
    if client != Client::default() {
        words.extend(["--client".to_owned(), client.to_string()]);
    }
    words
}

fn shell_call(program: &str, arguments: &[String]) -> String {
    let words = [program].into_iter().chain(arguments.iter().map(String::as_str));
    words.map(|word| text::quote(word).to_string()).collect::<Vec<_>>().join(" ")
}

/// Puts the keys that `start_of` gives for a binary in the place of each hook's `command`.
fn with_starts(template: &str, start_of: impl Fn(&str) -> Value) -> Result<Value> {
    let mut settings: Value = serde_json::from_str(template)?;
    let events = settings["hooks"].as_object_mut().context("no hooks are wired")?;
    for group in events.values_mut().filter_map(Value::as_array_mut).flatten() {
        let hooks = group["hooks"].as_array_mut().context("a group has no hooks")?;
        for hook in hooks.iter_mut().filter_map(Value::as_object_mut) {
            let mut entry = Map::new();
            for (key, value) in std::mem::take(hook) {
                match value.as_str().and_then(|command| command.split(' ').next()) {
                    Some(name) if key == "command" => {
                        entry.extend(start_of(name).as_object().cloned().unwrap_or_default());
                    }
                    _ => drop(entry.insert(key, value)),
                }
            }
            *hook = entry;
        }
    }
    Ok(settings)
}
