//! What one agent of a routine may run. The run hands it to the guards in a variable.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub const PERMIT_VARIABLE: &str = "TENTER_PERMIT";

/// Commands are given as patterns in which `*` stands for any text, such as `npm run gen *`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Permit {
    /// The checks, and what `allow` names. A rule that would cover any program names nothing.
    pub listed: Vec<String>,
    /// What the person's own settings deny, or want a question about.
    pub denied: Vec<String>,
    /// Nothing else may run, whatever the person's own settings allow.
    pub listed_only: bool,
    /// The top of the working tree that the run is in.
    pub tree: PathBuf,
    /// The same, unless the run is in a linked worktree.
    pub main_checkout: PathBuf,
}

impl Permit {
    /// `None` unless a routine started this process.
    pub fn current() -> Result<Option<Self>> {
        let Ok(json) = std::env::var(PERMIT_VARIABLE) else { return Ok(None) };
        serde_json::from_str(&json).with_context(|| format!("{PERMIT_VARIABLE} cannot be read"))
    }
}
