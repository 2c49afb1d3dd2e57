//! A task's own folder in `.agent-workspace/`, for what holds for one attempt and must not travel.

use anyhow::Result;
use done::Start;
use project::Project;
use serde::{Deserialize, Serialize};
use state::time::{DAY, Timestamp};
use state::{StandIn, State};
use timeline::Tree;

use crate::ignored::Ignored;
use crate::proof::Baseline;

const TASKS: &str = "tasks";
const BEGUN: &str = "begun.json";
/// Carries the snapshots that `Begun` names, where the timeline cannot be written.
const SNAPSHOTS: &str = "snapshots";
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
    /// What git ignored at the start.
    #[serde(default)]
    pub ignored: Option<Ignored>,
}

impl Begun {
    /// The work begins now, from `start`.
    pub fn at(start: Start, tree: &Tree) -> Result<Self> {
        let ignored = tree.git().as_ref().map(Ignored::now).transpose()?;
        Ok(Self { start: Some(start), baseline: None, ignored })
    }

    fn snapshots(&self) -> impl Iterator<Item = &str> {
        let baseline = self.baseline.iter().map(|baseline| &baseline.start);
        self.start.iter().chain(baseline).map(|start| start.snapshot.as_str())
    }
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

    /// Without the start or the baseline if `tree` no longer keeps its files, as after weeks.
    pub fn begun(&self, tree: &Tree) -> Result<Begun> {
        let mut begun = self.as_written()?;
        begun.snapshots().try_for_each(|id| tree.import(id, &self.folder.folder(SNAPSHOTS)))?;
        let is_gone = |start: &Start| !matches!(tree.kept(&start.snapshot), Ok(Some(_)));
        begun.start.take_if(|start| is_gone(start));
        begun.baseline.take_if(|baseline| is_gone(&baseline.start));
        Ok(begun)
    }

    fn as_written(&self) -> Result<Begun> {
        Ok(self.folder.read_json(BEGUN)?.unwrap_or_default())
    }

    pub fn set_begun(&self, tree: &Tree, begun: &Begun) -> Result<()> {
        if StandIn::is_in_use() {
            begun.snapshots().try_for_each(|id| tree.export(id, &self.folder.folder(SNAPSHOTS)))?;
        }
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
        let since = scratch.as_written()?.start.map(|start| start.time);
        Ok(Self { since, sessions: scratch.sessions() })
    }
}
