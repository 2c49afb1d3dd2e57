//! What the scheduler reports, as it goes and at the end.

use routines::Progress;
use serde::Serialize;

use super::night::TaskOutcome;
use crate::task::Task;

/// Called from the thread of whichever task has news.
pub type Listener<'a> = &'a (dyn Fn(Event) + Sync);

pub enum Event<'a> {
    /// The person's unsaved files, which no task sees.
    LeftBehind(&'a [String]),
    Started(&'a Task),
    /// The run with this id starts or goes on.
    Run(&'a Task, &'a str),
    Stage(&'a Task, &'a str),
    Worker(&'a Task, &'a Progress),
    LeftAlone(&'a LeftAlone),
    Ended(&'a Ending),
    /// What is proven and what is merely open, on the interval.
    Report(&'a str),
}

#[derive(Debug, Serialize)]
pub struct Ending {
    pub id: String,
    pub title: String,
    #[serde(flatten)]
    pub outcome: TaskOutcome,
    /// Its work is what lies between these two commits.
    #[serde(skip)]
    pub base: Option<String>,
    #[serde(skip)]
    pub tip: Option<String>,
    #[serde(skip)]
    pub runs: Vec<String>,
}

/// A task that was passed over for what the remote holds.
#[derive(Debug, Serialize)]
pub struct LeftAlone {
    pub id: String,
    pub title: String,
    pub reason: String,
    /// It will not move until a person acts.
    pub needs_person: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub tasks: Vec<Ending>,
    pub left_alone: Vec<LeftAlone>,
    pub dollars: f64,
    /// Why it ended while tasks were still ready.
    pub stopped: Option<String>,
    pub board: String,
    /// The id of its record, unless it found nothing to do.
    pub night: Option<String>,
}
