//! What is on disk about a task that is under way, so that the next run can carry on with it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use done::Start;
use project::Project;
use serde::{Deserialize, Serialize};
use state::State;

use crate::proof::Baseline;
use crate::task::Red;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub id: String,
    pub in_worktree: bool,
    pub start: Option<Start>,
    pub red: Option<Red>,
    pub baseline: Option<Baseline>,
    /// By routine.
    pub runs: BTreeMap<String, Delegated>,
    /// The user's tree just before a worktree's changes were merged into it.
    pub landing: Option<Baseline>,
    /// Set just before the task is marked done, and so before its commit.
    pub closing: bool,
    /// Set once a task that is being parked has its changes saved.
    pub parking: Option<Parking>,
    /// The files that a worker wrote, and those that changed while one of its commands ran.
    pub written: BTreeSet<String>,
    pub unsure: BTreeSet<String>,
    /// Those that parking takes back although no call named them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub probable: BTreeSet<String>,
}

/// One routine's run for the task.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delegated {
    pub id: Option<String>,
    pub dollars: f64,
    pub succeeded: bool,
    /// The client has failed on this task before.
    pub stumbled: bool,
    /// By role.
    pub reasoning: Vec<(String, String)>,
    pub failures: Vec<String>,
    /// Files that the person edited as well.
    pub shared: Vec<String>,
}

/// Why a task is being parked, and what a person can do.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parking {
    pub reason: String,
    /// Oldest first.
    pub failures: Vec<String>,
    pub next_step: String,
    /// The files that the person edited too, for which all the changes stay where they are.
    pub mixed: Vec<String>,
}

impl Saved {
    pub fn all(project: &Project) -> impl Iterator<Item = Result<Self>> {
        let folder = folder(project);
        let names = folder.list().into_iter().filter(|name| name.ends_with(".json"));
        names.filter_map(move |name| folder.read_json(&name).transpose())
    }

    pub fn read(project: &Project, id: &str) -> Result<Option<Self>> {
        folder(project).read_json(&file_name(id))
    }

    pub fn write(&self, project: &Project, id: &str) -> Result<()> {
        folder(project).write_json(&file_name(id), self)
    }

    pub fn remove(project: &Project, id: &str) -> Result<()> {
        folder(project).remove(&file_name(id))
    }

    pub fn run(&mut self, routine: &str) -> &mut Delegated {
        self.runs.entry(routine.into()).or_default()
    }
}

impl Parking {
    pub fn headline(&self) -> String {
        text::one_line(self.reason.lines().next().unwrap_or_default(), 400)
    }
}

fn folder(project: &Project) -> State {
    project.state.folder("attempts")
}

fn file_name(id: &str) -> String {
    format!("{}.json", text::file_name(id))
}
