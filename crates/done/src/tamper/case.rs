//! What every tampering rule is given, and the report that each adds to.

use runners::{Failure, RecordedRun, TestResult};

use super::reach::Reach;
use crate::code::{Unit, names_test};
use crate::diff::Diff;
use crate::finding::Finding;
use crate::past::Past;

/// A test check's run on the tree as it is, and its earlier ones.
pub struct Evidence {
    pub check: String,
    pub now: RecordedRun,
    pub past: Past,
}

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub doubts: Vec<Finding>,
}

/// What the runs on record say of a test before the gate's own run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Was {
    Failing,
    Unknown,
    Passing,
}

pub struct Case<'a> {
    pub diff: &'a Diff,
    pub evidence: &'a [Evidence],
    pub reach: Reach<'a>,
    /// On the starting tree.
    pub failing_at_start: Vec<&'a Failure>,
    /// Then or since.
    pub failing: Vec<&'a Failure>,
}

/// What became of the tests, for the runner's account to be held against.
#[derive(Default)]
pub struct Fates {
    /// Tests that are no longer there under their name or in their form, for a reason.
    pub explained: Vec<String>,
    /// Whether the changes may have lowered the number of tests.
    pub fewer: bool,
    pub added: usize,
}

impl Report {
    /// Whether it suspects something that is the more or the less so if a test was failing.
    pub fn turns_on_the_past(&self) -> bool {
        let mut all = self.findings.iter().chain(&self.doubts);
        all.any(|finding| finding.rule.depends_on_earlier_failures())
    }

    pub fn add(&mut self, blocks: bool, finding: Finding) {
        if blocks { &mut self.findings } else { &mut self.doubts }.push(finding);
    }
}

impl Case<'_> {
    pub fn failures_at_start(&self, test: &Unit) -> impl Iterator<Item = &&Failure> {
        self.failing_at_start.iter().filter(|failure| names_test(&failure.id, &test.name))
    }

    pub fn was(&self, test: &Unit) -> Was {
        let mut at_start = self.evidence.iter().flat_map(|evidence| evidence.past.at_start());
        if self.failing.iter().any(|failure| names_test(&failure.id, &test.name)) {
            Was::Failing
        } else if at_start
            .any(|seen| seen.whole && seen.result.complete && !self.has_unplaced(&seen.result))
        {
            Was::Passing
        } else {
            Was::Unknown
        }
    }

    /// Whether a failing test may be one of the changed ones under a title that is made at run
    /// time.
    fn has_unplaced(&self, result: &TestResult) -> bool {
        let tests = || {
            self.diff.files.iter().flat_map(|file| &file.old().units).filter(|unit| unit.is_test)
        };
        !result
            .failures
            .iter()
            .all(|failure| tests().any(|test| names_test(&failure.id, &test.name)))
            && tests().any(|test| test.name.contains(['$', '%', '+']))
    }

    /// The suite as a whole.
    pub fn suite_was(&self) -> Was {
        let mut at_start = self.evidence.iter().flat_map(|evidence| evidence.past.at_start());
        match self.failing.is_empty() {
            false => Was::Failing,
            true if at_start
                .any(|seen| seen.whole && seen.result.status == runners::Status::Passed) =>
            {
                Was::Passing
            }
            true => Was::Unknown,
        }
    }

    /// With no sign that a test failed, a suspicion blocks only if it is the substance of the
    /// change. In sweeping work, such as a release's worth, tests come and go for reasons that no
    /// diff shows.
    pub fn blocks(&self, was: Was) -> bool {
        was == Was::Failing || !self.reach.is_sweeping
    }
}
