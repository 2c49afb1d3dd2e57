//! A `check` step: the gate's verdict on the tree, against the run's starting tree.

use anyhow::{Result, ensure};
use config::{Check, CheckKind, Config};
use done::{Checked, Finding, Gate, Outcome, Request, Start, Verdict};
use formats::artifacts::Wrong;
use runners::TestResult;
use state::time;

use super::Run;
use super::prompt::OUTPUT;
use super::record::Job;
use crate::healing::{Class, Failure};
use crate::routine::Step;

/// Of the problems of one check.
const MOST_LINES: usize = 400;

impl Run {
    /// `which` is `all`, a kind of check or the name of one.
    pub(super) fn checks_named(&self, which: &str) -> Vec<Check> {
        let is_meant = |check: &&Check| {
            ["all", &check.name, &format!("{:?}", check.kind)]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(which))
        };
        let counting = |check: &Check| match check
            .run
            .strip_prefix("go test")
            .filter(|_| self.routine.definition.count_tests)
        {
            Some(rest) if !rest.contains(" -json") => {
                Check { run: format!("go test -v{rest}"), ..check.clone() }
            }
            _ => check.clone(),
        };
        self.config.checks.iter().filter(is_meant).map(counting).collect()
    }

    fn gate(&self, which: &str) -> Result<(Gate, Start)> {
        let config = Config { checks: self.checks_named(which), ..self.config.clone() };
        let start = Start {
            snapshot: self.record.start.clone(),
            time: self.record.baseline.unwrap_or(self.record.started),
        };
        Ok((Gate::open(&self.project.with_config(config))?, start))
    }

    pub(super) fn suppressions(&self) -> Result<Vec<String>> {
        let ((gate, start), own) = (self.gate("all")?, self.record.ledger.paths(0, |_| true));
        Ok(gate
            .suppressions(&start)?
            .iter()
            .filter(|it| own.contains(&*it.path))
            .map(Finding::to_string)
            .collect())
    }

    pub(super) fn check(
        &mut self,
        step: &Step,
        which: &str,
        job: &mut Job,
    ) -> Result<Option<Failure>> {
        self.seen.take();
        let mut verdict = self.verdict(step, which)?;
        ensure!(verdict.checks.iter().all(|check| check.run.is_some()), self.out_of_time());
        let (tests, request) = (self.checks_named(which), self.request());
        let is_test = |name: &str| {
            tests.iter().any(|check| check.name == name && check.kind == CheckKind::Test)
        };
        for check in &mut verdict.checks {
            harden(step.strict, is_test(&check.name), &request, check);
        }
        self.record.caveats = verdict.for_person();
        let results = || {
            verdict
                .checks
                .iter()
                .filter(|it| is_test(&it.name))
                .flat_map(|it| &it.run)
                .map(|run| &run.result)
        };
        job.product.passed = results().filter_map(|result| result.passed).sum();
        let passing = results()
            .flat_map(|result| &result.tests)
            .filter(|test| test.outcome == runners::Outcome::Passed);
        job.product.passing = passing.map(|test| test.id.clone()).collect();

        let mut failure = failure_in(&verdict);
        if let (None, Some(proof)) = (&failure, &self.options.proof) {
            failure = proof()?.map(|text| Failure::new(Class::Assertion, text));
        }
        let states = verdict.checks.iter().map(|check| {
            let failing: Vec<_> = check
                .new
                .iter()
                .chain(&check.old)
                .map(|it| text::one_line(&it.name, 100))
                .collect();
            format!("`{}` {}. {}\n", check.name, check.reason, text::listing(&failing, 10))
        });
        self.record.checks = states.collect();
        let name = self.new_folder(job);
        let folder = self.folder.folder(&name);
        folder
            .write(OUTPUT, failure.as_ref().map_or(&self.record.checks, |failure| &failure.text))?;
        for (check, run) in
            verdict.checks.iter().filter_map(|check| Some((check, check.run.as_ref()?)))
        {
            let log = fs_err::read(&run.log).unwrap_or_default();
            self.project
                .notices
                .on_error(folder.write(&format!("{}.log", text::file_name(&check.name)), log));
        }
        if !step.has_work() {
            job.product.folder = name;
        }
        Ok(failure)
    }

    fn verdict(&mut self, step: &Step, which: &str) -> Result<Verdict> {
        let ((gate, start), is_untouched) = (self.gate(which)?, self.record.ledger.mark() == 0);
        // With no start, a check that takes files gets them all.
        let against = (!step.strict && !is_untouched).then_some(&start);
        let (time, reuse) = (Some(self.time_left()?), !self.record.unsettled);
        let mut verdict =
            gate.judge(&Request { start: against, time, reuse, ..Request::baseline() })?;
        if step.strict && !is_untouched {
            verdict.findings = gate.tampering(&start)?;
        }
        let own = self.record.ledger.paths(0, |_| true);
        let is_persons =
            |path: &String| verdict.changed.contains(path) && !own.contains(path.as_str());
        verdict.findings.retain(|finding| !is_persons(&finding.path));
        verdict.doubts.retain(|doubt| !is_persons(&doubt.path));
        if which == "all" {
            self.record.unsettled = false;
            self.record.baseline = self.record.baseline.or(is_untouched.then(time::now));
        }
        Ok(verdict)
    }
}

