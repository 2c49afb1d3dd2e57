//! Report files as evidence: when to look for them, and when to believe them over the console.

use std::path::{Path, PathBuf};

use crate::evidence::Evidence;
use crate::reports::{Extent, Query, Report};
use crate::result::{Outcome, Test, same_test};
use crate::runner::{Place, Reports, Rule, Runner, Shape};
use crate::scan::{Account, Scan};
use crate::selection::has;
use crate::tally::Tally;
use crate::view::View;
use crate::{Began, Exit};

/// Stands for the runner behind a script, when neither the script nor its output shows which it is.
const UNNAMED: Runner = Runner { name: "report", reports: Reports::ANYWHERE, ..Runner::DEFAULT };

impl<'a> Evidence<'a> {
    pub fn find_reports(&self, command: &str, began: Began) -> Vec<Report> {
        if self.invocation.plants_files {
            return Vec::new();
        }
        // In a scratch copy, a path below `cwd` lies below the copy's folder.
        let really = |path: &Path| match path.strip_prefix(self.cwd) {
            Ok(rest) => Some(began.folder.join(rest)),
            Err(_) => (began.folder == self.cwd).then(|| path.to_owned()),
        };
        let tools = &self.invocation.tools;
        let selected = self.invocation.selections.iter().map(|selection| &selection.cwd);
        let mut folders: Vec<PathBuf> = selected
            .chain(tools.iter().map(|tool| &tool.cwd))
            .filter_map(|cwd| really(cwd))
            .collect();
        folders.sort();
        folders.dedup();
        let named: Vec<_> =
            self.invocation.reports.iter().filter_map(|file| really(file)).collect();
        let runners = self.possible_writers();
        let worth_a_search = runners.iter().filter(|runner| self.gains_by_report(runner, &runners));
        worth_a_search
            .filter_map(|&runner| {
                Report::find(&Query {
                    runner,
                    folders: &folders,
                    named: &named,
                    began: began.time,
                    shared_until: &|| began.shared?.shared_until(runner, command, began.time),
                    output: self.output,
                    lists_parts: self.view == View::Whole
                        && self.scan_of(runner).is_some_and(|scan| scan.summaries > 0)
                        && !self.is_quiet(runner),
                })
            })
            .collect()
    }

    /// Puts the report's tests in the place of the console's, unless the two are at odds.
    pub fn adopt(&mut self, report: &'a Report) {
        let runner = report.runner;
        let passed = report.count(Outcome::Passed);
        let failed = report.count(Outcome::Failed);
        let is_anywhere = runner.reports.place == Place::Anywhere;
        let console = self.scan_of(runner).map(|scan| scan.tally).filter(|tally| tally.seen);
        let agrees = console.is_none_or(|console| {
            let passes = console.passed();
            if is_anywhere {
                failed == console.failed && passes.is_none_or(|passes| passed == passes)
            } else {
                failed >= console.failed && Some(passed) >= passes
            }
        });
        // A runner that stops early still writes a report, of the tests that it got to.
        let is_verdict = report.extent < Extent::Doubtful && self.ended_well(runner);
        let adds_names = console.is_some() && passed > 0 && report.extent == Extent::Whole;
        if !agrees || self.is_anothers(report) || failed == 0 && !is_verdict && !adds_names {
            return;
        }
        if self.scan_of(runner).is_none() {
            self.scans.push((runner, Scan::default()));
        }
        for (_, scan) in self.scans.iter_mut().filter(|(known, _)| known.name == runner.name) {
            scan.tally = Tally::of(passed, failed, report.count(Outcome::Skipped), scan.tally);
            scan.hollow = 0;
            scan.tests = others(report);
            // A runner that is asked for a report on the side says more on its console.
            if !is_anywhere || scan.accounts.len() < failed as usize {
                scan.accounts = failures(report);
            }
            scan.lacks_tests = report.extent != Extent::Whole;
            if is_verdict {
                scan.conclude();
            }
        }
    }

