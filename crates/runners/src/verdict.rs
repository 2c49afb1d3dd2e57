//! The evidence weighed: passed, failed, no tests, or unknown.

use crate::diagnostics::{compiler_errors, fatal_line};
use crate::evidence::Evidence;
use crate::result::{Class, Outcome, Status, Test, TestResult};
use crate::runner::{Rule, Shape};
use crate::scan::Scan;
use crate::view::View;

impl Evidence<'_> {
    pub fn verdict(self) -> TestResult {
        let add =
            |sum: [u32; 3], more: [u32; 3]| [0, 1, 2].map(|at| sum[at].saturating_add(more[at]));
        let [passed, failed, skipped] =
            self.scans.iter().map(|(_, scan)| counts(scan)).fold([0; 3], add);
        let status = self.status(passed, failed);
        let counted = self
            .scans
            .iter()
            .any(|(_, scan)| scan.tally.seen || scan.saw(Rule::About) && scan.saw(Rule::Pass));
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
            ..TestResult::default()
        };
        if status == Status::Failed {
            self.explain(&mut result);
        }
        let ran_to_its_end = self.concluded() && self.end_shows() && !self.saw(Rule::Stopped);
        result.complete = match status {
            _ if self.saw(Rule::Quit) => false,
            Status::Passed => true,
            Status::Failed => {
                ran_to_its_end
                    && result.build_errors.is_empty()
                    && result.failures.len() == failed as usize
            }
            Status::NoTests => false,
            Status::Unknown => ran_to_its_end || self.succeeded(),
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
            (!ran && self.saw(Rule::NoTests), Status::NoTests),
            (faults || alarmed(&[Rule::Failed, Rule::Stopped]), Status::Failed),
            (
                self.saw(Rule::Quit),
                if self.exited_badly() { Status::Failed } else { Status::Unknown },
            ),
            (concluded && !ran && self.uncut(), Status::NoTests),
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
        // What failed may have been the step before the tests.
        let reached = !self.invocation.prepared || !self.scans.is_empty();
        self.exited_badly() && reached || !self.succeeded() && !under_way && explained()
    }
}

/// The tests that passed, failed and were skipped: by the summaries, or else by the lines that name
/// them.
fn counts(scan: &Scan) -> [u32; 3] {
    let listed = |outcome| scan.tests.iter().filter(|test| test.outcome == outcome).count() as u32;
    let skipped =
        if scan.tally.skipped > 0 { scan.tally.skipped } else { listed(Outcome::Skipped) };
    match scan.tally.seen {
        true => [
            scan.tally.passed().unwrap_or(0).saturating_sub(scan.hollow),
            scan.tally.failed,
            skipped,
        ],
        false => [
            listed(Outcome::Passed),
            scan.accounts.iter().filter(|account| !account.unloaded).count() as u32,
            skipped,
        ],
    }
}
