//! What is on record about a check from before the changes: the difference between an old failure
//! and a new one.

use std::collections::HashMap;

use config::{Check, CheckKind};
use runners::{
    BuildError, Diagnostic, Entry, Failure, Origin, Outcome, RecordedRun, RunLog, Status,
    TestResult, same_test,
};

/// A point in the work: a run comes before it by its number, or by having run on its tree.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub last_run: u64,
    pub trees: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Past {
    /// The runs in the project that bear on the check, newest first.
    entries: Vec<Entry>,
    /// Runs in a copy that can be believed.
    learnt: Vec<RecordedRun>,
    start: Moment,
    owed_since: Option<Moment>,
}

impl Moment {
    fn has(&self, tree: &Option<String>) -> bool {
        tree.as_ref().is_some_and(|tree| self.trees.contains(tree))
    }
}

impl Past {
    pub fn of(check: &Check, log: &RunLog, start: Moment, owed_since: Option<Moment>) -> Self {
        let id = runners::check_id(check);
        let mut entries = log.entries();
        entries.retain(|entry| match &entry.check {
            Some(of) => *of == id && entry.by != Origin::Copy,
            None => entry.by == Origin::Agent && check.kind == CheckKind::Test,
        });
        Self { entries, learnt: Vec::new(), start, owed_since }
    }

    /// The gate's own runs of this command, newest first.
    pub fn runs_of<'a>(&'a self, command: &'a str) -> impl Iterator<Item = &'a RecordedRun> {
        self.read(|entry| entry.by == Origin::Gate).filter(|run| run.is_of_command(command))
    }

    /// The runs on the very tree that the work started from, newest first.
    pub fn at_start(&self) -> impl Iterator<Item = &RecordedRun> {
        self.on(&self.start)
    }

    /// Adds what a run of the whole check on the starting tree showed.
    pub fn learn(&mut self, result: TestResult) {
        let raw = runners::Run {
            command: "",
            cwd: "".as_ref(),
            output: "",
            exit: runners::Exit::Code((result.status != Status::Passed).into()),
            began: None,
        };
        let tree = self.start.trees.first().cloned();
        let run = RecordedRun::new(Origin::Copy, &raw, result);
        self.learnt.insert(0, RecordedRun { tree, whole: true, ..run });
    }

    /// The runs on the trees that the work went through, newest first.
    pub fn since_start(&self) -> impl Iterator<Item = &RecordedRun> {
        self.read(|entry| entry.number > self.start.last_run && !self.start.has(&entry.tree))
    }

    fn read(&self, wanted: impl Fn(&Entry) -> bool) -> impl Iterator<Item = &RecordedRun> {
        self.entries.iter().filter(move |entry| wanted(entry)).filter_map(Entry::run)
    }

    fn on<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = &'a RecordedRun> {
        let learnt = self.learnt.iter().filter(|run| moment.has(&run.tree));
        learnt.chain(self.read(|entry| moment.has(&entry.tree)))
    }

    /// Those that say most about `moment` come first.
    fn before<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = &'a RecordedRun> {
        let is_earlier =
            |entry: &Entry| entry.number <= moment.last_run && !moment.has(&entry.tree);
        self.on(moment).chain(self.read(is_earlier))
    }

    /// `had` says whether a run had the problem, if it can tell. A problem that came with work that
    /// is still owed is not old, unless it has been gone since.
    fn is_old(&self, had: impl Fn(&RecordedRun) -> Option<bool>) -> bool {
        let had_at = |moment| self.before(moment).find_map(&had) == Some(true);
        let gone_since = |owed: &Moment| {
            let mut between = self
                .before(&self.start)
                .filter(|seen| seen.number > owed.last_run && !owed.has(&seen.tree));
            between.any(|seen| had(seen) == Some(false))
        };
        had_at(&self.start)
            && self.owed_since.as_ref().is_none_or(|owed| had_at(owed) || gone_since(owed))
    }

    pub fn had_failure(&self, failure: &Failure, now: &TestResult) -> bool {
        self.is_old(|RecordedRun { result, whole, .. }| {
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
        self.is_old(|RecordedRun { result, whole, .. }| {
            let had = result.build_errors.iter().any(|old| old.signature == error.signature);
            (had || *whole).then_some(had)
        })
    }

    /// For a failure of which the output names no part.
    pub fn had_result(&self, now: &TestResult) -> bool {
        self.is_old(|RecordedRun { result, whole, .. }| {
            let alike = now.status == Status::NoTests
                || now.signature.is_some() && result.signature == now.signature;
            whole.then_some(result.status == now.status && alike)
        })
    }

    /// For each diagnostic, whether it is old; `None` if no earlier run looked at its file.
    pub fn had_diagnostics(&self, diagnostics: &[Diagnostic]) -> Vec<Option<bool>> {
        // Line numbers shift, so they are compared by file and message, and counted.
        let key = |it: &Diagnostic| (it.file.clone(), runners::normalize(&it.message));
        let tally = |run: &RecordedRun| {
            let mut counts = HashMap::new();
            run.diagnostics.iter().for_each(|it| *counts.entry(key(it)).or_insert(0) += 1);
            counts
        };
        let tallies = std::cell::RefCell::new(HashMap::new());
        let mut counts = HashMap::new();
        let judge = |diagnostic: &Diagnostic| {
            let key = key(diagnostic);
            let nth = *counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1);
            let had = |seen: &RecordedRun| {
                let run = Some(seen).filter(|run| run.passed() || !run.diagnostics.is_empty())?;
                let looked =
                    run.files.is_empty() || run.files.binary_search(&diagnostic.file).is_ok();
                looked.then(|| {
                    tallies
                        .borrow_mut()
                        .entry(run.number)
                        .or_insert_with(|| tally(run))
                        .get(&key)
                        .is_some_and(|&count| count >= nth)
                })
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