    /// Whether the run itself belies the report. A run that we never hear of, as in the person's
    /// editor, writes the same files.
    fn is_anothers(&self, report: &Report) -> bool {
        let runner = report.runner;
        let Some(console) = self.scan_of(runner) else {
            // A build tool can be set to exit with 0 though tests fail. A mere runner cannot.
            let is_plain_runner = runner.reports.place == Place::Anywhere;
            return report.has_fresh_failure && is_plain_runner && self.runner_succeeded();
        };
        if console.accounts.is_empty() && console.tally.failed == 0 {
            let would_have_shown = self.view == View::Whole && self.ended_well(runner);
            return report.has_fresh_failure && would_have_shown;
        }
        // A console that names more failures than it counts has retried some.
        let has_retried =
            console.tally.seen && console.accounts.len() > console.tally.failed as usize;
        let only_passes = |account: &Account| {
            let named = report.entries.iter().filter(|entry| same_test(&entry.id, &account.id));
            let outcomes: Vec<_> = named.map(|entry| entry.outcome).collect();
            outcomes.contains(&Outcome::Passed) && !outcomes.contains(&Outcome::Failed)
        };
        !has_retried
            && (report.count(Outcome::Failed) == 0 || console.accounts.iter().any(only_passes))
    }

    fn scan_of(&self, runner: &Runner) -> Option<&Scan<'a>> {
        self.scans.iter().find(|(known, _)| known.name == runner.name).map(|(_, scan)| scan)
    }

    /// The runners that the output or the command shows.
    fn possible_writers(&self) -> Vec<&'static Runner> {
        let shown = self.scans.iter().map(|(runner, _)| *runner);
        let mut runners: Vec<_> = shown.filter(|runner| runner.shape != Shape::Launcher).collect();
        let started = self.invocation.tools.iter().filter_map(|tool| tool.runner);
        if runners.is_empty() || self.invocation.runs > 1 {
            runners.extend(started.filter(|runner| runner.shape != Shape::Launcher));
        }
        runners.sort_by_key(|runner| runner.name);
        runners.dedup_by_key(|runner| runner.name);
        if runners.is_empty() && self.invocation.certain { vec![&UNNAMED] } else { runners }
    }

    fn gains_by_report(&self, runner: &Runner, all: &[&Runner]) -> bool {
        let counted = self.scan_of(runner).filter(|scan| scan.tally.seen);
        match (runner.reports.place, counted) {
            (Place::Nowhere, _) => false,
            (Place::Anywhere, Some(scan)) => {
                let listed = scan.tests.iter().filter(|test| test.outcome == Outcome::Passed);
                Some(listed.count() as u32) < scan.tally.passed()
                    || scan.accounts.len() < scan.tally.failed as usize
            }
            // Without counts to compare, nothing tells one run's file from another's.
            (Place::Anywhere, None) => {
                all.len() == 1 && self.invocation.runs == 1 && !self.invocation.fans_out
            }
            (Place::Modules(_) | Place::Top(_), _) => true,
        }
    }

    fn is_quiet(&self, runner: &Runner) -> bool {
        let started = self.invocation.tools.iter();
        started
            .filter(|tool| tool.runner.is_some_and(|known| known.name == runner.name))
            .any(|tool| has(&tool.args, "-q --quiet"))
    }

    /// Whether the run is known to have reached its end without an error.
    fn ended_well(&self, runner: &Runner) -> bool {
        let invocation = self.invocation;
        let is_alone = invocation.runs == 1 && !invocation.fans_out;
        let says_so = self.saw(Rule::Succeeded) && self.view < View::Altered;
        // A quiet build prints errors and nothing else.
        let is_silent = runner.reports.place != Place::Anywhere
            && self.is_quiet(runner)
            && self.view == View::Whole
            && invocation.routes.iter().all(|route| route.errors_show)
            && !invocation.under_timeout;
        self.succeeded() || is_alone && self.exit == Exit::Code(0) && (says_so || is_silent)
    }
}

fn others(report: &Report) -> Vec<Test> {
    let entries = report.entries.iter().filter(|entry| entry.outcome != Outcome::Failed);
    entries.map(|entry| Test { id: entry.id.clone(), outcome: entry.outcome }).collect()
}

fn failures(report: &Report) -> Vec<Account<'_>> {
    let entries = report.entries.iter().filter(|entry| entry.outcome == Outcome::Failed);
    entries
        .map(|entry| Account {
            unloaded: entry.unloaded,
            ..Account::failure(&entry.id, &entry.message)
        })
        .collect()
}
