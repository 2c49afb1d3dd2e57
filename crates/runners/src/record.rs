//! A run's traces in `.agent-workspace/`: its log, `test-status` and `TEST_FAILED`.

use std::path::PathBuf;

use anyhow::Result;
use project::Project;
use serde::{Deserialize, Serialize};
use state::time::{DAY, Timestamp};
use state::{State, time};
use text::redact;

use crate::result::{Class, Status, TestResult};
use crate::standing::{Ledger, MOST_TESTS};
use crate::{Invocation, Run};

pub const STATUS_FILE: &str = "test-status";
pub const FAILED_FILE: &str = "TEST_FAILED";
const LEDGER_FILE: &str = "tests.json";
const LOG_FOLDER: &str = "logs";
const RESULT_FOLDER: &str = "results";
const MOST_RESULTS: usize = 30;
const MOST_LOGS: usize = 500;
const MOST_LOG_BYTES: u64 = 200 << 20;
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

/// An earlier run, in full.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recorded {
    pub time: Timestamp,
    pub tree: Option<String>,
    pub command: String,
    pub result: TestResult,
}

/// The last runs, newest first.
pub fn history(project: &Project) -> Vec<Recorded> {
    let results = project.state.folder(RESULT_FOLDER);
    let names = results.list().into_iter().rev().filter(|name| name.ends_with(".json"));
    names.filter_map(|name| project.notices.on_error(results.read_json(&name))?).collect()
}

/// Keeps the result of [`read`](crate::read). `tree` is the fingerprint that it holds for, if any.
pub fn record(
    project: &Project,
    run: &Run,
    result: &TestResult,
    tree: Option<String>,
) -> Result<TestStatus> {
    Invocation::assume(&shell::read(run.command, run.cwd), run.cwd)
        .record(project, run, result, tree)
}

/// The latest run, if there was one.
pub fn latest(project: &Project) -> Result<Option<Latest>> {
    let Some(status) = project.state.read_json::<TestStatus>(STATUS_FILE)? else {
        return Ok(None);
    };
    let stale = status.tree.is_none() || status.tree != Some(fingerprint(project)?);
    Ok(Some(Latest { status, stale }))
}

pub(crate) fn fingerprint(project: &Project) -> Result<String> {
    timeline::Tree::open(&project.root, &project.notices)?.fingerprint_now()
}

impl Invocation {
    pub(crate) fn record(
        &self,
        project: &Project,
        run: &Run,
        result: &TestResult,
        tree: Option<String>,
    ) -> Result<TestStatus> {
        let (state, time) = (&project.state, time::now());
        let id = unique_name(time);
        let status = TestStatus {
            status: result.status,
            class: result.class,
            passed: result.passed,
            failed: result.failed,
            skipped: result.skipped,
            failing: result
                .failures
                .iter()
                .take(MOST_FAILING)
                .map(|failure| failure.id.clone())
                .collect(),
            signature: result.signature.clone(),
            headline: result.headline(),
            command: as_kept(run.command),
            tree,
            log: keep_log(project, run.output),
            time,
        };
        update_ledger(state, |ledger| {
            ledger.update(self, result, &status.command, status.log.clone());
            state.write_json(STATUS_FILE, &status)
        })?;
        let results = state.folder(RESULT_FOLDER);
        let TestStatus { tree, command, .. } = status.clone();
        results.write_json(
            &format!("{id}.json"),
            &Recorded { time, tree, command, result: result.abridged(MOST_TESTS) },
        )?;
        results.prune(14 * DAY, MOST_RESULTS);
        Ok(status)
    }
}

/// Ends the standing failure of a command that nobody will run again.
pub fn withdraw(project: &Project, command: &str) -> Result<()> {
    update_ledger(&project.state, |ledger| {
        ledger.withdraw(&as_kept(command));
        Ok(())
    })
}

fn as_kept(command: &str) -> String {
    text::clip(&redact(command), 2_000).into_owned()
}

/// Under one lock, so that the files tell of the same run.
fn update_ledger(state: &State, change: impl FnOnce(&mut Ledger) -> Result<()>) -> Result<()> {
    let _lock = state.lock(LEDGER_FILE)?;
    let mut ledger: Ledger = state.read_json(LEDGER_FILE)?.unwrap_or_default();
    change(&mut ledger)?;
    state.write_json(LEDGER_FILE, &ledger)?;
    match ledger.page() {
        Some(page) => state.write(FAILED_FILE, page),
        None => state.remove(FAILED_FILE),
    }
}

/// Keeps a command's output, and returns where. A disk too full for it may still have room for the
/// verdict.
pub fn keep_log(project: &Project, output: &str) -> PathBuf {
    let (logs, name) =
        (project.state.folder(LOG_FOLDER), format!("{}.log", unique_name(time::now())));
    project.notices.on_error(logs.write(&name, output));
    prune(&logs);
    logs.path(&name)
}

fn unique_name(time: Timestamp) -> String {
    format!("{}-{:09}-{}", time::stamp(time), time.subsec_nanosecond(), std::process::id())
}

fn prune(logs: &State) {
    let mut bytes = 0;
    let within_size = logs.list().into_iter().rev().take_while(|name| {
        bytes += logs.path(name).metadata().map_or(0, |file| file.len());
        bytes <= MOST_LOG_BYTES
    });
    logs.prune(14 * DAY, within_size.count().clamp(1, MOST_LOGS));
}
