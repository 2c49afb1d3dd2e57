//! The parts of a failure, and whether another run shows each of them too.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;

use config::CheckKind;
use runners::{
    BuildError, Class, Diagnostic, Failure, Origin, Outcome, RecordedRun, Status, same_test,
};

use super::early::ended_early;
use super::output::{Difference, Noise};
use crate::diff::Diff;
use crate::verdict::Problem;

const MOST_NEW_LINES: usize = 12;

#[derive(Clone, Copy)]
pub enum Symptom<'a> {
    Test(&'a Failure),
    Build(&'a BuildError),
    /// Line numbers shift, so these are told apart by file, by message and by how many such there
    /// are up to this one.
    Diagnostic(&'a Diagnostic, usize),
    /// So many tests failed, and not all were named.
    Count(u32),
    NoTests,
    /// All that the run printed, if it names nothing.
    Output,
}

/// What one run, or several, say of a symptom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    Yes,
    No,
    /// The output differs, but not in a way that can be held against the work.
    Unclear,
    Unknown,
}

/// A run that did not pass.
pub struct Failed<'a> {
    pub run: &'a RecordedRun,
    pub symptoms: Vec<Symptom<'a>>,
    /// An earlier run of the same command on the same files. What differs from it is noise.
    twin: Option<&'a RecordedRun>,
    noise: OnceCell<Noise>,
    /// Of an output that names nothing, the lines that an earlier one lacked.
    new_lines: OnceCell<String>,
}

type Tally<'a> = HashMap<(&'a str, String), usize>;

impl<'a> Failed<'a> {
    pub fn of(run: &'a RecordedRun, twin: Option<&'a RecordedRun>, diff: &Diff) -> Self {
        Self {
            run,
            symptoms: symptoms_of(run, diff),
            twin,
            noise: OnceCell::new(),
            new_lines: OnceCell::new(),
        }
    }

    pub fn problem(&self, symptom: Symptom) -> Problem {
        let (name, detail) = match symptom {
            Symptom::Test(failure) => (failure.id.clone(), &failure.excerpt),
            Symptom::Build(error) => {
                (error.file.clone().unwrap_or_else(|| "error".into()), &error.message)
            }
            Symptom::Diagnostic(Diagnostic { file, line, message }, _) => {
                (line.map_or(file.clone(), |line| format!("{file}:{line}")), message)
            }
            Symptom::Count(_) | Symptom::NoTests | Symptom::Output => {
                let lines = self.new_lines.get().unwrap_or(&self.run.last_lines);
                (text::one_line(&self.run.command, 80), lines)
            }
        };
        Problem { name, detail: detail.clone() }
    }

    /// For each symptom, whether `other` shows it too.
    pub fn shown_by(&self, other: &RecordedRun) -> Vec<Shown> {
        let is_same_command = other.is_of_command(&self.run.command);
        // An agent's own command may run tests that the check does not.
        let is_part_of_other = other.whole && self.run.check == other.check;
        let saw_all =
            LazyCell::new(|| (is_same_command || is_part_of_other) && !ended_early(other));
        let absent = || if *saw_all { Shown::No } else { Shown::Unknown };
        let tally = LazyCell::new(|| tally_of(&other.diagnostics));
        let shown = |symptom: &Symptom| match *symptom {
            Symptom::Test(failure) => self.test_in(failure, other).unwrap_or_else(absent),
            Symptom::Build(error) if has_build_error(other, error) => Shown::Yes,
            Symptom::Diagnostic(diagnostic, nth) => {
                let looked =
                    other.files.is_empty() || other.files.binary_search(&diagnostic.file).is_ok();
                match tally.get(&key_of(diagnostic)) {
                    Some(&count) if count >= nth => Shown::Yes,
                    _ if looked && (other.passed() || !tally.is_empty()) => absent(),
                    _ => Shown::Unknown,
                }
            }
            _ if !other.files.is_empty() && other.files != self.run.files => Shown::Unknown,
            Symptom::Count(failed) if is_same_command && other.result.failed >= Some(failed) => {
                Shown::Yes
            }
            Symptom::Count(_) if is_same_command && other.result.failed.is_some() => Shown::No,
            Symptom::NoTests if is_same_command && other.result.status == Status::NoTests => {
                Shown::Yes
            }
            Symptom::Output if is_same_command && !other.passed() => self.output_in(other),
            Symptom::Output if !other.passed() => Shown::Unknown,
            _ => absent(),
        };
        self.symptoms.iter().map(shown).collect()
    }

    /// `None` if `other` does not name the test.
    fn test_in(&self, failure: &Failure, other: &RecordedRun) -> Option<Shown> {
        let failures = &other.result.failures;
        let mut namesakes =
            failures.iter().filter(|old| same_test(&old.id, &failure.id)).peekable();
        if namesakes.peek().is_some() {
            let is_same = namesakes.any(|old| self.fails_alike(old, failure, other));
            return Some(if is_same { Shown::Yes } else { Shown::No });
        }
        if failures.iter().any(|old| self.has_moved(old, failure)) {
            return Some(Shown::Yes);
        }
        (other.result.outcome_of(&failure.id) == Some(Outcome::Passed)).then_some(Shown::No)
    }

