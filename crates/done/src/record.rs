//! The gate's last verdict, and since when work has been owed.

use anyhow::Result;
use project::{Project, handover};
use serde::{Deserialize, Serialize};
use state::time;
use state::time::Timestamp;
use text::redact;

use crate::{Finding, Start};

const FILE: &str = "gate.json";
/// Under which an unfinished turn waits for a person.
pub const WAITING_KEY: &str = "gate";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub time: Timestamp,
    pub state: Progress,
    pub summary: String,
    /// Where the oldest work that was never proven began. Failures that came after it are never
    /// old.
    pub owed_since: Option<Start>,
    /// The new tests that test-first work left red.
    pub expected: Vec<String>,
    /// The findings in the owed work that the person asked for.
    #[serde(default)]
    pub waived: Vec<Finding>,
    /// When a person last waived all that was owed.
    pub accepted: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Progress {
    Done,
    /// The checks are running, were cut off, or were left out.
    #[default]
    Unproven,
    /// The agent was sent back to work.
    Blocked,
    #[strum(to_string = "NOT done")]
    NotDone,
}

pub fn last_verdict(project: &Project) -> Result<Option<Record>> {
    project.state.read_json(FILE)
}

impl Record {
    /// `start` is where the work began, if it is owed from now on.
    pub(crate) fn note(
        project: &Project,
        state: Progress,
        summary: &str,
        start: Option<&Start>,
    ) -> Result<()> {
        project.state.update_json(FILE, |record: &mut Self| {
            (record.time, record.state, record.summary) = (time::now(), state, redact(summary));
            record.owed_since = record.owed_since.take().or(start.cloned());
        })
    }

    /// The checks no longer hold, so an earlier "done" must not stand.
    pub(crate) fn withdraw(project: &Project, summary: &str) -> Result<()> {
        if last_verdict(project)?.is_some_and(|record| record.state == Progress::Done) {
            Self::note(project, Progress::Unproven, summary, None)?;
        }
        Ok(())
    }

    pub(crate) fn expect(project: &Project, tests: Vec<String>) -> Result<()> {
        project.state.update_json(FILE, |record: &mut Self| record.expected = tests)
    }

    pub(crate) fn waive(project: &Project, findings: &[Finding]) -> Result<()> {
        project
            .state
            .update_json(FILE, |record: &mut Self| record.waived.extend_from_slice(findings))
    }

    /// Every check holds, so nothing is owed any more.
    pub fn settle(project: &Project, summary: &str) -> Result<()> {
        project.state.update_json(FILE, |record: &mut Self| {
            let time = time::now();
            let accepted = record.accepted;
            *record = Self {
                time,
                state: Progress::Done,
                summary: redact(summary),
                accepted,
                ..Self::default()
            };
        })?;
        handover::settle(project, WAITING_KEY)
    }

    /// A person takes the tree as it is.
    pub fn accept(project: &Project) -> Result<()> {
        project.state.update_json(FILE, |record: &mut Self| record.accepted = Some(time::now()))?;
        Self::settle(project, "a person accepted the tree as it is")
    }
}
