//! What the command, its exit code and its output each say of a run.

use std::path::Path;

use crate::invocation::Invocation;
use crate::runner::{Rule, Runner, Shape};
use crate::scan::{Account, Scan};
use crate::selection::has;
use crate::view::View;
use crate::{Exit, Outcome, Run, Status, TestResult, output};

pub struct Evidence<'a> {
    pub invocation: &'a Invocation,
    pub exit: Exit,
    pub view: View,
    /// As it was printed, and as the first runner's `prepare` left it.
    pub printed: &'a str,
    pub output: &'a str,
    pub cwd: &'a Path,
    /// Of each runner that has lines in the output.
    pub scans: Vec<(&'static Runner, Scan<'a>)>,
}

impl Invocation {
    /// `None` if the command only might have run tests, and shows no sign of it.
    pub fn read(&self, run: &Run) -> Option<TestResult> {
        let result = self.read_without(run, &self.echoed)?;
        // A script is believed when it says that something failed, but a pass must stand without
        // its word.
        if result.status == Status::Passed && !self.recited.is_empty() {
            return self.read_without(run, &[&self.echoed[..], &self.recited].concat());
        }
        Some(result)
    }

    fn read_without(&self, run: &Run, echoed: &[String]) -> Option<TestResult> {
        let plain = output::plain(run.output);
        let views: Vec<_> = self.routes.iter().map(|route| route.view(&plain)).collect();
        let hidden = views.iter().min() == Some(&View::Hidden);
        let own = output::without(if hidden { "" } else { &plain }, echoed);
        let is_labelled = self.fans_out || self.scripted && own.contains("• Packages in scope: ");
        let own = if is_labelled { output::unlabelled(&own).into() } else { own };
        let by_mise = self.tools.iter().any(|tool| tool.program == "mise");
        let own =
            by_mise.then(|| output::without_task_names(&own)).flatten().map_or(own, Into::into);
        let texts: Vec<_> = output::runners(self, &own)
            .into_iter()
            .map(|runner| (runner, (runner.prepare)(&own)))
            .collect();
        let mut evidence = Evidence {
            printed: &own,
            invocation: self,
            exit: run.exit,
            view: views.into_iter().fold(output::view(&plain), View::max),
            output: texts.iter().find_map(|(_, text)| text.as_deref()).unwrap_or(&own),
            cwd: run.cwd,
            scans: Vec::new(),
        };
        for (runner, text) in &texts {
            let last_only = evidence.runner_succeeded() && evidence.has_one_summary(runner);
            let mut scan = Scan::of(runner, text.as_deref().unwrap_or(&own), last_only);
            if evidence.acquits(runner, &scan) {
                scan.accounts.clear();
            }
            evidence.scans.extend((!scan.is_blank()).then_some((*runner, scan)));
        }
        let reports =
            run.began.map(|began| evidence.find_reports(run.command, began)).unwrap_or_default();
        reports.iter().for_each(|report| evidence.adopt(report));
        let summed_up = evidence.scans.iter().any(|(_, scan)| scan.tally.seen)
            || evidence.saw(Rule::Ran)
            || evidence.saw(Rule::Untold);
        (self.certain || summed_up).then(|| evidence.verdict())
    }
}

