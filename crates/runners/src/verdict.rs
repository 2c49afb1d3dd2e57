//! The evidence weighed: passed, failed, no tests, or unknown.

use crate::diagnostics::{compiler_errors, fatal_line};
use crate::evidence::Evidence;
use crate::result::{Class, Outcome, Status, Test, TestResult};
use crate::runner::{Rule, Shape};
use crate::scan::Scan;
use crate::view::View;

const FAILING: &[Rule] = &[Rule::Failed, Rule::RanAndFailed, Rule::Stopped, Rule::WentOn];

impl Evidence<'_> {
    pub fn verdict(self) -> TestResult {
        let add =
            |sum: [u32; 3], more: [u32; 3]| [0, 1, 2].map(|at| sum[at].saturating_add(more[at]));
        let [passed, failed, skipped] =
            self.scans.iter().map(|(_, scan)| counts(scan)).fold([0; 3], add);
        let status = self.status(passed, failed);
        // A list of tests counts them only if none of it was cut off.
        let listed = |scan: &Scan| scan.saw(Rule::About) && scan.saw(Rule::Pass);
        let is_list_whole = self.view == View::Whole || status != Status::Passed;
        let counted =
            self.scans.iter().any(|(_, scan)| scan.tally.seen || is_list_whole && listed(scan));
        let given = |count: u32| {
            (status == Status::NoTests || counted && status != Status::Unknown).then_some(count)
        };
        let runners = self
            .scans
            .iter()
            .map(|(runner, _)| runner)
            .filter(|runner| runner.shape != Shape::Launcher);
        let mut result = TestResult {
            status,
            runners: runners.map(|runner| runner.name.to_owned()).collect(),
            passed: given(passed),
            failed: given(failed).or((failed > 0).then_some(failed)),
            skipped: given(skipped),
            untold: status == Status::Unknown && self.saw(Rule::Untold),
            ..TestResult::default()
        };
        if status == Status::Failed {
            self.explain(&mut result);
        }
        let ran_to_its_end = || self.concluded() && self.end_shows() && !self.stopped_early();
        let lacks_tests = self.scans.iter().any(|(_, scan)| scan.lacks_tests);
        result.went_past_errors = !result.build_errors.is_empty() && ran_to_its_end();
        result.complete = match status {
            _ if self.saw(Rule::Quit) || lacks_tests => false,
            Status::Passed => true,
            Status::Failed => {
                // Only a count of all failures shows that none was cut off.
                let is_counted = self.uncut() && self.scans.iter().any(|(_, scan)| scan.tally.seen);
                ran_to_its_end()
                    && (self.view == View::Whole || is_counted)
                    && result.build_errors.is_empty()
                    && result.failures.len() == failed as usize
            }
            Status::NoTests => false,
            Status::Unknown if self.saw(Rule::Untold) => false,
            Status::Unknown => ran_to_its_end() || self.succeeded(),
        };
        let others = self.scans.into_iter().map(|(_, scan)| scan.tests);
        result.tests = others.reduce(|all, more| [all, more].concat()).unwrap_or_default();
        result.tests.splice(
            ..0,
            result
                .failures
                .iter()
                .map(|failure| Test { id: failure.id.clone(), outcome: Outcome::Failed }),
        );
        result
    }

    fn status(&self, passed: u32, failed: u32) -> Status {
        // Where each test is listed, the list says better whether one ran.
        let ran = passed > 0 || self.saw(Rule::Ran) && !self.saw(Rule::About);
        let none_ran = !ran && !self.saw(Rule::Untold);
        let alarmed =
            |rules: &[Rule]| !self.runner_succeeded() && rules.iter().any(|rule| self.saw(*rule));
        let named = self.accounts().any(|account| !account.empty);
        let faults = self.scans.iter().any(|(_, scan)| scan.tally.faults > 0);
        let concluded = self.concluded();
        // The first that holds decides.
        let findings = [
            (
                failed > 0 || named || self.timed_out() || alarmed(&[Rule::Unbuilt, Rule::Timeout]),
                Status::Failed,
            ),
            (none_ran && self.saw(Rule::NoTests), Status::NoTests),
            (faults || alarmed(FAILING), Status::Failed),
            (
                self.saw(Rule::Quit),
                if self.exited_badly() { Status::Failed } else { Status::Unknown },
            ),
            (concluded && none_ran && self.uncut(), Status::NoTests),
            (concluded && self.exited_badly(), Status::Failed),
            (concluded && ran && (self.uncut() || self.succeeded()), Status::Passed),
            (!concluded && (alarmed(&[Rule::Stumble]) || self.broke_off()), Status::Failed),
        ];
        findings
            .into_iter()
            .find_map(|(holds, status)| holds.then_some(status))
            .unwrap_or(Status::Unknown)
    }

    /// Whether a run without a summary is known to have failed.
    fn broke_off(&self) -> bool {
        let under_way =
            self.scans.iter().any(|(_, scan)| !scan.tests.is_empty() || scan.summaries > 0);
        let fatal = || {
            fatal_line(self.output, self.cwd).is_some_and(|(class, _)| class != Class::Assertion)
        };
        let explained = || {
            self.view < View::Gappy && fatal() || !compiler_errors(self.output, self.cwd).is_empty()
        };
        let has_failed = self.exited_badly() || !self.succeeded() && !under_way && explained();
        has_failed && self.reached_tests()
    }

    /// In `lint && test`, what failed may have been the step before the tests.
    fn reached_tests(&self) -> bool {
        let began = self.scans.iter().any(|(runner, _)| runner.shape != Shape::Launcher);
        let needs_build = self.invocation.runners.iter().any(|runner| runner.prebuilt);
        began
            || needs_build && !compiler_errors(self.output, self.cwd).is_empty()
            || !self.invocation.earlier.may_have_failed(self.output)
    }
}

/// The tests that passed, failed and were skipped: by the summaries, or else by the lines that name
/// them.
fn counts(scan: &Scan) -> [u32; 3] {
    let listed = |outcome| scan.tests.iter().filter(|test| test.outcome == outcome).count() as u32;
    let skipped =
        if scan.tally.skipped > 0 { scan.tally.skipped } else { listed(Outcome::Skipped) };
    if scan.tally.seen {
        let passed = scan.tally.passed().unwrap_or_else(|| listed(Outcome::Passed));
        return [passed.saturating_sub(scan.hollow), scan.tally.failed, skipped];
    }
    let failed = scan.accounts.iter().filter(|account| !account.unloaded).count() as u32;
    [listed(Outcome::Passed), failed, skipped]
}
