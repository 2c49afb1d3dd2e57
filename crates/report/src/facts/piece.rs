//! A turn, a run, a task or a branch on its way to being a `Work`.

use std::collections::HashSet;

use runners::{Status, Synopsis};
use state::log::Entry;
use state::time::Timestamp;

use super::edits::Edit;
use super::evidence;
use crate::model::{Evidence, Outcome, Standing, TestRun, Work};

pub struct Piece {
    /// Its files and its tests' changes are still to come from `edits`, which are read for all
    /// pieces at once.
    pub work: Work,
    pub edits: Vec<Edit>,
    pub events: Vec<Entry>,
    /// Those of its files that a branch's commits lack.
    pub private_files: HashSet<String>,
    /// Whether it switched to, merged or pulled commits that changed files.
    pub took_in_commits: bool,
    /// Whether its checks say anything of the tree that the report is about. Those of a parked
    /// task do not.
    pub counts_for_checks: bool,
    /// Whether a check that its evidence lacks is known not to have run. A task's records expire,
    /// and another clone never had them.
    pub has_records: bool,
}

impl Piece {
    pub fn new(id: impl Into<String>, started: Timestamp, ended: Timestamp) -> Self {
        let work = Work {
            id: id.into(),
            title: None,
            request: None,
            started,
            ended: ended.max(started),
            standing: Standing::Unverified,
            reason: None,
            files: Vec::new(),
            commits: Vec::new(),
            pull_request: None,
            undo: None,
            evidence: Evidence::default(),
            test_runs: Vec::new(),
        };
        Self {
            work,
            edits: Vec::new(),
            events: Vec::new(),
            private_files: HashSet::new(),
            took_in_commits: false,
            counts_for_checks: true,
            has_records: true,
        }
    }

    pub fn stand(&mut self, standing: Standing, reason: impl Into<Option<String>>) {
        self.work.standing = standing;
        self.work.reason = reason.into();
        if standing == Standing::NothingChanged && self.took_in_commits {
            let reason = "it edited nothing, but a switch, merge or pull changed files";
            self.work.reason.get_or_insert(reason.into());
        }
    }

    pub fn add_test_runs<'a>(&mut self, runs: impl IntoIterator<Item = &'a Synopsis>) {
        self.work.test_runs.extend(runs.into_iter().map(|run| TestRun {
            time: run.time,
            command: run.command.clone(),
            outcome: outcome(run.status),
            counts: run.counts.map(evidence::counts),
        }));
    }
}

pub fn outcome(status: Status) -> Outcome {
    match status {
        Status::Passed => Outcome::Passed,
        Status::Failed => Outcome::Failed,
        Status::NoTests | Status::Unknown => Outcome::Unproven,
    }
}
