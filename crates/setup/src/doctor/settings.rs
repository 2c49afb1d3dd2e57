//! Whether the client will load our hooks from the settings files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::claude::files::{MANAGED_SETTINGS, Scope};
use clients::claude::mistakes;
use clients::claude::wiring::{Switch, lacking, ours};
use serde_json::Value;

use super::finding::Findings;
use crate::embedded::Embedded;
use crate::{plan, wiring};

const ID: &str = "settings";

/// Returns the settings that have hooks of ours.
pub fn examine(
    embedded: &Embedded,
    root: &Path,
    findings: &mut Findings,
) -> Result<Vec<(Scope, Value)>> {
    let mut wired = Vec::new();
    let mut switched_off = None;
    for (scope, file) in files_by_precedence(root) {
        let name = file.strip_prefix(root).unwrap_or(&file).display().to_string();
        let Some(settings) = load(&file, &name, findings) else {
            continue;
        };
        let switch = match scope {
            Some(_) => Switch::in_settings(&settings),
            None => Switch::in_managed_settings(&settings),
        };
        match switch {
            Switch::Off { key } => {
                switched_off = Some(format!("`{key}` in {name} switches our hooks off"));
            }
            Switch::On => switched_off = None,
            Switch::Unset => {}
        }
        if let Some(scope) = scope
            && !ours(&settings).is_empty()
        {
            compare(&settings, &wiring::wanted(embedded, scope)?, scope, &name, findings);
            wired.push((scope, settings));
        }
    }
    if let Some(message) = switched_off {
        findings.fault(ID, message, "remove that key");
    }
    if wired.is_empty() {
        findings.fault(ID, "no settings file wires the hooks", "run `tenter init`");
    } else if wired.iter().all(|(scope, _)| *scope != Scope::User) {
        findings.warning(
            "subfolders",
            "a project's hooks do not load when Claude Code starts in a subfolder",
            format!("start it in {}, or run `tenter init --user`", root.display()),
        );
    }
    Ok(wired)
}

/// The weakest comes first. An organisation's settings have no scope that we could wire.
fn files_by_precedence(root: &Path) -> Vec<(Option<Scope>, PathBuf)> {
    let mut files = Vec::new();
    for scope in Scope::ALL {
        // In the home folder, the project's settings are the user's.
        if let Some(file) = scope.file(root)
            && files.iter().all(|(_, seen)| *seen != file)
        {
            files.push((Some(scope), file));
        }
    }
    files.extend(MANAGED_SETTINGS.map(|file| (None, file.into())));
    files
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
