//! `hooks-config/settings.json`, with each binary's name turned into the command that starts it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clients::claude::wiring::{BINARIES, MARK};
use serde_json::{Value, json};

const WIRING: &str = include_str!("../../hooks-config/settings.json");
/// A client started from an editor often lacks Cargo's folder on its PATH.
const WITH_CARGO: &str = r#"PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin""#;
const UNGUARDED: &str = "Tenterhooks is not installed here, so nothing is guarded. To install it, run ./install.sh \
    or cargo install --locked --path . in a clone of Tenterhooks.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Committed, so it names no folder of this machine.
    Project,
    Local,
    User,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Local];

    pub fn file(self, project: &Path) -> Result<PathBuf> {
        match self {
            Self::Project => Ok(project.join(".claude/settings.json")),
            Self::Local => Ok(project.join(".claude/settings.local.json")),
            Self::User => clients::claude::wiring::user_settings().context("HOME is not set"),
        }
    }

    pub fn settings(self) -> Result<Value> {
        match self {
            Self::Project => settings(None),
            Self::Local => absolute("local"),
            Self::User => absolute("user"),
        }
    }

    /// The command that wires this scope.
    pub fn init(self) -> &'static str {
        match self {
            Self::Project => "tenter init",
            Self::Local => "tenter init --local",
            Self::User => "tenter init --user",
        }
    }
}

/// Settings that run the binaries beside this one. `wired_by` lets a hook know its twin from another file.
pub fn absolute(wired_by: &str) -> Result<Value> {
    settings(Some((&binaries_folder()?, wired_by)))
}

pub fn binaries_folder() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.parent().context("tenter is in no folder")?.to_owned())
}

fn settings(absolute: Option<(&Path, &str)>) -> Result<Value> {
    // Where a binary is missing the work goes on, but `exec` passes on the crash of one that is there.
    let (search, arguments) = absolute
        .map_or((format!("{WITH_CARGO}; "), String::new()), |(_, by)| {
            (String::new(), format!(" --wired {by}"))
        });
    let program = |name: &str| match absolute {
        Some((folder, _)) => text::quote(&folder.join(name).to_string_lossy()).into_owned(),
        None => name.to_owned(),
    };
    let mut settings: Value = serde_json::from_str(WIRING)?;
    let events =
        settings["hooks"].as_object_mut().into_iter().flat_map(|events| events.values_mut());
    for group in events.filter_map(Value::as_array_mut).flatten() {
        for hook in group["hooks"].as_array_mut().into_iter().flatten() {
            let program = program(hook["command"].as_str().unwrap_or_default());
            hook["command"] = json!(format!(
                "{search}command -v {program} >/dev/null || exit 0; exec {program}{arguments} {MARK}"
            ));
        }
    }
    if absolute.is_none() {
        let (names, notice) = (
            BINARIES.join(" "),
            agent::Answer::silent().tell_person(UNGUARDED).tell_agent(UNGUARDED),
        );
        let notice = clients::claude::reply_at_session_start(notice).stdout.replace('\n', "");
        let command = format!(
            "{search}for hook in {names}; do command -v $hook >/dev/null || {{ echo '{notice}'; break; }}; done {MARK}"
        );
        let group = json!({"matcher": "startup|resume", "hooks": [{"type": "command", "command": command, "timeout": 10}]});
        settings["hooks"]["SessionStart"]
            .as_array_mut()
            .context("SessionStart is not wired")?
            .push(group);
    }
    Ok(settings)
}