impl Evidence<'_> {
    pub fn saw(&self, rule: Rule) -> bool {
        self.scans.iter().any(|(_, scan)| scan.saw(rule))
    }

    pub fn accounts(&self) -> impl Iterator<Item = &Account<'_>> {
        self.scans.iter().flat_map(|(_, scan)| &scan.accounts)
    }

    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0) && self.invocation.zero_is_theirs
    }

    /// With no script between, which might swallow an exit code, alarming lines are only noise.
    pub fn runner_succeeded(&self) -> bool {
        self.succeeded() && !self.invocation.scripted
    }

    pub fn timed_out(&self) -> bool {
        self.exit == Exit::TimedOut
            || self.invocation.under_timeout && matches!(self.exit, Exit::Code(124 | 137))
    }

    pub fn exited_badly(&self) -> bool {
        let by_code = matches!(self.exit, Exit::Code(1..)) && self.invocation.failure_is_theirs;
        by_code || self.saw(Rule::Exited) && !self.succeeded()
    }

    /// Every run that the command asked for, and every part that started, has its summary.
    pub fn concluded(&self) -> bool {
        let runs_ended = self.scans.iter().map(|(runner, scan)| {
            let named =
                self.invocation.runners.iter().filter(|other| other.name == runner.name).count();
            if matches!(runner.shape, Shape::Parts(_)) {
                scan.summaries.min(named.max(1))
            } else {
                scan.summaries
            }
        });
        let runs_ended: usize = runs_ended.sum();
        let ended =
            |scan: &Scan| scan.summaries >= scan.starts.max(usize::from(!scan.tests.is_empty()));
        runs_ended > 0 && self.succeeded()
            || runs_ended >= self.invocation.runs && self.scans.iter().all(|(_, scan)| ended(scan))
    }

    /// The end of the output shows, errors included, and a run says there whether anything failed.
    pub fn end_shows(&self) -> bool {
        let merged = self.invocation.routes.iter().all(|route| route.merged);
        self.view == View::Whole || self.view == View::Tail && merged && !self.invocation.fans_out
    }

    /// No verdict can have been cut off.
    pub fn uncut(&self) -> bool {
        let worst_view = match self.invocation {
            Invocation { fans_out: true, .. } => View::Whole,
            // A script may start any number of runs.
            Invocation { scripted: true, .. } => View::Tail,
            _ => View::Gappy,
        };
        self.view <= worst_view
            && self.scans.iter().all(|(runner, scan)| self.keeps_verdict(runner, scan))
    }

    fn keeps_verdict(&self, runner: &Runner, scan: &Scan) -> bool {
        let shows = |text: &&str| self.output.contains(text);
        let lone_unnamed_pass = scan.tally.passed() == Some(1) && scan.tests.is_empty();
        let is_alone = self.invocation.runs == 1;
        match (runner.shape, self.view) {
            _ if scan.reported => true,
            // Nothing tells the last part from one after which `timeout` struck.
            (Shape::Parts(_), _)
                if self.invocation.under_timeout && scan.starts == 0 && !self.succeeded() =>
            {
                false
            }
            (_, View::Whole) | (Shape::Launcher, _) => true,
            _ if lone_unnamed_pass
                && runner.rules.iter().any(|(_, rule)| *rule == Rule::Hollow) =>
            {
                false
            }
            (Shape::Single(_), View::Tail) => true,
            (_, View::Tail) if is_alone && (runner.tail_decides)(self.printed) => {
                scan.tally.seen || !self.may_hide_skips(scan)
            }
            (Shape::Single(texts), _) => texts.iter().all(shows),
            (Shape::Parts(texts), _) => self.end_shows() && texts.iter().any(shows),
        }
    }

    /// A verbose run would have shown that all of its tests were skipped, had it not been cut.
    fn may_hide_skips(&self, scan: &Scan) -> bool {
        let is_verbose = self.invocation.tools.iter().any(|tool| has(&tool.args, "-v"));
        (is_verbose || !scan.tests.is_empty())
            && scan.tests.iter().all(|test| test.outcome != Outcome::Passed)
    }

    /// Whether a failure may have kept some tests from running.
    pub fn stopped_early(&self) -> bool {
        let tools = &self.invocation.tools;
        let shown = || self.scans.iter().filter(|(runner, _)| runner.shape != Shape::Launcher);
        // Where a script does not show its runner, the options that it is given go to that runner.
        let started = tools
            .iter()
            .filter(|tool| tool.runner.is_some_and(|runner| runner.shape != Shape::Launcher))
            .count();
        let hidden = shown().map(|(runner, _)| *runner).next();
        let ended: usize = shown().map(|(_, scan)| scan.summaries).sum();
        if self.saw(Rule::Stopped) && !self.saw(Rule::WentOn) || ended < started {
            return true;
        }
        self.scans.iter().any(|(runner, _)| (runner.stopped_early)(self.output))
            || tools
                .iter()
                .any(|tool| tool.halts_at_failure(if started == 0 { hidden } else { None }))
    }

    fn has_one_summary(&self, runner: &Runner) -> bool {
        !self.invocation.scripted
            && self.invocation.runs == 1
            && matches!(runner.shape, Shape::Single(_))
    }

    /// Whether lines that look like failures were only retries, warnings or something that a test
    /// printed.
    fn acquits(&self, runner: &Runner, scan: &Scan) -> bool {
        let tally = scan.tally;
        let clean = tally.passed() > Some(0)
            && tally.faults == 0
            && scan.starts <= scan.summaries
            && !scan.saw(Rule::Failed);
        let believed =
            self.view < View::Gappy && (self.has_one_summary(runner) || self.succeeded());
        tally.failed == 0 && (self.runner_succeeded() || clean && believed)
    }
}