/// A routine's work is finished work, so it has no test-first excuse. An old failure excuses nothing either where no
/// test passes beside it, or where the request names it.
fn harden(strict: bool, is_test: bool, request: &str, check: &mut Checked) {
    let none_passes = |result: &TestResult| {
        result.passed.map_or(result.failures.is_empty(), |passed| passed == 0)
    };
    let proves_nothing = is_test && check.run.as_ref().is_some_and(|run| none_passes(&run.result));
    if check.outcome == Outcome::Old {
        check.new.extend(check.old.extract_if(.., |old| {
            strict || proves_nothing || is_test && request.contains(&old.name)
        }));
    }
    if matches!(check.outcome, Outcome::Old | Outcome::Expected) && !check.new.is_empty() {
        (check.outcome, check.reason) = (Outcome::Failed, "fails".into());
    }
}

fn failure_in(verdict: &Verdict) -> Option<Failure> {
    let open: Vec<_> = verdict
        .checks
        .iter()
        .filter(|it| !matches!(it.outcome, Outcome::Passed | Outcome::Old))
        .collect();
    let class_of = |check: &&Checked| match check.run.as_ref().and_then(|run| run.result.class) {
        _ if check.outcome == Outcome::Environment => Class::Environment,
        // The gate holds that the change brought it about, as with an import of what is not installed.
        Some(runners::Class::Environment) => Class::Compile,
        class => class.map_or(Class::Check, Class::from),
    };
    let classes: Vec<_> = open.iter().map(class_of).collect();
    let worst = [Class::Environment, Class::Compile, Class::Assertion, Class::Timeout]
        .into_iter()
        .find(|it| classes.contains(it));
    let class = match verdict.findings.iter().any(|finding| !finding.rule.asks_for_more_work()) {
        true => Class::Tampering,
        false if open.is_empty() && verdict.findings.is_empty() => return None,
        false => worst.unwrap_or(Class::Check),
    };
    let mut lines: Vec<_> =
        verdict.findings.iter().map(|finding| format!("Not accepted: {finding}")).collect();
    for check in &open {
        lines.push(format!("The check `{}` {}.", check.name, check.reason));
        lines.extend(check.details(MOST_LINES));
    }
    let lacks_test = open.iter().all(|check| check.outcome == Outcome::LeftOut)
        && verdict.findings.iter().all(|finding| finding.rule.asks_for_a_test());
    Some(Failure {
        headline: verdict.headline(),
        signature: verdict.signature(),
        count: open.iter().map(|check| check.new.len()).sum(),
        wrong: lacks_test.then_some(Wrong::Test),
        ..Failure::new(class, lines.join("\n"))
    })
}
