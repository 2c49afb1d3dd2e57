//! The point against which work is judged.

use anyhow::{Context, Result};
use project::Project;
use runners::RunLog;
use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};
use timeline::{Change, Snapshot, Tree};

/// Where a piece of work began.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    /// The id under which the tree keeps it.
    pub snapshot: String,
    pub time: Timestamp,
    /// The number of the last run on record then. It orders runs where the clock cannot be trusted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_run: Option<u64>,
}

impl Start {
    /// Work begins now, from these files.
    pub(crate) fn now(project: &Project, tree: &Tree, files: &Snapshot) -> Result<Self> {
        let last_run = Some(RunLog::of(project).last_number());
        Ok(Self { snapshot: tree.keep(files)?, time: time::now(), last_run })
    }

    /// For work that began at an earlier time.
    pub fn at(snapshot: String, time: Timestamp) -> Self {
        Self { snapshot, time, last_run: None }
    }

    pub(crate) fn files(&self, tree: &Tree) -> Result<Snapshot> {
        tree.kept(&self.snapshot)?.context("the tree that this work started from is no longer kept")
    }

    /// The tree as it was at a time of which no snapshot is kept: the last commit from before then,
    /// with the files that have not been touched since. Only their ctimes can tell.
    pub(crate) fn guess_files(tree: &Tree, then: Timestamp, now: &Snapshot) -> Result<Snapshot> {
        let mut base = Snapshot::empty();
        if let (Some(git), Some(head)) = (tree.git(), now.head()) {
            let before = format!("--before=@{}", then.as_second());
            let commit = git.text(["rev-list", "-1", &before, head])?;
            if !commit.is_empty() {
                base = Snapshot::of_commit(&commit);
            }
        }
        let is_older = |change: &&Change| {
            // Deleting a file changes the folder that held it.
            let path = tree.project.join(&change.path);
            let found = path.ancestors().find_map(|path| path.symlink_metadata().ok());
            let changed = found.as_ref().and_then(time::changed);
            changed.is_some_and(|changed| time::at_latest(changed) < then)
        };
        let changes = tree.changes(&base, now)?;
        Ok(base.with(changes.iter().filter(is_older)))
    }
}
