//! Whether the hooks are alive here. A broken hook fails open, and the client says nothing.

mod finding;
mod fired;
mod machine;
mod plugin;
mod probes;
mod programs;
mod repository;
mod scratch;
mod settings;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use clients::Client;
use clients::claude::plugin::Plugin;
use clients::claude::wiring::ours;
use clients::layout::Scope;
use config::Trust;
use project::{Project, trust};
use state::Notices;

use self::finding::Findings;
pub use self::finding::{Finding, Level};
pub use self::machine::checked_config;
use crate::embedded::Embedded;
use crate::{locate, wiring};

pub fn examine(embedded: &Embedded, cwd: &Path, notices: &Notices) -> Result<Vec<Finding>> {
    let project = Project::find(cwd, notices);
    let root = project.as_ref().map_or_else(|| locate::root_around(cwd), |found| &found.root);
    let mut findings = Findings::default();
    let plugin = Plugin::of_session_in(root);
    let clients = clients_to_examine(root, plugin.as_ref());
    machine::path(&clients, plugin.as_ref(), cwd, &mut findings);
    machine::examine(&clients, cwd, project.as_ref(), notices, &mut findings);
    repository::examine(root, &mut findings);
    let by_plugin = match &plugin {
        Some(plugin) => plugin::examine(embedded, plugin, root, &mut findings)?,
        None => None,
    };
    // Beside the plugin the committed commands need find no binary, and then they do nothing.
    let is_committed_idle = by_plugin.is_some() && !wiring::is_on_path();
    let wired = settings::examine(embedded, &clients, by_plugin, root, &mut findings)?;
    if wired.is_empty() && !findings.has_fault(plugin::ID) {
        findings.fault("settings", "no settings file wires the hooks", "run `tenter init`");
    }
    fired::examine(project.as_ref(), cwd, &wired, &mut findings);
    let mut probed = Vec::new();
    for file in &wired {
        let hooks = ours(&file.settings);
        let commands: BTreeSet<_> = hooks.iter().map(|hook| (hook.event, hook.process())).collect();
        // A probe runs the commands that the settings name.
        let may_run = file.scope == Scope::User || trust::of(root) == Trust::Trusted;
        let is_idle = is_committed_idle && hooks.iter().all(|hook| hook.wired_by().is_empty());
        if may_run && !is_idle && !probed.contains(&commands) {
            probes::fire(file, &mut findings)?;
            probed.push(commands);
        }
    }
    Ok(findings.0)
}

/// Those with hooks of ours, even in a file that no longer parses. With none it is the default one.
fn clients_to_examine(root: &Path, plugin: Option<&Plugin>) -> Vec<Client> {
    let files = wiring::files(root).into_iter();
    let wired = files.filter(|file| wiring::mentions_us(&file.path));
    let by_plugin = plugin.filter(|plugin| plugin.is_on).map(|_| Client::Claude);
    let mut clients: Vec<_> = by_plugin.into_iter().chain(wired.map(|file| file.client)).collect();
    clients.dedup();
    if clients.is_empty() { vec![Client::default()] } else { clients }
}
