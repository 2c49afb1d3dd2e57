//! A task's own folder in `.agent-workspace/`, for what holds for one attempt and must not travel.

use anyhow::Result;
use done::Start;
use project::Project;
use serde::{Deserialize, Serialize};
use state::State;
use state::time::{DAY, Timestamp};

use crate::proof::Baseline;

const TASKS: &str = "tasks";
const BEGUN: &str = "begun.json";
/// An empty file for each session that has had a hand in the task.
const SESSIONS: &str = "sessions";

pub(crate) struct Scratch {
    pub folder: State,
}

/// Where the work on a task began in this working tree.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Begun {
    /// At the claim, or else at the first red: what changes after this is the task's own.
    pub start: Option<Start>,
    pub baseline: Option<Baseline>,
}

impl Scratch {
    pub fn of(project: &Project, id: &str) -> Self {
        let scratch = Self::as_it_is(project, id);
        if !scratch.folder.path("").exists() {
            project.state.folder(TASKS).prune(14 * DAY, 2_000);
        }
        scratch
    }

    /// For a reader, who makes no room for a new one.
    pub fn as_it_is(project: &Project, id: &str) -> Self {
        Self { folder: project.state.folder(TASKS).folder(&text::file_name(id)) }
    }

    pub fn begun(&self) -> Result<Begun> {
        Ok(self.folder.read_json(BEGUN)?.unwrap_or_default())
    }

    pub fn set_begun(&self, begun: &Begun) -> Result<()> {
        self.folder.write_json(BEGUN, begun)
    }

    /// Record the session that is calling, if one is.
    pub fn note_session(&self) -> Result<()> {
        let Some(session) = clients::calling_session() else {
            return Ok(());
        };
        self.folder.folder(SESSIONS).write(&text::file_name(&session), "")
    }

    pub fn sessions(&self) -> Vec<String> {
        self.folder.folder(SESSIONS).list()
    }
}

/// Who has worked on a task in this working tree.
#[derive(Default)]
pub struct Hands {
    /// `None` if the work was never begun here, or weeks ago.
    pub since: Option<Timestamp>,
    pub sessions: Vec<String>,
}

impl Hands {
    pub fn on(project: &Project, task: &str) -> Result<Self> {
        let scratch = Scratch::as_it_is(project, task);
        let since = scratch.begun()?.start.map(|start| start.time);
        Ok(Self { since, sessions: scratch.sessions() })
    }
}
