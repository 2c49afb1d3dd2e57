//! The tests that were seen to fail, at the start of some work or during it, and that pass now.

use std::collections::BTreeSet;

use runners::{Outcome, RecordedRun, Synopsis};
use state::State;
use state::time::Timestamp;

use crate::diff::Diff;
use crate::past::Moment;

/// Of the journal of test runs: the last hundred or so.
const RECENT_BYTES: u64 = 64 << 10;

pub struct Work<'a> {
    pub diff: &'a Diff,
    pub start: &'a Moment,
    pub began: Timestamp,
}

impl Work<'_> {
    /// `runs` are the whole runs of the test checks on the tree as it is.
    pub fn red_to_green(&self, records: &State, runs: &[&RecordedRun]) -> Vec<String> {
        if runs.is_empty() {
            return Vec::new();
        }
        let earlier = records.notices().on_error(Synopsis::recent(records, RECENT_BYTES));
        let mut green = BTreeSet::new();
        for red in earlier.unwrap_or_default() {
            let was_on_start =
                red.tree.as_ref().is_some_and(|tree| self.start.trees.contains(tree));
            // On the same files, a failure that goes away is flaky, and was not mended.
            let is_on_these_files = runs.iter().any(|run| run.tree == red.tree);
            if is_on_these_files || !was_on_start && red.time < self.began {
                continue;
            }
            let passes = |id: &String| self.passes(id, runs, was_on_start);
            green.extend(red.failing.into_iter().filter(passes));
        }
        // Two reporters may spell one test in two ways.
        let mut tests = Vec::<String>::new();
        for id in green {
            if !tests.iter().any(|known| runners::same_test(known, &id)) {
                tests.push(id);
            }
        }
        tests
    }

    fn passes(&self, id: &str, runs: &[&RecordedRun], was_red_on_start: bool) -> bool {
        if let Some(outcome) = runs.iter().find_map(|run| run.result.outcome_of(id)) {
            return outcome == Outcome::Passed;
        }
        // A quiet reporter names only failures, so it is as silent about a test that is gone.
        let is_quiet = |run: &&RecordedRun| {
            let names_passes = run.result.tests.iter().any(|test| test.outcome == Outcome::Passed);
            run.whole && run.result.complete && !names_passes
        };
        runs.iter().any(is_quiet) && self.is_still_there(id, was_red_on_start)
    }

    fn is_still_there(&self, id: &str, was_there_at_start: bool) -> bool {
        let without_parameters = id.split('[').next().unwrap_or(id);
        let name = runners::id_parts(without_parameters).next().unwrap_or(id);
        let files = &self.diff.files;
        files.iter().any(|file| file.changes_tests() && file.after.contains(name))
            || was_there_at_start && !files.iter().any(|file| file.before.contains(name))
    }
}
