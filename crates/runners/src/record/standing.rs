//! Each test's last outcome, and the failures that still stand.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state::time;
use state::time::{DAY, Timestamp};

use super::run::RecordedRun;
use crate::invocation::Invocation;
use crate::result::{Outcome, Status, Test, id_parts, same_test};
use crate::selection::Selection;

/// No more of a run's tests are kept by name.
pub(crate) const MOST_TESTS: usize = 10_000;
const MOST_STANDING: usize = 500;

/// A test that was removed or skipped for good never passes, and must not stand for ever.
const DAYS_STANDING: u32 = 7;

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    outcomes: BTreeMap<String, Outcome>,
    /// Oldest first.
    standing: Vec<FailedRun>,
}

#[derive(Serialize, Deserialize)]
struct FailedRun {
    time: Timestamp,
    command: String,
    log: PathBuf,
    /// Its runners, or else the programs that it started.
    tools: Vec<String>,
    selections: Vec<Selection>,
    /// The files that it ran by name. When they are gone, so is their failure.
    files: Vec<PathBuf>,
    /// By test, the first line of its message.
    tests: BTreeMap<String, String>,
    /// What went wrong besides the tests that it named.
    rest: Option<String>,
    /// How many tests it skipped, if it said so.
    #[serde(default)]
    skipped: Option<u32>,
    /// The id under which the timeline keeps the files that it ran on.
    #[serde(default)]
    snapshot: Option<String>,
}

impl Ledger {
    /// `may_hide_skips` is given the snapshot of an earlier failure that `latest` does not name.
    pub fn update(
        &mut self,
        invocation: &Invocation,
        latest: &RecordedRun,
        may_hide_skips: impl Fn(Option<&str>) -> bool,
    ) {
        let result = &latest.result;
        let leaf = |id| id_parts(id).next().unwrap_or_default();
        let watched: HashSet<&str> =
            self.standing.iter().flat_map(|run| run.tests.keys()).map(|id| leaf(id)).collect();
        let named: Vec<&Test> = result
            .tests
            .iter()
            .filter(|test| !watched.is_empty() && watched.contains(leaf(&test.id)))
            .collect();
        let lists_passes = result.tests.iter().any(|test| test.outcome == Outcome::Passed);

        for run in &mut self.standing {
            let same_tool = run
                .tools
                .iter()
                .any(|tool| result.runners.contains(tool) || invocation.programs.contains(tool));
            let covered = |id: &str| {
                let covers = |earlier: &Selection| {
                    invocation.selections.iter().any(|selection| selection.covers(earlier, id))
                };
                same_tool && run.selections.iter().all(covers)
            };
            let skips_more = run.selections == invocation.selections
                && run.skipped.is_some_and(|skipped| result.skipped > Some(skipped));
            let is_in_doubt = LazyCell::new(|| {
                !lists_passes && (skips_more || may_hide_skips(run.snapshot.as_deref()))
            });
            run.tests.retain(|id, _| {
                let outcomes =
                    || named.iter().filter(|test| same_test(&test.id, id)).map(|test| test.outcome);
                if outcomes().next().is_some() {
                    return outcomes().all(|outcome| outcome == Outcome::Skipped);
                }
                // Missing from a full list, it is either gone or in a part that only an option
                // brings in.
                let by_option = |selection: &Selection| {
                    selection.filters.iter().any(|filter| filter.starts_with('-'))
                };
                let elsewhere = lists_passes
                    && run.selections != invocation.selections
                    && run.selections.iter().any(by_option);
                let settled = result.complete && covered(id) && !elsewhere && !*is_in_doubt;
                if settled && lists_passes {
                    self.outcomes.remove(id);
                } else if settled {
                    self.outcomes.insert(id.clone(), Outcome::Passed);
                }
                !settled
            });
            run.rest
                .take_if(|_| (result.complete || result.status == Status::Failed) && covered(""));
        }
        self.standing.retain(|run| {
            let gone = !run.files.is_empty() && !run.files.iter().any(|file| file.exists());
            (!run.tests.is_empty() || run.rest.is_some())
                && !gone
                && time::since(run.time) < DAYS_STANDING * DAY
        });
        if result.status == Status::Failed {
            self.standing.push(FailedRun::new(invocation, latest));
            self.standing.drain(..self.standing.len().saturating_sub(MOST_STANDING / 10));
        }
        if self.outcomes.len() + result.tests.len() > MOST_TESTS {
            self.outcomes.clear();
        }
        // Failures come first in the list, and must win over a namesake that passed.
        self.outcomes.extend(
            result.tests.iter().take(MOST_TESTS).rev().map(|test| (test.id.clone(), test.outcome)),
        );
    }

    /// The tests that still stand of the run with this log. `None` if nothing of it does.
    pub fn standing_from(&self, log: &Path) -> Option<Vec<&str>> {
        let run = self.standing.iter().find(|run| run.log == log)?;
        Some(run.tests.keys().map(String::as_str).collect())
    }

    /// Tests that failed by name go on failing, whoever asks.
    pub fn withdraw(&mut self, command: &str) {
        self.standing.retain(|run| run.command != command || !run.tests.is_empty());
    }

    /// The text of `TEST_FAILED`, if a failure stands.
    pub fn page(&self) -> Option<String> {
        let mut page = String::new();
        for run in self.standing.iter().rev().take(5) {
            let _ = writeln!(page, "Failed: {}", text::one_line(&run.command, 200));
            let tests = run.tests.iter().map(|(id, message)| format!("{id}  {message}"));
            for line in run.rest.iter().cloned().chain(tests.take(10)) {
                let _ = writeln!(page, "- {}", text::one_line(&line, 240));
            }
            if run.tests.len() > 10 {
                let _ = writeln!(page, "- and {} more", run.tests.len() - 10);
            }
            let _ = writeln!(page, "Log: {}\n", run.log.display());
        }
        (!page.is_empty()).then(|| page + "Each stands until a run that takes it in passes.\n")
    }
}

impl FailedRun {
    fn new(invocation: &Invocation, run: &RecordedRun) -> Self {
        let result = &run.result;
        let brief = |message: &str| text::one_line(&text::redact(message), 160);
        let tests: BTreeMap<_, _> = result
            .failures
            .iter()
            .take(MOST_STANDING)
            .map(|failure| (failure.id.clone(), brief(&failure.excerpt)))
            .collect();
        let unnamed = tests.is_empty()
            || tests.len() < result.failures.len().max(result.failed.unwrap_or(0) as usize);
        let error = result.build_errors.first().map(|error| {
            brief(&format!("{} {}", error.file.as_deref().unwrap_or(""), error.message))
        });
        let files = invocation.selections.iter().flat_map(|selection| {
            selection
                .paths
                .iter()
                .map(|path| selection.cwd.join(path.split("::").next().unwrap_or(path)))
        });
        FailedRun {
            time: time::now(),
            command: run.command.clone(),
            log: run.log.clone(),
            skipped: result.skipped,
            snapshot: run.on.snapshot.clone(),
            tools: if result.runners.is_empty() { &invocation.programs } else { &result.runners }
                .clone(),
            selections: invocation.selections.clone(),
            files: files.filter(|file| file.is_file()).collect(),
            rest: error.or_else(|| unnamed.then(|| result.headline())),
            tests,
        }
    }
}
