//! The public files in `.agent-workspace/`: `test-status`, `TEST_FAILED` and `tests.json`. Each
//! follows from the test runs on record.

use std::path::PathBuf;

use anyhow::Result;
use project::Project;
use serde::{Deserialize, Serialize};
use state::time::Timestamp;
use state::{Lock, State};

use super::run::{RecordedRun, as_kept};
use super::skips;
use super::standing::Ledger;
use crate::invocation::Invocation;
use crate::result::{Class, Status};

pub const STATUS_FILE: &str = "test-status";
pub const FAILED_FILE: &str = "TEST_FAILED";
const LEDGER_FILE: &str = "tests.json";
const MOST_FAILING: usize = 1_000;

/// `test-status`: the latest run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestStatus {
    pub status: Status,
    pub class: Option<Class>,
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    pub skipped: Option<u32>,
    pub failing: Vec<String>,
    pub signature: Option<String>,
    /// The result in one line.
    pub headline: String,
    pub command: String,
    /// The fingerprint of the tree that was tested. `None` if it changed before it could be taken.
    pub tree: Option<String>,
    pub log: PathBuf,
    pub time: Timestamp,
}

#[derive(Clone, Debug, Serialize)]
pub struct Latest {
    #[serde(flatten)]
    pub status: TestStatus,
    /// The tree is no longer the one that was tested.
    pub stale: bool,
}

/// The latest run, if there was one. `tree` is the fingerprint now, if the caller has just looked.
pub fn latest(project: &Project, tree: Option<&str>) -> Result<Option<Latest>> {
    let Some(status) = project.state.read_json::<TestStatus>(STATUS_FILE)? else {
        return Ok(None);
    };
    let now = || match tree {
        Some(tree) => Ok(tree.to_owned()),
        None => timeline::Tree::open(&project.root, &project.notices)?.fingerprint_now(),
    };
    let stale = status.tree.is_none() || status.tree != Some(now()?);
    Ok(Some(Latest { status, stale }))
}

/// Ends the standing failure of a command that nobody will run again.
pub fn withdraw(project: &Project, command: &str) -> Result<()> {
    let _lock = lock(&project.state)?;
    update_ledger(&project.state, |ledger| ledger.withdraw(&as_kept(command)))
}

/// One lock for the log and all its views, so that they tell of the same run.
pub(super) fn lock(state: &State) -> Result<Lock> {
    state.lock(LEDGER_FILE)
}

pub(super) fn show(project: &Project, run: &RecordedRun, invocation: &Invocation) -> Result<()> {
    let state = &project.state;
    let result = &run.result;
    let failing = result.failures.iter().take(MOST_FAILING);
    let status = TestStatus {
        status: result.status,
        class: result.class,
        passed: result.passed,
        failed: result.failed,
        skipped: result.skipped,
        failing: failing.map(|failure| failure.id.clone()).collect(),
        signature: result.signature.clone(),
        headline: result.headline(),
        command: run.command.clone(),
        tree: if run.steady { run.tree.clone() } else { None },
        log: run.log.clone(),
        time: run.on.time,
    };
    state.write_json(STATUS_FILE, &status)?;
    let may_hide_skips = |failed_on: Option<&str>| skips::may_be_hidden(project, result, failed_on);
    update_ledger(state, |ledger| ledger.update(invocation, run, may_hide_skips))
}

fn update_ledger(state: &State, change: impl FnOnce(&mut Ledger)) -> Result<()> {
    let mut ledger: Ledger = state.read_json(LEDGER_FILE)?.unwrap_or_default();
    change(&mut ledger);
    state.write_json(LEDGER_FILE, &ledger)?;
    match ledger.page() {
        Some(page) => state.write(FAILED_FILE, page),
        None => state.remove(FAILED_FILE),
    }
}
