//! What is on record about a check from before the changes: the difference between an old failure
//! and a new one.

use std::collections::HashMap;

use runners::{BuildError, Failure, Outcome, Status, TestResult, same_test};
use state::time::Timestamp;

use crate::{CheckRun, Diagnostic};

/// One run on record: the gate's own, or an agent's.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub time: Timestamp,
    pub tree: Option<String>,
    /// It was the check's own command, so what it does not name as failing did not fail.
    pub whole: bool,
    pub result: TestResult,
    pub own: Option<CheckRun>,
}

/// A point in the work: a run comes before it by its time, or by having run on its tree.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub time: Timestamp,
    pub trees: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Past {
    seen: Vec<Seen>,
    start: Moment,
    owed_since: Option<Moment>,
}

impl Moment {
    fn has_tree(&self, seen: &Seen) -> bool {
        seen.tree.as_ref().is_some_and(|tree| self.trees.contains(tree))
    }
}

impl Past {
    pub fn new(mut seen: Vec<Seen>, start: Moment, owed_since: Option<Moment>) -> Self {
        seen.sort_by_key(|seen| std::cmp::Reverse(seen.time));
        Self { seen, start, owed_since }
    }

    /// The runs on the very tree that the work started from, newest first.
    pub fn at_start(&self) -> impl Iterator<Item = &Seen> {
        self.seen.iter().filter(|seen| self.start.has_tree(seen))
    }

    /// Adds what a run of the whole check on the starting tree showed.
    pub fn learn(&mut self, result: TestResult) {
        let (time, tree) = (self.start.time, self.start.trees.first().cloned());
        self.seen.insert(0, Seen { time, tree, whole: true, result, own: None });
    }

    /// The runs on the trees that the work went through.
    pub fn since_start(&self) -> impl Iterator<Item = &Seen> {
        self.seen.iter().filter(|seen| seen.time > self.start.time && !self.start.has_tree(seen))
    }

    /// Those that say most about `moment` come first.
    fn before<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = &'a Seen> {
        let earlier =
            self.seen.iter().filter(|seen| seen.time <= moment.time && !moment.has_tree(seen));
        self.seen.iter().filter(|seen| moment.has_tree(seen)).chain(earlier)
    }

    /// `had` says whether a run had the problem, if it can tell. A problem that came with work that
    /// is still owed is not old, unless it has been gone since.
    fn is_old(&self, had: impl Fn(&Seen) -> Option<bool>) -> bool {
        let had_at = |moment| self.before(moment).find_map(&had) == Some(true);
        let gone_since = |owed: &Moment| {
            let mut between = self
                .before(&self.start)
                .filter(|seen| seen.time > owed.time && !owed.has_tree(seen));
            between.any(|seen| had(seen) == Some(false))
        };
        had_at(&self.start)
            && self.owed_since.as_ref().is_none_or(|owed| had_at(owed) || gone_since(owed))
    }

    pub fn had_failure(&self, failure: &Failure, now: &TestResult) -> bool {
        self.is_old(|Seen { result, whole, .. }| {
            let mut namesakes =
                result.failures.iter().filter(|old| same_test(&old.id, &failure.id)).peekable();
            match namesakes.peek() {
                Some(_) => Some(namesakes.any(|old| {
                    old.signature == failure.signature || !whole && alike(old, failure)
                })),
                None if result.failures.iter().any(|old| has_moved(old, failure, now)) => {
                    Some(true)
                }
                None if *whole && result.complete => Some(false),
                None => (result.outcome_of(&failure.id) == Some(Outcome::Passed)).then_some(false),
            }
        })
    }

    pub fn had_build_error(&self, error: &BuildError) -> bool {
        self.is_old(|Seen { result, whole, .. }| {
            let had = result.build_errors.iter().any(|old| old.signature == error.signature);
            (had || *whole).then_some(had)
        })
    }

    /// For a failure of which the output names no part.
    pub fn had_result(&self, now: &TestResult) -> bool {
        self.is_old(|Seen { result, whole, .. }| {
            let alike = now.status == Status::NoTests
                || now.signature.is_some() && result.signature == now.signature;
            whole.then_some(result.status == now.status && alike)
        })
    }

    /// For each diagnostic, whether it is old; `None` if no earlier run looked at its file.
    pub fn had_diagnostics(&self, diagnostics: &[Diagnostic]) -> Vec<Option<bool>> {
        // Line numbers shift, so they are compared by file and message, and counted.
        let key = |it: &Diagnostic| (it.file.clone(), runners::normalize(&it.message));
        let tally = |run: &CheckRun| {
            let mut counts = HashMap::new();
            run.diagnostics.iter().for_each(|it| *counts.entry(key(it)).or_insert(0) += 1);
            counts
        };
        let tallies: HashMap<_, _> =
            self.seen.iter().filter_map(|it| Some((it.time, tally(it.own.as_ref()?)))).collect();
        let mut counts = HashMap::new();
        let judge = |diagnostic: &Diagnostic| {
            let key = key(diagnostic);
            let nth = *counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
            let had = |seen: &Seen| {
                let run =
                    seen.own.as_ref().filter(|run| run.passed() || !run.diagnostics.is_empty())?;
                let looked =
                    run.files.is_empty() || run.files.binary_search(&diagnostic.file).is_ok();
                looked.then(|| tallies[&seen.time].get(&key).is_some_and(|&count| count >= nth))
            };
            let known_at = |moment| self.before(moment).any(|seen| had(seen).is_some());
            known_at(self.owed_since.as_ref().unwrap_or(&self.start)).then(|| self.is_old(had))
        };
        diagnostics.iter().map(judge).collect()
    }
}

/// The same test failing in the same words, in another file or class.
fn has_moved(old: &Failure, new: &Failure, now: &TestResult) -> bool {
    runners::id_parts(&old.id).next() == runners::id_parts(&new.id).next()
        && !old.excerpt.is_empty()
        && runners::normalize(&old.excerpt) == runners::normalize(&new.excerpt)
        && now.outcome_of(&old.id).is_none()
}

/// Another command prints another amount of the same failure, or none of it.
fn alike(old: &Failure, new: &Failure) -> bool {
    let [old, new] = [old, new].map(|failure| runners::normalize(&failure.excerpt));
    let within =
        |a: &str, b: &str| a.lines().all(|line| b.contains(line.trim().trim_end_matches("...")));
    within(&old, &new) || within(&new, &old)
}
