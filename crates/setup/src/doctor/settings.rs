//! Whether the client will load our hooks from the settings files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::claude::files::{self, Scope};
use clients::claude::mistakes;
use clients::claude::wiring::{Switch, Wired, lacking, ours};
use serde_json::Value;

use super::finding::Findings;
use crate::embedded::Embedded;
use crate::{plan, wiring};

const ID: &str = "settings";

/// A settings file that has hooks of ours.
pub struct WiredFile {
    pub scope: Scope,
    pub path: PathBuf,
    pub settings: Value,
}

pub fn examine(
    embedded: &Embedded,
    root: &Path,
    findings: &mut Findings,
) -> Result<Vec<WiredFile>> {
    let mut wired = Vec::new();
    let mut switched_off = None;
    for (scope, path) in files::loaded_in(root) {
        let name = name(&path, root);
        let Some(settings) = load(&path, &name, findings) else {
            continue;
        };
        match Switch::in_settings(&settings) {
            Switch::Off { key } => switched_off = Some((key, name.clone())),
            Switch::On => switched_off = None,
            Switch::Unset => {}
        }
        if !ours(&settings).is_empty() {
            compare(&settings, &wiring::wanted(embedded, scope)?, scope, &name, findings);
            wired.push(WiredFile { scope, path, settings });
        }
    }
    if let Some((key, name)) = switched_off {
        findings.fault(ID, format!("`{key}` in {name} switches our hooks off"), "remove that key");
    }
    organisation(findings);
    if wired.is_empty() {
        findings.fault(ID, "no settings file wires the hooks", "run `tenter init`");
    } else {
        subfolders(root, &wired, findings);
        twins(root, &wired, findings);
    }
    Ok(wired)
}

fn name(file: &Path, root: &Path) -> String {
    file.strip_prefix(root).unwrap_or(file).display().to_string()
}

fn organisation(findings: &mut Findings) {
    // Its files are merged key by key, and a later one wins.
    let mut merged = serde_json::Map::new();
    let mut sources = Vec::new();
    for file in files::managed_settings() {
        if let Some(Value::Object(settings)) = load(&file, &file.to_string_lossy(), findings) {
            sources.extend(settings.keys().map(|key| (key.clone(), file.clone())));
            merged.extend(settings);
        }
    }
    if let Switch::Off { key } = Switch::in_managed_settings(&merged.into())
        && let Some((_, file)) = sources.iter().rfind(|(set, _)| set == key)
    {
        findings.fault(
            ID,
            format!("`{key}` in {} switches our hooks off", file.display()),
            "ask whoever manages this machine to allow them",
        );
    }
}

fn subfolders(root: &Path, wired: &[WiredFile], findings: &mut Findings) {
    let of_repository = files::repository_settings(root);
    let loads_anywhere =
        |file: &WiredFile| file.scope == Scope::User || Some(&file.path) == of_repository.as_ref();
    if wired.iter().any(loads_anywhere) {
        return;
    }
    let fix = match of_repository {
        Some(file) if !plan::is_tracked(&file) => {
            "run `tenter init --local`, which changes no tracked file".to_owned()
        }
        _ => format!("start it in {}, or run `tenter init --user`", root.display()),
    };
    findings.warning(
        "subfolders",
        "the hooks do not load when Claude Code starts in a subfolder",
        fix,
    );
}

/// The local copy of a committed hook falls behind when a teammate commits a change.
fn twins(root: &Path, wired: &[WiredFile], findings: &mut Findings) {
    let Some(shared) = wired.iter().find(|file| file.scope == Scope::Project) else { return };
    let committed = ours(&shared.settings);
    let differs = |local: &Wired| {
        let twin = committed.iter().find(|hook| hook.is_same_hook(local));
        local.wired_by().is_empty()
            && twin.is_some_and(|twin| {
                twin.command() != local.command() || twin.timeout() > local.timeout()
            })
    };
    for local in wired.iter().filter(|file| file.scope == Scope::Local) {
        if ours(&local.settings).iter().any(differs) {
            findings.warning(
                ID,
                format!(
                    "{} and {} differ, so a hook starts twice or has less time than you gave it",
                    name(&shared.path, root),
                    name(&local.path, root)
                ),
                "run `tenter init`",
            );
        }
    }
}

/// Reads a settings file, and reports the mistakes in it.
fn load(file: &Path, name: &str, findings: &mut Findings) -> Option<Value> {
    let read =
        plan::read(file).and_then(|text| Ok(wiring::parse(file, &text.unwrap_or_default())?));
    let settings = match read {
        Ok(settings) => settings,
        Err(error) => {
            let fix = "correct it; Claude Code ignores the whole file";
            findings.fault(ID, format!("{error:#}"), fix);
            return None;
        }
    };
    for mistake in mistakes::of(&settings) {
        let lost = if mistake.stops_ours { "all the hooks" } else { "a hook" };
        findings.fault(ID, format!("Claude Code silently drops {lost} in {name}"), mistake.fix);
    }
    Some(settings)
}

fn compare(settings: &Value, wanted: &Value, scope: Scope, name: &str, findings: &mut Findings) {
    let lacking: Vec<_> = lacking(settings, wanted)
        .iter()
        .filter_map(|hook| Some(format!("{} on {}", hook.binary()?, hook.event)))
        .collect();
    if lacking.is_empty() {
        findings.good(ID, format!("{name} wires every hook"));
    } else {
        findings.fault(
            ID,
            format!("{name} lacks or has weakened {}", text::listing(&lacking, 4)),
            format!("run `{}`", wiring::command_line("init", scope)),
        );
    }
}
