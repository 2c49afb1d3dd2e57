//! From a run and its past to an outcome: whose failure is it?

use std::collections::HashSet;

use config::{Check, CheckKind};
use runners::{Class, RecordedRun, Status};

use crate::diff::{Diff, words};
use crate::past::Past;
use crate::policy::{OldFailures, Policy};
use crate::{Checked, Diagnostic, Outcome, Problem};

/// How compilers and interpreters say that a test uses what has yet to be written.
const MISSING_SYMBOL: &[&str] = &[
    "cannot import name",
    "no module named",
    "has no attribute",
    "is not defined",
    "cannot find",
    "unresolved import",
    "failed to resolve",
    "no method named",
    "no function or associated",
    "no variant",
    "no field",
    "has no field",
    "no associated",
    "undeclared",
    "undefined",
    "unknown field",
    "does not provide an export",
    "no exported member",
    "named export",
    "does not exist on type",
    "is not a function",
    "is not a constructor",
    "could not be resolved",
    "unknown import symbol",
    "failed to load url",
    "arguments were supplied",
    "argument was supplied",
    "too many arguments",
    "unexpected keyword",
    "provides package",
    "is not in std",
    "no non-test go files",
    "filenotfounderror",
];

pub struct Assessor<'a> {
    pub policy: &'a Policy<'a>,
    pub check: &'a Check,
    pub past: &'a Past,
    pub diff: &'a Diff,
    /// The tests that earlier test-first work left red.
    pub expected: &'a [String],
}

