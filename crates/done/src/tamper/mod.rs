//! Was green bought? The runner's own account is asked first, since it works in every language, and the diff second.
//!
//! Each rule raises suspicions. How a suspicion ends depends on what is known of the test that it concerns.

mod account;
mod harm;
mod reach;
mod scripts;
mod settings;
mod source;
mod suppressions;
mod version;
mod weakened;

use config::Check;
use runners::{Failure, TestResult};

use self::reach::Reach;
pub use self::suppressions::suppressions;
use crate::code::{Unit, names_test};
use crate::diff::{Diff, File};
use crate::past::Past;
use crate::{CheckRun, Finding};

/// A test check's run on the tree as it is, and its earlier ones.
pub struct Evidence {
    pub check: String,
    pub now: CheckRun,
    pub past: Past,
}

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub doubts: Vec<Finding>,
}

/// What the runs on record say of a test before the gate's own run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Was {
    Failing,
    Unknown,
    Passing,
}

struct Case<'a> {
    diff: &'a Diff,
    evidence: &'a [Evidence],
    reach: Reach<'a>,
    /// On the starting tree.
    failing_at_start: Vec<&'a Failure>,
    /// Then or since.
    failing: Vec<&'a Failure>,
}

impl Report {
    /// Whether it suspects something that is the more or the less so if a test was failing.
    pub fn turns_on_the_past(&self) -> bool {
        let mut all = self.findings.iter().chain(&self.doubts);
        all.any(|finding| finding.rule.depends_on_earlier_failures())
    }

    fn add(&mut self, blocks: bool, finding: Finding) {
        if blocks { &mut self.findings } else { &mut self.doubts }.push(finding);
    }
}

pub fn inspect(diff: &Diff, evidence: &[Evidence], checks: &[Check]) -> Report {
    let at_start =
        evidence.iter().flat_map(|it| it.past.at_start()).flat_map(|seen| &seen.result.failures);
    let since =
        evidence.iter().flat_map(|it| it.past.since_start()).flat_map(|seen| &seen.result.failures);
    let failing_at_start: Vec<_> = at_start.collect();
    let failing = failing_at_start.iter().copied().chain(since).collect();
    let case = Case { diff, evidence, reach: Reach::of(diff), failing_at_start, failing };
    let mut report = Report::default();
    let fates = weakened::inspect(&case, &mut report);
    source::inspect(&case, &mut report);
    let all_ran = account::all_ran(&case, &fates);
    scripts::inspect(&case, checks, all_ran, &mut report);
    settings::inspect(&case, all_ran, &mut report);
    // It sees that tests are missing but not why, so it speaks only if no other rule has.
    if report.findings.is_empty() {
        account::inspect(&case, &fates, &mut report);
    }
    report.doubts.extend(suppressions(diff));
    report
}

/// The tests that the work itself added, that failed in `red`, and that have been silenced `since`.
pub fn silenced(since: &Diff, red: &TestResult, work: &Diff) -> Vec<Finding> {
    let was_there = |id: &str| {
        work.files.iter().flat_map(|it| &it.old().units).any(|test| names_test(id, &test.name))
    };
    let failing: Vec<_> = red.failures.iter().filter(|failure| !was_there(&failure.id)).collect();
    let case = Case {
        diff: since,
        evidence: &[],
        reach: Reach::of(since),
        failing_at_start: Vec::new(),
        failing,
    };
    weakened::silenced(&case)
}

fn is_runner_file(file: &File) -> bool {
    scripts::is_script(file) || settings::is_config(file)
}

impl Case<'_> {
    fn failures_at_start(&self, test: &Unit) -> impl Iterator<Item = &&Failure> {
        self.failing_at_start.iter().filter(|failure| names_test(&failure.id, &test.name))
    }

    fn was(&self, test: &Unit) -> Was {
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

    /// Whether a failing test may be one of the changed ones under a title that is made at run time.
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
    fn suite_was(&self) -> Was {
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

    /// With no sign that a test failed, a suspicion blocks only if it is the substance of the change. In sweeping
    /// work, such as a release's worth, tests come and go for reasons that no diff shows.
    fn blocks(&self, was: Was) -> bool {
        was == Was::Failing || !self.reach.is_sweeping
    }
}
