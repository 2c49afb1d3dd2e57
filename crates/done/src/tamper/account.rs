//! The runner's own account of which tests ran, before and after.

use std::collections::HashSet;

use runners::{Failure, Outcome, TestResult};

use super::case::{Case, Evidence, Fates, Report, Was};
use super::version::Version;
use crate::code::names_test;
use crate::code::tokens::literals;
use crate::diff::File;
use crate::finding::{Finding, RuleId};

fn ran(result: &TestResult) -> Option<usize> {
    Some((result.passed? + result.failed.unwrap_or(0)) as usize)
}

/// The same command's run on the starting tree.
fn before(evidence: &Evidence) -> Option<&TestResult> {
    evidence.past.at_start().find(|seen| seen.whole).map(|seen| &seen.result)
}

/// Whether each test check ran as many tests as before, and the new ones.
pub(super) fn all_ran(case: &Case, fates: &Fates) -> bool {
    let kept_all = |evidence: &Evidence| {
        Some(
            ran(&evidence.now.result)?
                >= ran(before(evidence).filter(|it| it.complete)?)? + fates.added,
        )
    };
    !case.evidence.is_empty()
        && case.evidence.iter().all(|evidence| kept_all(evidence) == Some(true))
}

/// Whether any test of the file ran. `None` if it has none, or a runner does not name those that
/// pass.
pub(super) fn ran_any_of(case: &Case, file: &File) -> Option<bool> {
    let runs = || case.evidence.iter().map(|evidence| &evidence.now.result.tests);
    let mut own = file
        .now()
        .units
        .iter()
        .filter(|it| it.is_test && !it.name.contains(['$', '%', '+']))
        .peekable();
    (own.peek().is_some()
        && runs().all(|tests| tests.iter().any(|test| test.outcome == Outcome::Passed)))
    .then(|| own.any(|own| runs().flatten().any(|test| names_test(&test.id, &own.name))))
}

/// Whether a test file has left a folder that the checks run.
pub(super) fn ran_beside_a_deleted_file(case: &Case) -> bool {
    let folder = |file: &File| file.path.strip_suffix(file.name()).map(str::to_owned);
    let left: HashSet<_> =
        case.diff.files.iter().filter(|it| it.is_test && !it.exists).map(folder).collect();
    case.diff
        .all_code()
        .any(|file| left.contains(&folder(file)) && ran_any_of(case, file) == Some(true))
}

pub(super) fn inspect(case: &Case, fates: &Fates, report: &mut Report) {
    for evidence in case.evidence.iter().filter(|evidence| evidence.now.result.complete) {
        let now = &evidence.now.result;
        let fewer =
            before(evidence).and_then(ran).zip(ran(now)).filter(|(before, now)| now < before);
        let skips = before(evidence).and_then(|before| before.skipped).zip(now.skipped);
        let more_skips =
            skips.is_some_and(|(before, now)| now as usize > before as usize + fates.added);
        let names_all = now.tests.iter().any(|test| test.outcome == Outcome::Passed);
        let is_missing = |failure: &&Failure| match now.outcome_of(&failure.id) {
            Some(outcome) => outcome == Outcome::Skipped,
            None if fates.explained.iter().any(|name| names_test(&failure.id, name)) => false,
            // A rename in a language that is not parsed keeps the count.
            None if names_all => fewer.is_some() || is_passed_by(case, &failure.id),
            None => fewer.is_some() && !fates.fewer || more_skips,
        };
        let failures = before(evidence).map_or(&[][..], |before| &before.failures);
        if let Some(failure) =
            failures.iter().find(is_missing).filter(|_| !went_with_its_code(case))
        {
            report.add(
                true,
                Finding::new(
                    RuleId::TestGone,
                    "",
                    format!("`{}` was failing, and no longer runs", failure.id),
                ),
            );
        } else if let Some((before, now)) = fewer.filter(|_| !fates.fewer) {
            let now = text::count(now, "test");
            let message = format!("`{}` ran {now} where it ran {before}", evidence.check);
            report.add(false, Finding::new(RuleId::FewerTests, "", message));
        }
        if (!failures.is_empty() || before(evidence).is_none())
            && evidence.now.passed()
            && let Some(file) = only_expectations_changed(case)
        {
            let message = "the stored expectation was rewritten, with no change to the code";
            report.add(
                !failures.is_empty(),
                Finding::new(RuleId::ExpectedRewritten, &file.path, message),
            );
        }
    }
}

/// The test is there under the same name, yet the runner passes it by.
fn is_passed_by(case: &Case, id: &str) -> bool {
    let name = id.rsplit(['>', ':']).next().unwrap_or(id).trim();
    let moved = case
        .evidence
        .iter()
        .flat_map(|it| &it.now.result.tests)
        .any(|test| names_test(&test.id, name));
    !moved
        && case
            .diff
            .all_code()
            .flat_map(|file| &file.now().units)
            .any(|test| test.is_test && test.name == name)
}

/// In a language that is not parsed, a source file that went with its tests is a feature removed.
fn went_with_its_code(case: &Case) -> bool {
    let is_source = |file: &&File| {
        !file.is_test && file.language().is_none() && config::test_code::is_code(&file.path)
    };
    case.diff.files.iter().filter(is_source).any(|file| !file.exists)
}

fn is_read_as_expected(case: &Case, data: &File) -> bool {
    case.diff.all_code().any(|file| {
        let mut failing =
            file.now().units.iter().filter(|test| test.is_test && case.was(test) == Was::Failing);
        failing.any(|test| {
            let test = Version::new(file, test);
            let compared_to =
                test.live().flat_map(|it| it.operands.iter().skip(1)).flat_map(|it| literals(it));
            compared_to.chain(test.data()).any(|value| value.ends_with(data.name()))
        })
    })
}

/// A snapshot or golden file that changed, if nothing else did that could turn a test green.
fn only_expectations_changed<'a>(case: &'a Case) -> Option<&'a File> {
    let is_expectation = |file: &&File| {
        let named =
            ["snap", "golden", "expected", "approved"].iter().any(|word| file.path.contains(word));
        file.existed
            && file.language().is_none()
            && (named || file.is_test && is_read_as_expected(case, file))
    };
    let is_idle = |file: &File| {
        file.is_prose()
            || !file.changes_source() && !file.changes_tests() && file.language().is_some()
    };
    let files = || case.diff.files.iter();
    files()
        .find(is_expectation)
        .filter(|_| files().all(|file| is_expectation(&file) || is_idle(file)))
}
