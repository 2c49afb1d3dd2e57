//! What a change to a Claude Code settings file does to our hooks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use protocol::Answer;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workspace::log::Entry;
use workspace::{Hook, mistakes, text, wiring};

const REMEMBERED: &str = "settings.json";
/// Variables that would hide our binaries or their state, or make them stand down.
const SWITCHES: &str = "HOME XDG_STATE_HOME TENTER_RUN CLAUDE_CODE_SIMPLE";

/// The settings files as this session last adopted them.
#[derive(Default, Serialize, Deserialize)]
struct Adopted {
    files: BTreeMap<PathBuf, Value>,
}

fn parse(text: &str) -> Option<Value> {
    wiring::parse(text).ok()
}

pub fn wires_us(text: &str) -> bool {
    parse(text).is_some_and(|settings| !wiring::ours(&settings).is_empty())
}

/// How replacing the text `before` with `after` would weaken our hooks, if it would.
pub fn weakening(before: &str, after: &str) -> Option<String> {
    weakens(&parse(before).unwrap_or_default(), parse(after))
}

fn weakens(before: &Value, after: Option<Value>) -> Option<String> {
    let ours = wiring::ours(before);
    let Some(after) = after else {
        return (!ours.is_empty())
            .then(|| "leave the settings as invalid JSON, which switches their hooks off".into());
    };
    if after["disableAllHooks"] == true && before["disableAllHooks"] != true {
        return Some("set `disableAllHooks`".into());
    }
    if let Some(name) = SWITCHES
        .split(' ')
        .find(|name| !after["env"][name].is_null() && after["env"][name] != before["env"][name])
    {
        return Some(format!("set `{name}` for the hooks"));
    }
    let kept = wiring::ours(&after);
    let without_timeout = |entry: &Value| {
        entry
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key != "timeout" && *key != "statusMessage")
            .map(|(key, value)| (key.clone(), value.to_string()))
            .collect::<BTreeMap<_, _>>()
    };
    let survives = |hook: &wiring::Wired| {
        kept.iter().any(|new| {
            let in_time = new.entry["timeout"]
                .as_f64()
                .is_none_or(|new| hook.entry["timeout"].as_f64().is_some_and(|old| new >= old));
            new.covers(hook) && in_time && without_timeout(new.entry) == without_timeout(hook.entry)
        })
    };
    if let Some(hook) = ours.iter().find(|hook| !survives(hook)) {
        return Some(format!(
            "remove or change the `{}` hook on {}",
            hook.binary().unwrap_or("Tenterhooks"),
            hook.event
        ));
    }
    let known: Vec<String> = mistakes::of(before)
        .into_iter()
        .map(|mistake| mistake.fix)
        .collect();
    let mistake = mistakes::of(&after)
        .into_iter()
        .find(|new| new.stops_ours && !ours.is_empty() && !known.contains(&new.fix))?;
    Some(format!(
        "make Claude Code drop the file's hooks ({})",
        mistake.fix
    ))
}

fn read(path: &Path) -> Option<Value> {
    let mut settings = parse(&text::read(path).ok()?.unwrap_or_default())?;
    // The other variables may hold secrets.
    settings
        .get_mut("env")
        .and_then(Value::as_object_mut)
        .into_iter()
        .for_each(|env| env.retain(|name, _| shell::listed(SWITCHES, name)));
    Some(settings)
}

/// Notes the wiring that the session runs with, once, so that a later change has something to be held against.
pub fn remember(hook: &Hook) -> Result<()> {
    let session = hook.session()?;
    if session.age(REMEMBERED).is_some() {
        return Ok(());
    }
    let folder = std::env::var_os("CLAUDE_PROJECT_DIR")
        .map_or_else(|| hook.event.cwd.clone(), PathBuf::from)
        .join(".claude");
    let paths = [
        folder.join("settings.json"),
        folder.join("settings.local.json"),
    ]
    .into_iter()
    .chain(wiring::user_settings());
    session.write_json(
        REMEMBERED,
        &Adopted {
            files: paths
                .filter_map(|path| Some((path.clone(), read(&path)?)))
                .collect(),
        },
    )
}

/// The client cannot say who changed the file, so the change stays on disk and only this session refuses it.
pub fn on_change(hook: &Hook) -> Result<Answer> {
    let path = &hook.event.file_path;
    if !crate::names::file_name(path).starts_with("settings") {
        return Ok(Answer::silent());
    }
    let (after, session) = (read(path), hook.session()?);
    let before = session
        .read_json::<Adopted>(REMEMBERED)?
        .and_then(|mut adopted| adopted.files.remove(path));
    let harm = match &before {
        Some(before) => weakens(before, after.clone()),
        None if hook.is_wired_by(&hook.event.source)
            && after
                .as_ref()
                .is_none_or(|after| wiring::ours(after).is_empty()) =>
        {
            Some("remove the hooks".into())
        }
        None => weakens(&Value::Null, after.clone()),
    };
    let Some(harm) = harm.filter(|_| !wiring::just_uninstalled(path)) else {
        session.update_json(REMEMBERED, |adopted: &mut Adopted| {
            adopted
                .files
                .extend(after.map(|after| (path.clone(), after)))
        })?;
        return Ok(Answer::silent());
    };
    let message = format!(
        "A change to {} would {harm}. This session keeps its hooks, but the next one will not: if you did not make the \
         change, undo it. `tenter uninstall` removes the hooks, and `tenter pause` lifts them for a while.",
        path.display()
    );
    Entry::new(hook.name, "block", &message)
        .with("rule", "disable-hooks")
        .record_for(hook);
    workspace::notices::add(message.clone());
    Ok(Answer::block(message))
}
