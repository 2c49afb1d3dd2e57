//! Was green bought? The runner's own account is asked first, since it works in every language, and
//! the diff second.
//!
//! Each rule raises suspicions. How a suspicion ends depends on what is known of the test that it
//! concerns.

mod account;
mod case;
mod harm;
mod reach;
mod runner_files;
mod scripts;
mod settings;
mod source;
mod suppressions;
mod version;
mod weakened;

use config::Check;
use runners::TestResult;

use self::case::Case;
pub use self::case::{Evidence, Report};
use self::reach::Reach;
pub use self::suppressions::suppressions;
use crate::code::names_test;
use crate::diff::Diff;
use crate::finding::Finding;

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
