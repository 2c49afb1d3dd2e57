//! What a caller may ask of a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use config::routines::Limits;
use state::State;

use super::budget::Budget;

/// A caller's own test of success. `Some` is what failed.
pub type Proof = Box<dyn Fn() -> Result<Option<String>> + Send + Sync>;

#[derive(Default)]
pub struct Options {
    pub params: BTreeMap<String, String>,
    /// Over those of the routine and the config.
    pub limits: Limits,
    /// What this run and others may spend together. The run keeps its own limits too.
    pub total: Option<Arc<Budget>>,
    /// Agents may run only the commands that are listed for them, whatever the config says. A
    /// resumed run stays strict.
    pub strict: bool,
    /// By role; `*` stands for every role.
    pub models: BTreeMap<String, String>,
    pub skip_review: bool,
    /// Where costs are logged, if not in the project's own state.
    pub costs_to: Option<State>,
    /// A stop then writes `context.md`, but neither waits for a person nor notifies one.
    pub caller_hands_over: bool,
    /// Every `check` step runs it once the gate has passed.
    pub proof: Option<Proof>,
}
