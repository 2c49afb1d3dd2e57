//! Whether the hooks are alive here. A broken hook fails open, and the client says nothing.

mod finding;
mod machine;
mod probes;
mod programs;
mod scratch;
mod settings;

use std::path::Path;

use anyhow::Result;
use clients::claude::files::Scope;
use config::Trust;
use project::{Project, trust};
use state::Notices;

use self::finding::Findings;
pub use self::finding::{Finding, Level};
pub use self::machine::checked_config;
use crate::embedded::Embedded;
use crate::locate;

pub fn examine(embedded: &Embedded, cwd: &Path, notices: &Notices) -> Result<Vec<Finding>> {
    let project = Project::find(cwd, notices);
    let root = project.as_ref().map_or_else(|| locate::root_around(cwd), |found| &found.root);
    let mut findings = Findings::default();
    machine::examine(cwd, project.as_ref(), notices, &mut findings);
    for (scope, settings) in settings::examine(embedded, root, &mut findings)? {
        // A probe runs the commands that the settings name.
        if scope == Scope::User || trust::of(root) == Trust::Trusted {
            probes::fire(scope, &settings, &mut findings)?;
        }
    }
    Ok(findings.0)
}