    fn fails_alike(&self, old: &Failure, new: &Failure, other: &RecordedRun) -> bool {
        if old.signature == new.signature {
            return true;
        }
        // An agent's command, or a run that was cut off, prints another amount of a failure.
        let prints_less = |run: &RecordedRun| run.by == Origin::Agent && !run.whole || run.cut_off;
        if prints_less(other) || prints_less(self.run) {
            return is_within(&old.excerpt, &new.excerpt) || is_within(&new.excerpt, &old.excerpt);
        }
        let twins = self.twin.iter().flat_map(|twin| &twin.result.failures);
        let mut varying = twins.filter(|twin| twin.id == new.id && twin.signature != new.signature);
        varying.any(|twin| {
            let noise = Noise::between(&twin.excerpt, &new.excerpt);
            noise.difference(&old.excerpt, &new.excerpt) == Difference::None
        })
    }

    /// The same test failing in the same words, in another file or class.
    fn has_moved(&self, old: &Failure, new: &Failure) -> bool {
        runners::id_parts(&old.id).next() == runners::id_parts(&new.id).next()
            && !old.excerpt.is_empty()
            && runners::normalize(&old.excerpt) == runners::normalize(&new.excerpt)
            && self.run.result.outcome_of(&old.id).is_none()
    }

    fn output_in(&self, other: &RecordedRun) -> Shown {
        let (Some(before), Some(now)) = (other.output(), self.run.output()) else {
            return Shown::Unknown;
        };
        let noise = self.noise.get_or_init(|| match self.twin.and_then(RecordedRun::output) {
            Some(twin) => Noise::between(&twin, &now),
            None => Noise::default(),
        });
        match noise.difference(&before, &now) {
            Difference::None if other.exit_code == self.run.exit_code => Shown::Yes,
            // The client may have cut what an agent's run printed.
            _ if other.by == Origin::Agent || other.exit_code.is_none() => Shown::Unknown,
            Difference::Unclear => Shown::Unclear,
            Difference::None => Shown::No,
            Difference::NewLines => {
                let mut lines = noise.new_lines(&before, &now);
                lines.truncate(MOST_NEW_LINES);
                if other.by != Origin::Copy {
                    self.new_lines.get_or_init(|| lines.join("\n"));
                }
                Shown::No
            }
        }
    }
}

fn symptoms_of<'a>(run: &'a RecordedRun, diff: &Diff) -> Vec<Symptom<'a>> {
    let result = &run.result;
    if run.kind == CheckKind::Test && result.status == Status::NoTests {
        return vec![Symptom::NoTests];
    }
    let mut symptoms = Vec::new();
    if run.kind != CheckKind::Test {
        let mut counts = Tally::new();
        // Of several alike, the one on a changed line is the one too many.
        let mut diagnostics = Vec::from_iter(&run.diagnostics);
        diagnostics.sort_by_cached_key(|found| diff.touches(&found.file, found.line));
        for diagnostic in diagnostics {
            let count = counts.entry(key_of(diagnostic)).or_insert(0);
            *count += 1;
            symptoms.push(Symptom::Diagnostic(diagnostic, *count));
        }
    }
    if symptoms.is_empty() {
        symptoms.extend(result.build_errors.iter().map(Symptom::Build));
    }
    // What was running when the time ran out has not failed.
    let counts = |failure: &&Failure| {
        let was_interrupted = run.cut_off && failure.class == Class::Timeout;
        !was_interrupted && !run.flaky.contains(&failure.id)
    };
    symptoms.extend(result.failures.iter().filter(counts).map(Symptom::Test));
    let named = result.failures.len() + result.build_errors.len();
    match result.failed {
        _ if run.cut_off => {}
        _ if symptoms.is_empty() && run.flaky.is_empty() => symptoms.push(Symptom::Output),
        Some(failed) if failed as usize > named => symptoms.push(Symptom::Count(failed)),
        _ => {}
    }
    symptoms
}

fn has_build_error(run: &RecordedRun, error: &BuildError) -> bool {
    run.result.build_errors.iter().any(|old| old.signature == error.signature)
}

fn key_of(diagnostic: &Diagnostic) -> (&str, String) {
    (&diagnostic.file, runners::normalize(&diagnostic.message))
}

fn tally_of(diagnostics: &[Diagnostic]) -> Tally<'_> {
    let mut counts = Tally::new();
    diagnostics.iter().for_each(|diagnostic| *counts.entry(key_of(diagnostic)).or_insert(0) += 1);
    counts
}

fn is_within(part: &str, whole: &str) -> bool {
    let whole = runners::normalize(whole);
    let part = runners::normalize(part);
    part.lines().all(|line| whole.contains(line.trim().trim_end_matches("...")))
}
