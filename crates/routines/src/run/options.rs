//! What a caller may ask of a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use config::routines::Limits;
use state::State;

use super::budget::Budget;
use super::proof::Proof;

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
    /// The step after which to stop, for the person to look.
    pub stop_after: Option<String>,
    /// Where costs are logged, if not in the project's own state.
    pub costs_to: Option<State>,
    /// The id of the board's task that the costs are for.
    pub task: Option<String>,
    /// A stop then writes `context.md`, but neither waits for a person nor notifies one.
    pub caller_hands_over: bool,
    /// Where the work began, if before the run. All that differs from it is then the run's own, in
    /// the diff and to the gate, though no rollback takes it back. A resumed run keeps its own.
    pub since: Option<done::Start>,
    /// Every `check` step runs it once the gate has passed.
    pub proof: Option<Proof>,
}
