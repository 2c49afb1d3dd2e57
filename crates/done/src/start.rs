//! The point against which work is judged.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use state::time::Timestamp;
use timeline::{Snapshot, Tree};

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
    /// For work that began at an earlier time.
    pub fn at(snapshot: String, time: Timestamp) -> Self {
        Self { snapshot, time, last_run: None }
    }

    pub(crate) fn files(&self, tree: &Tree) -> Result<Snapshot> {
        tree.kept(&self.snapshot)?.context("the tree that this work started from is no longer kept")
    }
}
