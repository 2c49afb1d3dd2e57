//! The jobs that a run has yet to do.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use state::time::Timestamp;
use timeline::Call;

use super::session::{Session, Sleep};
use crate::healing::{Failure, Move, Retries};
use crate::routine::Step;

/// How much of a failure an agent is told.
pub const LONGEST_PROBLEM: usize = 8_000;

/// The first job is the one in hand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Queue {
    pub jobs: VecDeque<Job>,
}

/// A step, or one item of a step that fans out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub step: String,
    pub phase: Phase,
    pub item: Option<Value>,
    /// Items of one wave do not depend on each other.
    pub wave: usize,
    /// The history's mark before its first try.
    pub mark: Option<usize>,
    /// What failed before, and which move this job is.
    pub problem: String,
    pub why: Move,
    /// The problem that a healer had at first, once it is asked again. It is not stored, so a
    /// resumed run goes on from all of `problem`.
    #[serde(skip)]
    pub called_for: Option<String>,
    /// The pinned files that it is to judge.
    pub files: Vec<String>,
    /// In place of its step's, once healing has moved up.
    pub model: Option<String>,
    /// Set while its process may be running.
    pub begun: Option<Begun>,
    /// How often it has waited for the API.
    pub waits: u32,
    pub sleep: Sleep,
    /// Its agent's last session, while the next try may go on in it.
    pub session: Option<Session>,
    pub product: Product,
    /// Why its work failed, if it did.
    pub failure: Option<Failure>,
    /// The times that its own agent was asked again.
    pub tries: Retries,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Its `if` and `for_each` have yet to be worked out.
    #[default]
    Open,
    Work,
    Verify,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Begun {
    pub folder: String,
    pub time: Timestamp,
    /// The id of a kept snapshot.
    pub before: String,
    /// A command's call on the timeline. That of a killed run ends by itself, at the next look.
    #[serde(skip)]
    pub call: Option<Call>,
}

/// What a step came to, as later templates see it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Product {
    pub ran: bool,
    pub ok: bool,
    pub problem: String,
    pub item: Option<Value>,
    /// Where its output is, in the run's folder.
    pub folder: String,
    pub answer: Value,
    /// Its hand-over file's text.
    pub page: String,
    pub changed: Vec<String>,
    pub passed: u32,
    pub passing: Vec<String>,
    /// One for each item, if it fanned out.
    pub each: Vec<Product>,
}

impl Job {
    pub fn of(step: &str) -> Self {
        Self { step: step.into(), ..Self::default() }
    }

    /// Its next try starts at once, in a fresh session.
    pub fn forget_pauses(&mut self) {
        self.waits = 0;
        self.sleep = Sleep::default();
        self.session = None;
    }

    pub fn label(&self) -> String {
        let Some(item) = &self.item else {
            return self.step.clone();
        };
        let name = item.get("id").or(item.get("name")).unwrap_or(item).to_string();
        format!("{} {}", self.step, text::one_line(name.trim_matches('"'), 40))
    }
}

impl Queue {
    pub fn of(steps: &[Step]) -> Self {
        Self { jobs: steps.iter().map(|step| Job::of(step.name())).collect() }
    }

    /// Puts `jobs` in the place of the one in hand.
    pub fn replace_first(&mut self, jobs: Vec<Job>) {
        self.jobs.pop_front();
        jobs.into_iter().rev().for_each(|job| self.jobs.push_front(job));
    }

    /// How many jobs at the front could do their work at the same time.
    pub fn ready_together(&self) -> usize {
        let is_peer = |job: &&Job| {
            let first = &self.jobs[0];
            job.step == first.step && job.wave == first.wave && job.phase == Phase::Work
        };
        self.jobs.iter().take_while(is_peer).count()
    }
}
