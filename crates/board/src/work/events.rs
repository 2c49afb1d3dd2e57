//! What the scheduler reports, as it goes and at the end.

use routines::Progress;
use serde::Serialize;

use crate::task::Task;

/// Called from the thread of whichever task has news.
pub type Listener<'a> = &'a (dyn Fn(Event) + Sync);

pub enum Event<'a> {
    Started(&'a Task),
    Stage(&'a Task, &'a str),
    Worker(&'a Task, &'a Progress),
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
}

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum TaskOutcome {
    Done {
        commit: String,
    },
    Parked {
        reason: String,
    },
    /// Through no fault of the task's, which the next run carries on with. No further task is
    /// started.
    Open {
        reason: String,
    },
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub tasks: Vec<Ending>,
    pub dollars: f64,
    /// Why it ended while tasks were still ready.
    pub stopped: Option<String>,
    pub board: String,
}
