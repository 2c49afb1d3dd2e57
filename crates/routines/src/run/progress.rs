//! What a run tells its caller as it goes.

use std::time::Duration;

use state::time;

use super::budget::Budget;
use super::job::Job;
use crate::routine::Step;

pub type Show<'a> = &'a dyn Fn(&Progress);

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// Tells apart the steps that run at once.
    pub id: String,
    pub step: String,
    /// An agent's role, `command` or `check`.
    pub role: String,
    /// What it is doing, or at its end what it came to.
    pub action: String,
    pub elapsed: Duration,
    /// Of this step.
    pub tokens: u64,
    /// Of this step. The client prices it only when it ends; until then this is an estimate, or
    /// zero.
    pub cost: f64,
    /// Of the steps that have ended.
    pub dollars: f64,
    pub state: StepState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepState {
    #[default]
    Running,
    /// Held up by a limit or by the API, and to go on by itself.
    Waiting,
    Succeeded,
    Failed,
}

impl Progress {
    pub(super) fn of(step: &Step, job: &Job, budget: &Budget) -> Self {
        Self {
            id: job.begun.as_ref().map_or_else(|| job.label(), |begun| begun.folder.clone()),
            step: job.label(),
            role: step.agent().unwrap_or(if step.has_work() { "command" } else { "check" }).into(),
            elapsed: job.begun.as_ref().map(|begun| time::since(begun.time)).unwrap_or_default(),
            dollars: budget.used().dollars,
            ..Self::default()
        }
    }
}
