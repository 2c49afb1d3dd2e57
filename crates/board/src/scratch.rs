//! A task's own folder in `.agent-workspace/`, for what holds for one attempt and must not travel.

use anyhow::Result;
use done::Start;
use project::Project;
use serde::{Deserialize, Serialize};
use state::State;
use state::time::DAY;

use crate::proof::Baseline;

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
        let all = project.state.folder("tasks");
        let folder = all.folder(&text::file_name(id));
        if !folder.path("").exists() {
            all.prune(14 * DAY, 2_000);
        }
        Self { folder }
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
