//! A test check's run on the starting tree, made afterwards in a copy. It says whether a test was
//! failing without the agent's changes.

use std::time::{Duration, Instant};

use config::Check;
use project::Project;
use runners::{Status, TestResult};
use timeline::{Snapshot, Tree};

use crate::scratch::{Experiment, Scratch};

/// A build starts cold in the copy, and the agent is waiting.
pub const LONGEST: Duration = Duration::from_secs(60);

/// How the tests stood `then`, if a copy can show it within `time`. They pass on the tree as it is
/// `now`.
pub fn rehearse(
    tree: &Tree,
    check: &Check,
    [then, now]: [&Snapshot; 2],
    time: Duration,
) -> Option<TestResult> {
    let project = Project::at(&tree.project, tree.notices());
    let experiment = Experiment::new(check, then, Instant::now() + time);
    let real = TestResult { status: Status::Passed, ..TestResult::default() };
    Some(Scratch::new(&project, tree, now).run_confirmed(&experiment, &real).ok()?.result)
}
