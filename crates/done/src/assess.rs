//! From a failed run, and what is known of each of its symptoms, to an outcome.

use std::collections::HashSet;

use config::{Check, CheckKind};
use runners::{Class, Diagnostic, RecordedRun, Status};

use crate::blame::{Blame, Failed, Symptom};
use crate::diff::{Diff, File, words};
use crate::policy::{OldFailures, Policy};
use crate::verdict::{Checked, Outcome, Problem, names};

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
    pub diff: &'a Diff,
    /// The tests that earlier test-first work left red.
    pub expected: &'a [String],
}

/// A run's problems, by whose they are.
#[derive(Default)]
struct Sorted {
    old: Vec<Problem>,
    new: Vec<Problem>,
    undecided: Vec<Problem>,
    /// One of the old ones is excused though it may fail in another way now.
    has_changed: bool,
}

impl Assessor<'_> {
    pub fn passed(&self, run: RecordedRun) -> Checked {
        Checked {
            run: Some(run),
            ..Checked::new(&self.check.name, Outcome::Passed, "passed".into())
        }
    }

    /// `blame` has an entry for each symptom. `untried` is why no run without the changes was had.
    pub fn assess(&self, failed: &Failed, blame: &[Blame], untried: Option<String>) -> Checked {
        let run = failed.run;
        let mut sorted = Sorted::default();
        for (&symptom, &blame) in failed.symptoms.iter().zip(blame) {
            let problem = failed.problem(symptom);
            sorted.has_changed |= blame != Blame::Old && self.is_listed(&problem);
            match self.decide(symptom, &problem, blame) {
                Blame::Old => sorted.old.push(problem),
                Blame::New | Blame::ProbablyNew => sorted.new.push(problem),
                Blame::Unclear | Blame::Unknown => sorted.undecided.push(problem),
            }
        }
        self.take_back_excuses(run, &mut sorted);
        let (outcome, reason) = self.outcome(run, &sorted, untried.as_deref());
        if outcome != Outcome::LeftOut {
            sorted.new.append(&mut sorted.undecided);
        }
        let is_guess = outcome == Outcome::Failed && blame.contains(&Blame::Unknown);
        Checked {
            new: sorted.new,
            old: sorted.old,
            note: if is_guess { untried } else { None },
            run: Some(run.clone()),
            ..Checked::new(&self.check.name, outcome, reason)
        }
    }

    /// The outcome of a run that has only old failures and left some of its work undone.
    pub fn incomplete(&self, mut checked: Checked, went_through_before: bool) -> Checked {
        if checked.outcome > Outcome::Old {
            return checked;
        }
        let old = names(&checked.old);
        if let Some(run) = checked.run.as_ref().filter(|run| went_through_before && !run.passed()) {
            let name = text::one_line(&run.command, 80);
            checked.new.push(Problem { name, detail: run.last_lines.clone() });
            checked.outcome = Outcome::Failed;
            checked.reason = "breaks off, which it did not before".into();
        } else if self.wants_proof() {
            checked.new.append(&mut checked.old);
            checked.outcome = Outcome::Failed;
            checked.reason = "ends early on an old failure, which hides the rest".into();
        } else if self.waits_for_other_tasks(&checked.old) {
            checked.outcome = Outcome::Expected;
            checked.reason =
                format!("lacks code that is yet to come ({old}), and may not get to the rest");
        } else {
            checked.outcome = Outcome::LeftOut;
            checked.reason = format!("fails as it did before ({old}), and may not get to the rest");
        }
        checked
    }

    /// Whether a run without the changes could tell anything about the symptom.
    pub fn needs_experiment(&self, failed: &Failed, symptom: Symptom) -> bool {
        let problem = failed.problem(symptom);
        let is_in_new_file = match symptom {
            Symptom::Diagnostic(diagnostic, _) => self.is_in_new_file(diagnostic),
            _ => false,
        };
        !is_in_new_file && !self.is_new_tests_own(symptom, &problem) && !self.is_listed(&problem)
    }

    pub fn has_no_diagnostics(&self, run: &RecordedRun) -> bool {
        self.check.kind == CheckKind::Test || run.diagnostics.is_empty()
    }

    /// Where no run settles it, the changes themselves may.
    fn decide(&self, symptom: Symptom, problem: &Problem, blame: Blame) -> Blame {
        if !self.policy.excuses() {
            // A routine that has written nothing has made no line untidy.
            let is_style = matches!(self.check.kind, CheckKind::Lint | CheckKind::Types);
            let is_untouched =
                self.wants_proof() && is_style && matches!(symptom, Symptom::Diagnostic(..));
            return if is_untouched { Blame::Old } else { Blame::New };
        }
        if self.is_listed(problem) {
            return Blame::Old;
        }
        match (symptom, blame) {
            (_, Blame::Old | Blame::Unclear) => blame,
            // A file that was moved keeps its lines.
            (Symptom::Diagnostic(found, _), _) if self.is_in_new_file(found) => {
                if self.diff.touches(&found.file, found.line) { Blame::New } else { Blame::Old }
            }
            (_, Blame::New) => blame,
            (Symptom::Diagnostic(found, _), Blame::Unknown) => self.by_changed_lines(found),
            _ if self.changes_only_prose(problem) => Blame::Unknown,
            _ => Blame::New,
        }
    }

    /// Lint is about the line that it names. A type error may come from a change elsewhere.
    fn by_changed_lines(&self, diagnostic: &Diagnostic) -> Blame {
        if self.concerns_changes(diagnostic) && !self.diff.files.iter().all(File::is_prose)
            || self.diff.touches(&diagnostic.file, diagnostic.line)
        {
            Blame::New
        } else if self.check.kind == CheckKind::Lint || self.diff.files.iter().all(File::is_prose) {
            Blame::Old
        } else {
            Blame::Unknown
        }
    }

    fn changes_only_prose(&self, problem: &Problem) -> bool {
        self.diff.files.iter().all(|file| {
            let is_named =
                problem.name.contains(file.name()) || problem.detail.contains(file.name());
            file.is_prose() && !is_named
        })
    }

    fn is_in_new_file(&self, diagnostic: &Diagnostic) -> bool {
        self.diff.get(&diagnostic.file).is_some_and(|file| !file.existed)
    }

    fn is_listed(&self, problem: &Problem) -> bool {
        let OldFailures::ExcusedWith(tests) = self.policy.old_failures else { return false };
        let is_bare = |test: &str| !test.contains(['.', ':', '/']);
        tests.iter().any(|test| {
            *test == problem.name || is_bare(test) && runners::same_test(test, &problem.name)
        })
    }

    /// On a board, tests are written before their code, and one task cannot wait for all the rest.
    fn waits_for_other_tasks(&self, old: &[Problem]) -> bool {
        matches!(self.policy.old_failures, OldFailures::ExcusedWith(_))
            && old.iter().any(|problem| lacks_something(&problem.detail))
    }

    /// Whether the agent is to clear away what keeps the work from being proven.
    fn wants_proof(&self) -> bool {
        matches!(self.policy.old_failures, OldFailures::ExcusedUnlessAsked(_))
    }

    fn take_back_excuses(&self, run: &RecordedRun, sorted: &mut Sorted) {
        let OldFailures::ExcusedUnlessAsked(request) = self.policy.old_failures else { return };
        sorted.new.append(&mut sorted.undecided);
        if self.check.kind == CheckKind::Test && sorted.new.is_empty() {
            let result = &run.result;
            let none_passes =
                result.passed.map_or(result.failures.is_empty(), |passed| passed == 0);
            let counts = |old: &mut Problem| {
                result.status != Status::NoTests && (none_passes || request.contains(&old.name))
            };
            sorted.new.extend(sorted.old.extract_if(.., counts));
        }
    }

    fn outcome(
        &self,
        run: &RecordedRun,
        sorted: &Sorted,
        untried: Option<&str>,
    ) -> (Outcome, String) {
        let Sorted { new, undecided, .. } = sorted;
        let is_test = self.check.kind == CheckKind::Test;
        if run.was_killed() {
            return (
                Outcome::Failed,
                format!("was killed after {:.0}s without finishing", run.seconds),
            );
        }
        if is_test && run.result.status == Status::NoTests {
            if self.check.takes_files() || new.is_empty() {
                return (Outcome::LeftOut, "ran no tests".into());
            }
            return (Outcome::Failed, "ran no tests, which is not a pass".into());
        }
        if self.is_test_first(run, new) {
            if self.policy.test_first {
                return (Outcome::Expected, "is red, as expected".into());
            }
            return (Outcome::Failed, "fails".into());
        }
        if self.blames_environment(run, &[&new[..], undecided].concat()) {
            return (Outcome::Environment, "cannot run here".into());
        }
        if !new.is_empty() {
            return (Outcome::Failed, how_it_failed(run));
        }
        if !undecided.is_empty() {
            let why = untried.unwrap_or("its output has changed, and names no test");
            let reason =
                format!("fails ({}), which may be old or new, because {why}", names(undecided));
            return (Outcome::LeftOut, reason);
        }
        if sorted.has_changed {
            (Outcome::Old, "fails where it failed before".into())
        } else if self.has_no_diagnostics(run) {
            (Outcome::Old, "fails as it did before".into())
        } else {
            (Outcome::Old, "fails, but not for these changes".into())
        }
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
            let failure = run.result.failures.iter().find(|failure| failure.id == problem.name);
            self.expected.contains(&problem.name)
                || self.is_new_tests_own(failure.map_or(Symptom::Output, Symptom::Test), problem)
        };
        !new.is_empty() && self.diff.only_tests_changed() && new.iter().all(is_expected)
    }

    /// A new test fails, or uses what has yet to be written.
    fn is_new_tests_own(&self, symptom: Symptom, problem: &Problem) -> bool {
        matches!(symptom, Symptom::Test(_)) && self.diff.is_new_test(&problem.name)
            || lacks_something(&problem.detail) && self.diff.has_new_tests_in(&problem.name)
    }

    /// A missing module, program or service is the agent's to mend only if its change brought it up
    /// or took it away.
    fn blames_environment(&self, run: &RecordedRun, new: &[Problem]) -> bool {
        if run.result.class != Some(Class::Environment)
            || !self.has_no_diagnostics(run)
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

fn how_it_failed(run: &RecordedRun) -> String {
    let has_result = run.kind == CheckKind::Test && run.result.status == Status::Failed;
    match run.exit_code {
        _ if run.cut_off => "failed, as far as there was time to run it".into(),
        _ if run.by == runners::Origin::Agent => {
            let command = text::one_line(&run.command, 80);
            format!(
                "is too slow to run now, and `{command}` {} on these files",
                run.result.headline()
            )
        }
        Some(code) if !has_result => format!("failed with exit code {code}"),
        _ => run.result.headline(),
    }
}

pub fn lacks_something(message: &str) -> bool {
    let message = message.to_lowercase();
    MISSING_SYMBOL.iter().any(|phrase| message.contains(phrase))
}

/// What an error says is missing: the words in its quotes, and the name before `: not found`.
pub fn subjects(message: &str) -> impl Iterator<Item = &str> {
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
