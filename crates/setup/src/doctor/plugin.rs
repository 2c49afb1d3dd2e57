//! Whether Claude Code will load our plugin, if a settings file names it.

use std::path::Path;

use anyhow::Result;
use clients::Client;
use clients::claude::plugin::{Plugin, wiring_in};
use clients::claude::wiring::{lacking, ours};

use super::finding::Findings;
use super::settings::WiredFile;
use crate::embedded::Embedded;
use crate::{advice, wiring};

pub const ID: &str = "plugin";

/// Returns its hooks, as those of the file that switches it on.
pub fn examine(
    embedded: &Embedded,
    plugin: &Plugin,
    root: &Path,
    findings: &mut Findings,
) -> Result<Option<WiredFile>> {
    let Plugin { id, file, scope, .. } = plugin;
    let mut files = wiring::wired_files(root).into_iter();
    let is_needed = !files.any(|wired| wired.client == Client::Claude);
    let mut dead = |message: String, fix: String| {
        if is_needed {
            findings.fault(ID, message, fix)
        } else {
            findings.info(ID, message)
        }
        Ok(None)
    };
    let name = file.strip_prefix(root).unwrap_or(file).display();
    if !plugin.is_on {
        return dead(format!("{name} switches {id} off"), "set it to `true` there".into());
    }
    let Some(folder) = plugin.folder() else {
        let fix = format!("unpack a release, and run `{}`", advice::install_plugin("FOLDER"));
        return dead(format!("{name} names {id}, which is not installed"), fix);
    };
    let settings = wiring_in(&folder);
    let shown = folder.display();
    if ours(&settings).is_empty() {
        return dead(format!("{id} has no hooks in {shown}"), advice::MEND_PLUGIN.into());
    }
    if lacking(&settings, &crate::plugin::wiring(embedded)?).is_empty() {
        findings.good(ID, format!("{id} in {shown} wires every hook"));
    } else {
        let message = format!("{id} in {shown} lacks hooks that this `tenter` has");
        findings.fault(ID, message, advice::MEND_PLUGIN);
    }
    let client = Client::Claude;
    Ok(Some(WiredFile { client, scope: *scope, path: file.clone(), settings, is_plugin: true }))
}
