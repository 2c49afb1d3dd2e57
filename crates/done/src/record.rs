//! The gate's last verdict, and the tree that it is about.

use anyhow::Result;
use project::{Project, handover};
use serde::{Deserialize, Serialize};
use state::time;
use state::time::Timestamp;
use text::redact;

use crate::finding::Finding;

const FILE: &str = "gate.json";
/// Under which an unfinished turn waits for a person.
pub const WAITING_KEY: &str = "gate";
/// The same for a turn that an API error ended.
pub const BROKEN_OFF_KEY: &str = "api-error";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub time: Timestamp,
    pub state: Progress,
    pub summary: String,
    /// The fingerprint of the tree. `None` if the gate failed before it had one.
    pub tree: Option<String>,
    /// The new tests that test-first work left red.
    pub expected: Vec<String>,
    /// The findings in unverified work that the person asked for.
    pub waived: Vec<Finding>,
    /// The files of work that the person said not to check.
    pub excused: Vec<String>,
    /// When the first of those was excused.
    pub excused_since: Timestamp,
    /// When a person last took the tree as it was.
    pub accepted: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Progress {
    Done,
    /// The checks have not run, were cut off, or were left out.
    #[default]
    #[serde(rename = "unproven")]
    Unverified,
    /// The agent was sent back to work.
    Blocked,
    #[strum(to_string = "NOT done")]
    NotDone,
    /// A person's `tenter check` failed.
    Failing,
    /// The verdict is about another tree, and no agent's change is unverified.
    Stale,
}

pub fn last_verdict(project: &Project) -> Result<Option<Record>> {
    project.state.read_json(FILE)
}

impl Record {
    pub(crate) fn update(project: &Project, change: impl FnOnce(&mut Self)) -> Result<()> {
        project.state.update_json(FILE, change)
    }

    pub(crate) fn note(
        project: &Project,
        state: Progress,
        summary: &str,
        tree: Option<&str>,
    ) -> Result<()> {
        Self::update(project, |record| record.set(state, summary, tree))
    }

    fn set(&mut self, state: Progress, summary: &str, tree: Option<&str>) {
        self.time = time::now();
        self.state = state;
        self.summary = redact(summary);
        self.tree = tree.map(String::from);
    }

    /// The work is done, and so is all that was left before it. `is_proven` is asked of each
    /// excused file.
    pub(crate) fn settle(
        project: &Project,
        summary: &str,
        tree: &str,
        is_proven: impl Fn(&str) -> bool,
    ) -> Result<()> {
        Self::update(project, |record| {
            record.set(Progress::Done, summary, Some(tree));
            record.expected.clear();
            record.waived.clear();
            record.excused.retain(|file| !is_proven(file));
        })?;
        handover::settle(project, WAITING_KEY)
    }

    pub(crate) fn excuse(project: &Project, files: Vec<String>, tree: &str) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        Self::update(project, |record| {
            record.set(Progress::Unverified, "no check ran, as you asked", Some(tree));
            record.add_excused(files);
        })
    }

    pub(crate) fn add_excused(&mut self, files: Vec<String>) {
        if self.excused.is_empty() {
            self.excused_since = time::now();
        }
        self.excused.extend(files);
        self.excused.sort();
        self.excused.dedup();
    }
}
