//! Whether the client will load our hooks from the settings files.

use std::path::Path;

use anyhow::Result;
use clients::claude::wiring;
use serde_json::Value;

use super::Findings;
use crate::setup::{self, mistakes, settings};
use crate::wiring::Scope;

/// An organisation's settings, on Linux and on macOS, which win over all others.
const MANAGED: [&str; 2] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
];

/// Returns the settings that have hooks of ours.
pub fn examine(root: &Path, findings: &mut Findings) -> Result<Vec<(Scope, Value)>> {
    let (mut wired, mut disabled_by, mut seen) = (Vec::new(), None, Vec::new());
    let files =
        Scope::ALL.into_iter().filter_map(|scope| Some((Some(scope), scope.file(root).ok()?)));
    for (scope, file) in files.chain(MANAGED.map(|file| (None, file.into()))) {
        let name = file.strip_prefix(root).unwrap_or(&file).display().to_string();
        if seen.contains(&file) {
            continue;
        }
        seen.push(file.clone());
        let value = match setup::read(&file)
            .and_then(|text| settings::parse(&file, &text.unwrap_or_default()))
        {
            Ok(value) => value,
            Err(error) => {
                findings.fault(
                    "settings",
                    format!("{error:#}"),
                    "correct it; Claude Code ignores the whole file",
                );
                continue;
            }
        };
        for mistake in mistakes::of(&value) {
            let lost = if mistake.stops_ours { "all the hooks" } else { "a hook" };
            findings.fault(
                "settings",
                format!("Claude Code silently drops {lost} in {name}"),
                mistake.fix,
            );
        }
        // The files come in rising order of precedence.
        let managed_only =
            (scope.is_none() && value["allowManagedHooksOnly"] == true).then_some(true);
        if let Some(disabled) = managed_only.or(value["disableAllHooks"].as_bool()) {
            let key =
                if managed_only.is_some() { "allowManagedHooksOnly" } else { "disableAllHooks" };
            disabled_by = disabled.then(|| (key, name.clone()));
        }
        if let Some(scope) = scope.filter(|_| !wiring::ours(&value).is_empty()) {
            completeness(scope, &name, &value, findings)?;
            wired.push((scope, value));
        }
    }
    if let Some((key, name)) = disabled_by {
        findings.fault(
            "settings",
            format!("`{key}` in {name} switches our hooks off"),
            "remove that key",
        );
    }
    if wired.is_empty() {
        findings.fault("settings", "no settings file wires the hooks", "run `tenter init`");
    } else if wired.iter().all(|(scope, _)| *scope != Scope::User) {
        let message = "a project's hooks do not load when Claude Code starts in a subfolder";
        findings.warning(
            "subfolders",
            message,
            format!("start it in {}, or run `tenter init --user`", root.display()),
        );
    }
    Ok(wired)
}

fn completeness(scope: Scope, name: &str, value: &Value, findings: &mut Findings) -> Result<()> {
    let (wanted, present) = (scope.settings()?, wiring::ours(value));
    let works_as = |found: &wiring::Wired, wanted: &wiring::Wired| {
        // An `async` hook cannot block, and an `if` lets commands by unseen.
        let holds = found.entry["async"] != true
            && found.entry.get("if").is_none()
            && found.entry.get("onFailure") == wanted.entry.get("onFailure");
        found.binary() == wanted.binary() && found.covers(wanted) && holds
    };
    let lacking = wiring::hooks(&wanted)
        .into_iter()
        .filter(|wanted| !present.iter().any(|found| works_as(found, wanted)));
    let lacking: Vec<_> =
        lacking.filter_map(|hook| Some(format!("{} on {}", hook.binary()?, hook.event))).collect();
    match lacking.is_empty() {
        true => findings.good("settings", format!("{name} wires every hook")),
        false => findings.fault(
            "settings",
            format!("{name} lacks or has weakened {}", text::listing(&lacking, 4)),
            format!("run `{}`", scope.init()),
        ),
    }
    Ok(())
}
