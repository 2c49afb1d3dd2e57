//! What the record knows to fail on one tree, with no command run.

use config::CheckKind;
use state::time::Timestamp;

use super::log::{Entry, RunLog};
use super::run::{Origin, RecordedRun};
use super::standing::Ledger;
use crate::result::Class;

impl RunLog {
    /// The last test run on this tree that came to a result.
    pub fn latest_on(&self, tree: &str) -> Option<RecordedRun> {
        self.on(tree).into_iter().find(RecordedRun::is_shown)
    }

    /// The failed runs on this tree that no later one there has cleared, newest first. Of its
    /// failing tests, each names only those that still stand.
    pub fn failing_on(&self, tree: &str) -> Vec<RecordedRun> {
        let runs = self.on(tree);
        if runs.iter().all(RecordedRun::passed) {
            return Vec::new();
        }
        let mut ledger = Ledger::default();
        for run in runs.iter().rev().filter(|run| run.is_shown()) {
            // On one tree, no test has been edited to skip.
            ledger.update(&run.invocation(), run, |_| false);
        }
        let mut failing = Vec::new();
        for (at, run) in runs.iter().enumerate().filter(|(_, run)| !run.cut_off) {
            let is_repeated = runs[..at].iter().any(|later| {
                !later.cut_off && later.command == run.command && later.cwd == run.cwd
            });
            if run.kind != CheckKind::Test && !run.passed() && !is_repeated {
                failing.push(run.clone());
            } else if let Some(tests) = ledger.standing_from(&run.log) {
                let mut run = run.clone();
                run.result.failures.retain(|failure| tests.contains(&failure.id.as_str()));
                failing.push(run);
            }
        }
        failing
    }

    /// The names of the tests and checks that fail on this tree through the work. The gate's word
    /// on a failure holds. One that it has not judged is new, unless it is on record in the same
    /// words from before the work `began`.
    pub fn new_failures_on(&self, tree: &str, began: Timestamp) -> Vec<String> {
        let failing = self.failing_on(tree);
        if failing.is_empty() {
            return Vec::new();
        }
        let entries = self.entries();
        let in_project = entries.iter().filter(|entry| entry.by != Origin::Copy);
        let earlier: Vec<_> = in_project.filter_map(Entry::run).collect();
        let mut names = Vec::new();
        for run in &failing {
            for name in new_in(run, &earlier, began) {
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        names
    }
}

/// `all` is newest first.
fn new_in(run: &RecordedRun, all: &[&RecordedRun], began: Timestamp) -> Vec<String> {
    if let Some(blamed) = &run.blamed {
        return blamed.clone();
    }
    if matches!(run.result.class, Some(Class::Environment | Class::Timeout)) {
        return Vec::new();
    }
    let is_new = |fails_alike: &dyn Fn(&RecordedRun) -> bool, test: Option<&String>| {
        let alike = || all.iter().filter(|other| fails_alike(other));
        match alike().find_map(|other| other.blamed.as_ref()) {
            Some(blamed) => test.map_or(!blamed.is_empty(), |test| blamed.contains(test)),
            None => alike().all(|other| other.on.time >= began),
        }
    };
    if run.result.failures.is_empty() {
        let fails_alike = |other: &RecordedRun| other.result.signature == run.result.signature;
        return Vec::from_iter(
            is_new(&fails_alike, None).then(|| text::one_line(&run.command, 80)),
        );
    }
    let new = run.result.failures.iter().filter(|failure| {
        let fails_alike = |other: &RecordedRun| {
            other.result.failures.iter().any(|old| old.signature == failure.signature)
        };
        is_new(&fails_alike, Some(&failure.id))
    });
    new.map(|failure| failure.id.clone()).collect()
}
