//! The point against which work is judged.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use state::time;
use state::time::Timestamp;
use timeline::{Snapshot, Tree};

/// Where a piece of work began.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    /// The id under which the tree keeps it.
    pub snapshot: String,
    pub time: Timestamp,
}

impl Start {
    /// Work begins now, from these files.
    pub(crate) fn keep(tree: &Tree, files: &Snapshot) -> Result<Self> {
        Ok(Self { snapshot: tree.keep(files)?, time: time::now() })
    }

    pub(crate) fn files(&self, tree: &Tree) -> Result<Snapshot> {
        tree.kept(&self.snapshot)?.context("the tree that this work started from is no longer kept")
    }
}
