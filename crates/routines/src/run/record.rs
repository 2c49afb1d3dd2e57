//! `task.json`: all that a run needs to go on after it was stopped or killed. Saved after every move.

use std::collections::{BTreeMap, VecDeque};

use config::routines::Limits;
use formats::artifacts::{Changes, Review};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use state::time::Timestamp;

use crate::Stop;
use crate::healing::{Failure, Move, Struggle};
use crate::ledger::Ledger;

pub const RECORD: &str = "task.json";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub routine: String,
    pub status: Status,
    pub stop: Option<Stop>,
    pub started: Timestamp,
    pub params: BTreeMap<String, String>,
    /// Those given for this run.
    pub limits: Limits,
    pub models: BTreeMap<String, String>,
    pub skip_review: bool,
    pub dollars: f64,
    pub seconds: f64,
    /// The id of the kept snapshot of the starting tree.
    pub start: String,
    /// The commit that `diff` is measured from, if the routine has a `base`.
    pub base: Option<String>,
    /// Set once the checks have run on the starting tree: when the work that still stands began.
    pub baseline: Option<Timestamp>,
    /// Whether something that git cannot see may have changed since the checks last ran.
    pub unsettled: bool,
    /// The state of the checks, in words.
    pub checks: String,
    /// What the last checks let pass that the person should know.
    pub caveats: Vec<String>,
    pub changes: Changes,
    pub review: Option<Review>,

    pub todo: VecDeque<Job>,
    /// How many step folders there are.
    pub folders: usize,
    pub products: BTreeMap<String, Product>,
    pub ledger: Ledger,
    /// The ledger's mark when each step began.
    pub marks: BTreeMap<String, usize>,
    /// Its mark at the last good tree.
    pub good: usize,
    pub healing: Struggle,
    /// The repair whose result is not known yet.
    pub trial: Option<Trial>,
    pub workers: Vec<Worker>,
    /// For `context.md`, oldest first.
    pub failures: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Or killed.
    #[default]
    Running,
    Succeeded,
    Stopped,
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
    /// The ledger's mark before its first try.
    pub mark: Option<usize>,
    /// What failed before, and which move this job is.
    pub problem: String,
    pub why: Move,
    /// Set while its process may be running.
    pub begun: Option<Begun>,
    /// How often it has waited for the API.
    pub waits: u32,
    pub product: Product,
    /// Why its work failed, if it did.
    pub failure: Option<Failure>,
    /// The times that its own agent was asked again.
    pub tries: Struggle,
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// The step whose failure it is to mend.
    pub step: String,
    pub mark: usize,
    pub summary: String,
}

/// An agent that really started, as its own stream tells it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worker {
    pub role: String,
    pub session: String,
    pub cwd: String,
}

impl Job {
    pub fn of(step: &str) -> Self {
        Self { step: step.into(), ..Self::default() }
    }

    pub fn label(&self) -> String {
        let name = |item: &Value| {
            ["id", "name"].iter().find_map(|key| item.get(key)).unwrap_or(item).to_string()
        };
        let item = self
            .item
            .as_ref()
            .map(|item| format!(" {}", text::one_line(name(item).trim_matches('"'), 40)));
        format!("{}{}", self.step, item.unwrap_or_default())
    }
}

impl Record {
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Put `jobs` in the place of the one at the head of the queue.
    pub fn replace_first(&mut self, jobs: Vec<Job>) {
        self.todo.pop_front();
        jobs.into_iter().rev().for_each(|job| self.todo.push_front(job));
    }
}