impl Assessor<'_> {
    pub fn assess(&self, run: RecordedRun) -> Checked {
        let (old, new) = if run.passed() { Default::default() } else { self.problems(&run) };
        let result = &run.result;
        let is_test = self.check.kind == CheckKind::Test;
        let (outcome, reason) = match run.exit_code {
            _ if run.passed() => (Outcome::Passed, "passed".into()),
            None => {
                (Outcome::Failed, format!("was killed after {:.0}s without finishing", run.seconds))
            }
            _ if is_test && result.status == Status::NoTests => {
                match self.check.takes_files() || self.past.had_result(result) {
                    true => (Outcome::LeftOut, "ran no tests".into()),
                    false => (Outcome::Failed, "ran no tests, which is not a pass".into()),
                }
            }
            _ if self.is_test_first(&run, &new) => {
                if self.policy.test_first {
                    (Outcome::Expected, "is red, as expected".into())
                } else {
                    (Outcome::Failed, "fails".into())
                }
            }
            _ if self.blames_environment(&run, &new) => {
                (Outcome::Environment, "cannot run here".into())
            }
            _ if new.is_empty() && (is_test || run.diagnostics.is_empty()) => {
                (Outcome::Old, "fails as it did before".into())
            }
            _ if new.is_empty() => (Outcome::Old, "fails, but not for these changes".into()),
            _ if is_test && result.status == Status::Failed => (Outcome::Failed, result.headline()),
            Some(code) => (Outcome::Failed, format!("failed with exit code {code}")),
        };
        let name = self.check.name.clone();
        self.by_policy(Checked { name, outcome, reason, new, old, run: Some(run) })
    }

    fn by_policy(&self, mut checked: Checked) -> Checked {
        let is_test = self.check.kind == CheckKind::Test;
        match (self.policy.old_failures, checked.outcome) {
            (OldFailures::ExcusedWith(tests), Outcome::Failed) => {
                let is_listed = |problem: &Problem| {
                    let is_bare = |test: &str| !test.contains(['.', ':', '/']);
                    tests.iter().any(|test| {
                        *test == problem.name
                            || is_bare(test) && runners::same_test(test, &problem.name)
                    })
                };
                if !checked.new.is_empty() && checked.new.iter().all(is_listed) {
                    checked.old.append(&mut checked.new);
                    checked.outcome = Outcome::Old;
                    checked.reason = "fails where it failed before".into();
                }
            }
            (OldFailures::ExcusedUnlessAsked(request), Outcome::Old) if is_test => {
                let none_passes = checked.run.as_ref().is_some_and(|run| {
                    run.result.passed.map_or(run.result.failures.is_empty(), |passed| passed == 0)
                });
                let counts = |old: &mut Problem| none_passes || request.contains(&old.name);
                checked.new.extend(checked.old.extract_if(.., counts));
                if !checked.new.is_empty() {
                    checked.outcome = Outcome::Failed;
                    checked.reason = "fails".into();
                }
            }
            _ => {}
        }
        checked
    }

    /// The old ones and the new ones.
    fn problems(&self, run: &RecordedRun) -> (Vec<Problem>, Vec<Problem>) {
        let problem =
            |name: &str, detail: &str| Problem { name: name.into(), detail: detail.into() };
        let (result, mut all) = (&run.result, Vec::new());
        let diagnostics =
            if self.check.kind == CheckKind::Test { &[][..] } else { &run.diagnostics };
        for (diagnostic, had) in diagnostics.iter().zip(self.past.had_diagnostics(diagnostics)) {
            let Diagnostic { file, line, message } = diagnostic;
            let place = line.map_or(file.clone(), |line| format!("{file}:{line}"));
            all.push((
                had.unwrap_or_else(|| !self.concerns_changes(diagnostic)),
                problem(&place, message),
            ));
        }
        if all.is_empty() {
            let errors = result.build_errors.iter();
            all.extend(errors.map(|it| {
                (
                    self.past.had_build_error(it),
                    problem(it.file.as_deref().unwrap_or("error"), &it.message),
                )
            }));
        }
        let failures = result.failures.iter().filter(|failure| !run.flaky.contains(&failure.id));
        all.extend(
            failures.map(|it| (self.past.had_failure(it, result), problem(&it.id, &it.excerpt))),
        );
        // A run that broke off, or failed more tests than it named, may hide a new failure behind
        // the old ones.
        let unnamed = result.failed.is_some_and(|failed| failed as usize > result.failures.len());
        if all.is_empty() && run.flaky.is_empty() || unnamed && all.iter().all(|(old, _)| *old) {
            all.push((
                self.past.had_result(result),
                problem(&text::one_line(&run.command, 80), &run.last_lines),
            ));
        }
        let excuses = self.policy.start.is_some() && self.policy.old_failures != OldFailures::Count;
        let (old, new): (Vec<_>, Vec<_>) = all.into_iter().partition(|(old, _)| *old && excuses);
        let bare =
            |side: Vec<(bool, Problem)>| side.into_iter().map(|(_, problem)| problem).collect();
        (bare(old), bare(new))
    }

    /// With no baseline, lint counts on changed lines alone, and a type error also where changed
    /// code is used.
    fn concerns_changes(&self, diagnostic: &Diagnostic) -> bool {
        let Diagnostic { file, line, message } = diagnostic;
        let is_style = matches!(self.check.kind, CheckKind::Lint | CheckKind::Types)
            && !message.contains("error[E");
        let uses_changed_code = || self.diff.names_changed_code(diagnostic);
        !is_style
            || self.diff.touches(file, *line)
            || self.check.kind == CheckKind::Types && uses_changed_code()
    }

    fn is_test_first(&self, run: &RecordedRun, new: &[Problem]) -> bool {
        let is_expected = |problem: &Problem| {
            let is_test = run.result.failures.iter().any(|failure| failure.id == problem.name);
            self.expected.contains(&problem.name)
                || is_test && self.diff.is_new_test(&problem.name)
                || lacks_something(&problem.detail) && self.diff.has_new_tests_in(&problem.name)
        };
        !new.is_empty() && self.diff.only_tests_changed() && new.iter().all(is_expected)
    }

    /// A missing module, program or service is the agent's to mend only if its change brought it up
    /// or took it away.
    fn blames_environment(&self, run: &RecordedRun, new: &[Problem]) -> bool {
        if run.result.class != Some(Class::Environment)
            || self.check.kind != CheckKind::Test && !run.diagnostics.is_empty()
            || new.is_empty()
        {
            return false;
        }
        let missing: HashSet<_> =
            new.iter().flat_map(|problem| subjects(&problem.detail)).collect();
        !self.diff.changes_use_of(&missing)
            && !new.iter().any(|problem| self.diff.is_new_test(&problem.name))
    }
}

pub fn lacks_something(message: &str) -> bool {
    let message = message.to_lowercase();
    MISSING_SYMBOL.iter().any(|phrase| message.contains(phrase))
}

/// What an error says is missing: the words in its quotes, and the name before `: not found`.
fn subjects(message: &str) -> impl Iterator<Item = &str> {
    let quoted = message.lines().flat_map(|line| line.split(['\'', '"', '`']).skip(1).step_by(2));
    let pieces = |line| {
        let pieces: Vec<_> = str::split(line, ": ").collect();
        let lacks = |pair: &&[&str]| {
            ["not found", "No such file", "denied"].iter().any(|sign| pair[1].contains(sign))
        };
        pieces.windows(2).find(lacks).map(|pair| pair[0])
    };
    let named = message.lines().filter_map(pieces);
    let packages =
        message.split(" package ").skip(1).filter_map(|rest| rest.split_whitespace().next());
    quoted.chain(named).chain(packages).filter_map(|name| name.rsplit('/').next()).flat_map(words)
}
