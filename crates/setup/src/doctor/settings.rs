//! Whether the client will load our hooks from the settings files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clients::Client;
use clients::claude::files;
use clients::claude::wiring::{Wired, lacking, ours, switch_of_organisation};
use clients::layout::{Base, Holds, Off, Scope};
use serde_json::Value;

use super::finding::Findings;
use crate::embedded::Embedded;
use crate::{advice, plan, wiring};

const ID: &str = "settings";

/// A settings file that has hooks of ours.
pub struct WiredFile {
    pub client: Client,
    pub scope: Scope,
    pub path: PathBuf,
    pub settings: Value,
    /// Whether `settings` are those of the plugin, which the file only switches on.
    pub is_plugin: bool,
}

pub fn examine(
    embedded: &Embedded,
    clients: &[Client],
    mut by_plugin: Option<WiredFile>,
    root: &Path,
    findings: &mut Findings,
) -> Result<Vec<WiredFile>> {
    let mut all = Vec::new();
    for &client in clients {
        let mut wired = of_client(embedded, client, root, findings)?;
        wired.extend(by_plugin.take_if(|plugin| plugin.client == client));
        switches(client, root, findings);
        if client == Client::Claude {
            organisation(wired.iter().any(|file| file.is_plugin), findings);
        }
        subfolders(root, &wired, findings);
        twins(root, &wired, findings);
        all.extend(wired);
    }
    Ok(all)
}

fn of_client(
    embedded: &Embedded,
    client: Client,
    root: &Path,
    findings: &mut Findings,
) -> Result<Vec<WiredFile>> {
    let mut wired = Vec::new();
    for (scope, path) in client.layout().wiring_files(root) {
        let name = name(&path, root);
        let settings = load(client, &path, &name, findings).unwrap_or_default();
        if ours(&settings).is_empty() {
            continue;
        }
        let file = WiredFile { client, scope, path, settings, is_plugin: false };
        compare(&file, &wiring::wanted(embedded, client, scope)?, &name, findings);
        approval(&file, root, &name, findings);
        wired.push(file);
    }
    Ok(wired)
}

/// The last file that sets a switch decides.
fn switches(client: Client, root: &Path, findings: &mut Findings) {
    let layout = client.layout();
    let files = layout.loaded_in(root);
    let loaded: Vec<_> =
        files.iter().map(|(file, path)| (file, path, file.format().load(path))).collect();
    for switch in layout.switches {
        let Off::AllAt(off) = switch.off else { continue };
        let last = loaded.iter().rev().find_map(|(file, path, settings)| {
            Some((file, path, switch.values_in(settings).first()?.1.as_bool()?))
        });
        if let Some((file, path, _)) = last.filter(|(_, _, value)| *value == off) {
            let whose = if file.holds == Holds::Wiring {
                String::new()
            } else {
                format!(" in {}", client.name())
            };
            let message =
                format!("`{}` in {} switches our hooks off{whose}", switch.key, name(path, root));
            findings.fault(ID, message, "remove that key");
        }
    }
}

/// A flag can stand in for the person's approval, so its lack is no fault.
fn approval(file: &WiredFile, root: &Path, name: &str, findings: &mut Findings) {
    let layout = file.client.layout();
    if let Some(step) = (layout.trust_step)(file.scope)
        && !layout.approves(file.scope, &file.path, &file.settings, root)
    {
        let client = file.client.name();
        findings.warning("approval", format!("{client} has not been told to trust {name}"), step);
    }
}

fn name(file: &Path, root: &Path) -> String {
    file.strip_prefix(root).unwrap_or(file).display().to_string()
}

fn organisation(has_plugin: bool, findings: &mut Findings) {
    // Its files are merged key by key, and a later one wins.
    let mut merged = serde_json::Map::new();
    let mut sources = Vec::new();
    for file in files::managed_settings() {
        if let Some(Value::Object(settings)) =
            load(Client::Claude, &file, &file.to_string_lossy(), findings)
        {
            sources.extend(settings.keys().map(|key| (key.clone(), file.clone())));
            merged.extend(settings);
        }
    }
    if let Some(key) = switch_of_organisation(&merged.into(), has_plugin)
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
    let Some(client) = wired.first().map(|file| file.client) else { return };
    let layout = client.layout();
    let of_repository = layout.repository_file(root);
    let loads_anywhere = |file: &WiredFile| {
        layout.wiring(file.scope).is_some_and(|place| place.base != Base::Start)
            || Some(&file.path) == of_repository.as_ref()
    };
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
        format!("the hooks do not load when {} starts in a subfolder", client.name()),
        fix,
    );
}

/// The local copy of a committed hook falls behind when a teammate commits a change.
fn twins(root: &Path, wired: &[WiredFile], findings: &mut Findings) {
    let Some(shared) = wired.iter().find(|file| file.scope == Scope::Project && !file.is_plugin)
    else {
        return;
    };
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
fn load(client: Client, file: &Path, name: &str, findings: &mut Findings) -> Option<Value> {
    let read = plan::read(file).map(Option::unwrap_or_default);
    let (settings, text) = match read.and_then(|text| Ok((wiring::parse(file, &text)?, text))) {
        Ok(read) => read,
        Err(error) => {
            let fix = format!("correct it; {} ignores the whole file", client.name());
            findings.fault(ID, format!("{error:#}"), fix);
            return None;
        }
    };
    for mistake in client.layout().mistakes_in(&text, &settings) {
        let lost = if mistake.stops_ours { "all the hooks" } else { "a hook" };
        findings.fault(
            ID,
            format!("{} silently drops {lost} in {name}", client.name()),
            mistake.fix,
        );
    }
    Some(settings)
}

fn compare(file: &WiredFile, wanted: &Value, name: &str, findings: &mut Findings) {
    let lacking: Vec<_> = lacking(&file.settings, wanted)
        .iter()
        .filter_map(|hook| Some(format!("{} on {}", hook.binary()?, hook.event)))
        .collect();
    if lacking.is_empty() {
        findings.good(ID, format!("{name} wires every hook"));
    } else {
        findings.fault(
            ID,
            format!("{name} lacks or has weakened {}", text::listing(&lacking, 4)),
            format!("run `{}`", advice::command_line("init", file.client, file.scope)),
        );
    }
}
