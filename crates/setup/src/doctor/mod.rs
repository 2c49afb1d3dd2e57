//! Whether the hooks are alive here. A broken hook fails open, and the client says nothing.

mod finding;
mod fired;
mod machine;
mod probes;
mod programs;
mod repository;
mod scratch;
mod settings;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use clients::Client;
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
    let clients = clients_to_examine(root);
    machine::examine(&clients, cwd, project.as_ref(), notices, &mut findings);
    repository::examine(root, &mut findings);
    let wired = settings::examine(embedded, &clients, root, &mut findings)?;
    fired::examine(project.as_ref(), cwd, &wired, &mut findings);
    let mut probed = Vec::new();
    for file in &wired {
        let hooks = ours(&file.settings);
        let commands: BTreeSet<_> = hooks.iter().map(|hook| (hook.event, hook.process())).collect();
        // A probe runs the commands that the settings name.
        let may_run = file.scope == Scope::User || trust::of(root) == Trust::Trusted;
        if may_run && !probed.contains(&commands) {
            probes::fire(file, &mut findings)?;
            probed.push(commands);
        }
    }
    Ok(findings.0)
}

/// Those with hooks of ours, even in a file that no longer parses. With none it is the default one.
fn clients_to_examine(root: &Path) -> Vec<Client> {
    let files = wiring::files(root).into_iter();
    let wired = files.filter(|file| wiring::mentions_us(&file.path));
    let mut clients: Vec<_> = wired.map(|file| file.client).collect();
    clients.dedup();
    if clients.is_empty() { vec![Client::default()] } else { clients }
}
