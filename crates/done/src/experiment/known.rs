//! What the real runs of a test check show, before any experiment.

use config::Check;
use runners::{Status, TestResult};
use state::time::Timestamp;

use super::failures::{Failed, only_in};

pub struct Known<'a> {
    pub check: &'a Check,
    pub now: &'a TestResult,
    /// It exits with 0 though a test fails, and is not known to have done so at the start.
    pub has_begun_to_hide_failures: bool,
    /// A run of the whole check on the starting tree.
    pub at_start: Option<&'a TestResult>,
    /// All the runs on the starting tree, also those of a few tests.
    pub any_at_start: Vec<&'a TestResult>,
    /// The runs during the work, each with when it ended, oldest first.
    pub since: Vec<(Timestamp, &'a TestResult)>,
}

impl Known<'_> {
    /// What was seen to fail at the start, and does not fail now.
    pub fn turned_green(&self) -> Vec<Failed> {
        self.any_at_start.iter().flat_map(|result| only_in(result, self.now)).collect()
    }

    pub fn started_green(&self) -> bool {
        self.at_start.is_some_and(|result| result.status != Status::Failed)
    }
}

/// How many tests ran, where the runner counts them.
pub fn ran(result: &TestResult) -> Option<u32> {
    Some(result.passed? + result.failed.unwrap_or(0))
}
