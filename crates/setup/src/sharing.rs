//! The projects that rely on one local settings file. A monorepo's parts and a repository's
//! worktrees all use the one at the top, so only the last of them may take our hooks out of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use config::CONFIG_FILE;
use serde::{Deserialize, Serialize};
use state::{Notices, State};

#[derive(Default, Serialize, Deserialize)]
struct Sharers {
    projects: BTreeSet<PathBuf>,
}

pub fn join(settings: &Path, root: &Path, notices: &Notices) -> Result<()> {
    State::of_user(notices)?.update_json(&name(settings), |sharers: &mut Sharers| {
        sharers.projects.insert(root.to_owned());
    })
}

pub fn leave(settings: &Path, root: &Path, notices: &Notices) -> Result<()> {
    State::of_user(notices)?.update_json(&name(settings), |sharers: &mut Sharers| {
        sharers.projects.remove(root);
    })
}

/// Another project that is still set up.
pub fn other_than(root: &Path, settings: &Path, notices: &Notices) -> Option<PathBuf> {
    let sharers: Sharers = State::of_user(notices).ok()?.read_json(&name(settings)).ok()??;
    sharers.projects.into_iter().find(|other| other != root && other.join(CONFIG_FILE).exists())
}

fn name(settings: &Path) -> String {
    format!("sharers/{}", text::digest(settings.as_os_str().as_encoded_bytes()))
}
