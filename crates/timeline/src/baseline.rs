//! The last state of a project that held no unverified work of an agent's. The gate moves it on.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::Lock;
use state::time::Timestamp;

use crate::tree::Tree;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    /// The id under which the tree keeps it.
    pub snapshot: String,
    /// Whatever differs from it was changed after this time.
    pub time: Timestamp,
    /// The number of the last run on record then.
    pub last_run: Option<u64>,
}

impl Baseline {
    pub fn of(tree: &Tree) -> Result<Option<Self>> {
        tree.home().read_json(&file(tree))
    }

    /// To be held from reading a baseline to saving the next.
    pub fn lock(tree: &Tree) -> Result<Lock> {
        tree.home().lock(&file(tree))
    }

    pub fn save(&self, tree: &Tree) -> Result<()> {
        tree.home().write_json(&file(tree), self)
    }
}

/// A repository may hold several projects, each with its own checks.
fn file(tree: &Tree) -> String {
    let project = tree.project.strip_prefix(&tree.root).unwrap_or(&tree.project);
    format!("baselines/{}", text::digest(project.as_os_str().as_encoded_bytes()))
}
