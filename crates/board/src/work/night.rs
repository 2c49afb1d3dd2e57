//! What one `tenter work` did, kept for `tenter report`.

use anyhow::Result;
use project::Project;
use serde::{Deserialize, Serialize};
use state::State;
use state::time::{DAY, Timestamp};

use crate::unmerged::Delivery;

const MOST_KEPT: usize = 200;

/// It is saved whenever a task starts or ends, so a night that was killed is on record too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Night {
    /// Sorts by time.
    pub id: String,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub tasks: Vec<TaskRecord>,
    pub dollars: f64,
    /// Why it ended while tasks were still ready.
    pub stopped: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskRecord {
    pub id: String,
    pub title: String,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// `None` while it is in hand.
    pub outcome: Option<TaskOutcome>,
    /// The task's work is what lies between these two commits.
    pub base: Option<String>,
    pub tip: Option<String>,
    /// The ids of its routines' runs, oldest first.
    pub runs: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum TaskOutcome {
    Done {
        commit: String,
        #[serde(flatten)]
        delivery: Delivery,
    },
    Parked {
        reason: String,
        /// What its agent asked, if it stopped to ask.
        question: Option<String>,
    },
    /// Through no fault of the task's, which the next run carries on with. No further task is
    /// started.
    Open { reason: String },
}

impl Night {
    /// Oldest first.
    pub fn ids(project: &Project) -> Vec<String> {
        let names = folder(project).list();
        names.iter().filter_map(|name| name.strip_suffix(".json")).map(String::from).collect()
    }

    pub fn read(project: &Project, id: &str) -> Result<Option<Self>> {
        folder(project).read_json(&format!("{id}.json"))
    }

    pub(super) fn prune(project: &Project) {
        folder(project).prune(90 * DAY, MOST_KEPT);
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        folder(project).write_json(&format!("{}.json", self.id), self)
    }
}

/// What the hooks and the routines recorded in a task's worktree, laid out like
/// `.agent-workspace/`.
pub fn task_records(project: &Project, task: &str) -> State {
    crate::scratch::Scratch::of(project, task).folder.folder("worktree")
}

fn folder(project: &Project) -> State {
    project.state.folder("nights")
}
