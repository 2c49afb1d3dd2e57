//! What the scheduler reports, as it goes and at the end.

use routines::Progress;
use serde::Serialize;

use super::night::TaskOutcome;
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

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub tasks: Vec<Ending>,
    pub dollars: f64,
    /// Why it ended while tasks were still ready.
    pub stopped: Option<String>,
    pub board: String,
}
