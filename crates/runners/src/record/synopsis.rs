//! `test-runs.jsonl`: one line for each test run, with whose it was. A run's own file is large, and
//! is pruned after a few dozen more.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::State;
use state::time::Timestamp;

use super::run::RecordedRun;
use crate::result::{Status, TestResult};

const LONGEST_TEXT: usize = 300;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Synopsis {
    /// When it ended.
    pub time: Timestamp,
    /// The session that it ran for. Empty if a person or a routine asked for it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub session: String,
    pub command: String,
    pub status: Status,
    pub counts: Option<Counts>,
    /// The fingerprint of the tree that it started on.
    pub tree: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

impl Counts {
    /// `None` if the output gives no count at all.
    pub fn of(result: &TestResult) -> Option<Self> {
        let TestResult { passed, failed, skipped, .. } = *result;
        passed.or(failed).or(skipped).map(|_| Self {
            passed: passed.unwrap_or(0),
            failed: failed.unwrap_or(0),
            skipped: skipped.unwrap_or(0),
        })
    }
}

impl Synopsis {
    pub const JOURNAL: &str = "test-runs.jsonl";
    pub const MOST_FAILING: usize = 50;

    pub fn of(run: &RecordedRun, session: &str) -> Self {
        // A runner that we do not know is judged by its exit code.
        let status = match (run.result.status, run.exit_code) {
            (Status::Unknown, Some(0)) => Status::Passed,
            (Status::Unknown, Some(_)) => Status::Failed,
            (status, _) => status,
        };
        let failing = run.result.failures.iter().take(Self::MOST_FAILING);
        Self {
            time: run.on.time,
            session: session.into(),
            command: text::clip(&run.command, LONGEST_TEXT).into_owned(),
            status,
            counts: Counts::of(&run.result),
            tree: run.tree.clone(),
            failing: failing.map(|failure| text::redact(&failure.id)).collect(),
        }
    }

    pub fn append(&self, records: &State) -> Result<()> {
        records.journal(Self::JOURNAL).append(self)
    }

    /// Those in the last `bytes` bytes of the journal, oldest first.
    pub fn recent(records: &State, bytes: u64) -> Result<Vec<Self>> {
        records.journal(Self::JOURNAL).tail(bytes)
    }
}
