//! The gate: the tree as it is, judged against where the work started.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use config::{Check, CheckKind, Config, When};
use project::Project;
use serde::{Deserialize, Serialize};
use state::time::Timestamp;
use state::{Lock, time};
use timeline::{Snapshot, Tree};

use crate::assess::Assessor;
use crate::diff::Diff;
use crate::past::{Moment, Past, Seen};
use crate::run::{Runs, is_recent};
use crate::tamper::{self, Evidence, Report};
use crate::{CheckRun, Checked, Finding, Outcome, Verdict, last_verdict, rehearsal, rules};

const LOCK_POLL: Duration = Duration::from_millis(25);
/// A check that takes this many times its usual time has hung.
const HUNG: u32 = 4;
/// How many earlier red runs are searched for a test that has been silenced since.
const RED_RUNS: usize = 3;

pub struct Gate {
    pub project: Project,
    pub tree: Tree,
    pub(crate) config: Config,
}

/// Where a piece of work began.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    /// The id under which the tree keeps it.
    pub snapshot: String,
    pub time: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// With none, every file counts as changed and every failure as new.
    pub start: Option<&'a Start>,
    /// At a stop, `when = "task"` checks do not run, the budget holds, and the first failure is the last check.
    pub when: When,
    /// Also run the checks under whose `paths` nothing changed.
    pub all_checks: bool,
    /// Also run these.
    pub owed: &'a [String],
    /// Whether an earlier run on the same tree may stand for a new one.
    pub reuse: bool,
    /// A failure may lie in files that git ignores, so it stands only if nothing was written after it: since then.
    pub last_write: Option<Timestamp>,
    /// For all checks together.
    pub time: Option<Duration>,
}

impl<'a> Request<'a> {
    pub fn task(start: &'a Start) -> Self {
        Self { start: Some(start), all_checks: false, ..Self::baseline() }
    }

    pub fn baseline() -> Self {
        Self {
            start: None,
            when: When::Task,
            all_checks: true,
            owed: &[],
            reuse: true,
            last_write: None,
            time: None,
        }
    }
}

/// One judgement under way.
struct Trial<'a> {
    gate: &'a Gate,
    request: &'a Request<'a>,
    asked: Timestamp,
    began: Instant,
    now: Snapshot,
    diff: Diff,
    start: Moment,
    owed_since: Option<Moment>,
    expected: Vec<String>,
    evidence: Vec<Evidence>,
}

impl Gate {
    pub fn open(project: &Project) -> Result<Self> {
        Ok(Self {
            project: project.clone(),
            tree: Tree::open(&project.root, &project.notices)?,
            config: project.config()?.clone(),
        })
    }

    /// Note the tree as it is now.
    pub fn start(&self) -> Result<Start> {
        self.start_from(&self.tree.snapshot()?)
    }

    pub fn start_from(&self, snapshot: &Snapshot) -> Result<Start> {
        Ok(Start { snapshot: self.tree.keep(snapshot)?, time: time::now() })
    }

    pub fn judge(&self, request: &Request) -> Result<Verdict> {
        self.judge_as_it_goes(request, |_| {})
    }

    /// Like `judge`, and shows each check's result as it comes.
    pub fn judge_as_it_goes(
        &self,
        request: &Request,
        mut show: impl FnMut(&Checked),
    ) -> Result<Verdict> {
        let (asked, began) = (time::now(), Instant::now());
        let _lock = self.wait_for_other_gates(request.time)?;
        let mut trial = Trial::new(self, request, asked, began)?;
        let mut checks = Vec::new();
        for (check, runs) in trial.due() {
            let checked = trial.check(check, &runs)?;
            show(&checked);
            let failed = checked.outcome == Outcome::Failed;
            checks.push(checked);
            if failed && request.when == When::Stop {
                break;
            }
        }
        let mut report = trial.report()?;
        if report.turns_on_the_past() && trial.rehearse()? {
            report = trial.report()?;
        }
        let Report { findings, doubts } = report;
        let (tree, changed) = (self.tree.fingerprint(&trial.now)?, trial.diff.paths());
        Ok(Verdict { checks, findings, doubts, changed, tree, ..Verdict::default() }.weighed())
    }

    /// What the changes alone show, with no check run.
    pub fn tampering(&self, start: &Start) -> Result<Vec<Finding>> {
        Ok(Trial::new(self, &Request::task(start), time::now(), Instant::now())?.report()?.findings)
    }

    /// What the runs of `verdict` show of tampering in work that is owed from before `start`, and so was not judged.
    pub fn owed_tampering(&self, verdict: &Verdict, start: Option<&Start>) -> Result<Vec<Finding>> {
        let record = last_verdict(&self.project)?.unwrap_or_default();
        let Some(owed) =
            record.owed_since.filter(|owed| start.is_none_or(|start| owed.time < start.time))
        else {
            return Ok(Vec::new());
        };
        if self.tree.kept(&owed.snapshot)?.is_none() {
            self.project.notices.add(
                "the start of the unfinished work is no longer kept, so tampering was not judged",
            );
            return Ok(Vec::new());
        }
        let request = Request::task(&owed);
        let mut trial = Trial::new(self, &request, time::now(), Instant::now())?;
        for check in self.config.checks.iter().filter(|check| check.kind == CheckKind::Test) {
            let run = verdict
                .checks
                .iter()
                .find(|it| it.name == check.name)
                .and_then(|it| it.run.clone());
            let past = trial.past(check, &Runs::of(&self.project.state, check));
            trial.evidence.extend(run.map(|now| Evidence { check: check.name.clone(), now, past }));
        }
        Ok(trial
            .report()?
            .findings
            .into_iter()
            .filter(|finding| !record.waived.contains(finding))
            .collect())
    }

    pub fn suppressions(&self, start: &Start) -> Result<Vec<Finding>> {
        Ok(tamper::suppressions(&Diff::between(
            self,
            &self.snapshot_of(start)?,
            &self.tree.snapshot()?,
        )?))
    }

    pub(crate) fn snapshot_of(&self, start: &Start) -> Result<Snapshot> {
        self.tree
            .kept(&start.snapshot)?
            .context("the tree that this work started from is no longer kept")
    }

    /// The second of two gates on one tree finds the first one's runs.
    fn wait_for_other_gates(&self, most: Option<Duration>) -> Result<Option<Lock>> {
        let began = Instant::now();
        loop {
            let lock = self.project.state.try_lock("checks")?;
            if lock.is_some() || most.is_some_and(|most| began.elapsed() >= most) {
                return Ok(lock);
            }
            anyhow::ensure!(
                !process::interrupted(),
                "interrupted while another gate ran the checks"
            );
            std::thread::sleep(LOCK_POLL);
        }
    }

    /// The first run of a project's tests may leave a lock file behind, and is still a run on the starting tree.
    fn moment(&self, start: &Start, now: &Snapshot) -> Result<Moment> {
        let Some(then) = self.tree.kept(&start.snapshot)? else {
            return Ok(Moment { time: start.time, trees: vec![] });
        };
        let changes = self.tree.changes(&then, now)?;
        let littered = then
            .clone()
            .with(changes.iter().filter(|it| it.before.is_none() && is_litter(&it.path)));
        Ok(Moment {
            time: start.time,
            trees: vec![self.tree.fingerprint(&then)?, self.tree.fingerprint(&littered)?],
        })
    }
}

pub fn is_litter(path: &str) -> bool {
    [".lock", "-lock.json", "-lock.yaml", ".sum", ".tsbuildinfo"]
        .iter()
        .any(|end| path.ends_with(end))
        || path.contains(".egg-info/")
}

impl<'a> Trial<'a> {
    fn new(gate: &'a Gate, request: &'a Request, asked: Timestamp, began: Instant) -> Result<Self> {
        let now = gate.tree.snapshot()?;
        let record = last_verdict(&gate.project)?.unwrap_or_default();
        let (diff, start) = match request.start {
            Some(start) => {
                (Diff::between(gate, &gate.snapshot_of(start)?, &now)?, gate.moment(start, &now)?)
            }
            None => (Diff::of_everything(gate, &now)?, Moment::default()),
        };
        let owed = record.owed_since.filter(|owed| owed.time < start.time);
        let owed_since = owed.map(|owed| gate.moment(&owed, &now)).transpose()?;
        let (expected, evidence) = (record.expected, Vec::new());
        Ok(Self { gate, request, asked, began, now, diff, start, owed_since, expected, evidence })
    }

    /// The checks to run, cheapest first.
    fn due(&self) -> Vec<(&'a Check, Runs)> {
        let Request { when, all_checks, owed, .. } = *self.request;
        let is_due = |check: &&Check| {
            let called_for = || {
                owed.contains(&check.name)
                    || self.diff.files.iter().any(|it| check.covers(&it.path))
            };
            let has_input = !check.takes_files() || !self.files_for(check).is_empty();
            (when == When::Task || check.when == When::Stop)
                && (all_checks || called_for())
                && has_input
        };
        let checks = self.gate.config.checks.iter().filter(is_due);
        let mut due: Vec<_> =
            checks.map(|check| (check, Runs::of(&self.gate.project.state, check))).collect();
        due.sort_by_cached_key(|(check, runs)| {
            (runs.pace().least().unwrap_or(Duration::MAX), check.kind)
        });
        due
    }

    fn files_for(&self, check: &Check) -> Vec<String> {
        let files = self
            .diff
            .files
            .iter()
            .filter(|file| check.takes_files() && file.exists && check.covers(&file.path));
        files.map(|file| file.path.clone()).collect()
    }

    fn time_left(&self) -> Duration {
        self.request.time.map_or(Duration::MAX, |time| time.saturating_sub(self.began.elapsed()))
    }

    fn budget(&self) -> Duration {
        if self.request.when == When::Stop { self.gate.config.done.budget() } else { Duration::MAX }
    }

    fn time_to_spend(&self) -> Duration {
        self.time_left().min(self.budget().saturating_sub(self.began.elapsed()))
    }

    fn has_time_for(&self, pace: Duration) -> bool {
        pace < self.time_to_spend()
    }

    fn reusable(&self, runs: &Runs, files: &[String]) -> Result<Option<CheckRun>> {
        let Request { reuse, last_write, .. } = *self.request;
        Ok(runs.on(&self.gate.tree.fingerprint(&self.now)?).filter(|run| {
            let stands = if run.passed() {
                is_recent(run.on.time)
            } else {
                last_write.is_some_and(|t| run.on.time > t)
            };
            let covers = files.iter().all(|file| run.files.binary_search(file).is_ok());
            run.steady
                && covers
                && run.exit_code.is_some()
                && (reuse && stands || run.on.time > self.asked)
        }))
    }

    fn check(&mut self, check: &Check, runs: &Runs) -> Result<Checked> {
        let (files, pace) = (self.files_for(check), runs.pace());
        let limit = check.time_limit().min(self.budget()).min(self.time_left());
        let too_slow = |time: Duration| {
            let reason = format!(
                "it takes over {}, more than there is time for; run `tenter check`",
                time::brief(time)
            );
            Ok(Checked::left_out(&check.name, reason))
        };
        let past = self.past(check, runs);
        let run = match self.reusable(runs, &files)? {
            Some(run) => run,
            None if !self.has_time_for(pace.known().unwrap_or_default()) => {
                return too_slow(pace.known().unwrap_or(limit));
            }
            None => {
                let run = self.gate.execute(check, &files, limit, &mut self.now)?;
                let hung = limit == check.time_limit()
                    || pace.most().is_some_and(|pace| pace * HUNG < limit);
                self.gate.project.notices.on_error(runs.keep(&run, hung));
                if run.exit_code.is_none() && !hung {
                    return too_slow(limit);
                }
                run
            }
        };
        let mut checked =
            Assessor { check, past: &past, diff: &self.diff, expected: &self.expected }.assess(run);
        if let Some(again) = self.repeat(check, &checked, limit)? {
            self.gate.project.notices.on_error(runs.keep(&again, true));
            checked = Assessor { check, past: &past, diff: &self.diff, expected: &self.expected }
                .assess(again);
        }
        if let Some(run) = checked.run.clone().filter(|_| check.kind == CheckKind::Test) {
            self.evidence.push(Evidence { check: check.name.clone(), now: run, past });
        }
        Ok(checked)
    }

    /// A second run, if a new failure might be a flaky test.
    fn repeat(
        &mut self,
        check: &Check,
        checked: &Checked,
        limit: Duration,
    ) -> Result<Option<CheckRun>> {
        let Some(first) =
            checked.run.as_ref().filter(|run| !run.repeated && run.exit_code.is_some())
        else {
            return Ok(None);
        };
        let tests_failed =
            !first.result.failures.is_empty() && first.result.build_errors.is_empty();
        let in_time = self.has_time_for(Duration::from_secs_f64(first.seconds));
        if checked.outcome != Outcome::Failed || !tests_failed || !in_time {
            return Ok(None);
        }
        let again =
            self.gate.execute(check, &first.files, limit.min(self.time_left()), &mut self.now)?;
        let fails_again =
            |id: &String| again.result.failures.iter().any(|failure| failure.id == *id);
        let mut flaky: Vec<_> =
            first.result.failures.iter().map(|failure| failure.id.clone()).collect();
        flaky.retain(|id| (again.passed() || again.result.complete) && !fails_again(id));
        let kept = if again.exit_code.is_some() { again } else { first.clone() };
        Ok(Some(CheckRun { flaky, repeated: true, ..kept }))
    }

    fn past(&self, check: &Check, runs: &Runs) -> Past {
        if self.request.start.is_none() {
            return Past::default();
        }
        let own = runs.all().map(|run| {
            let (tree, result) = (Some(run.tree.clone()), run.result.clone());
            Seen { time: run.on.time, tree, whole: run.files.is_empty(), result, own: Some(run) }
        });
        let recorded = if check.kind == CheckKind::Test {
            runners::history(&self.gate.project)
        } else {
            Vec::new()
        };
        let agents = recorded.into_iter().map(|run| {
            let whole = run.command.trim().trim_end_matches(" 2>&1") == check.run.trim()
                && !check.takes_files();
            Seen { time: run.time, tree: run.tree, whole, result: run.result, own: None }
        });
        Past::new(own.chain(agents).collect(), self.start.clone(), self.owed_since.clone())
    }

    /// Finds out how the passing test checks stood at the start, where no run says. Returns whether it learnt anything.
    fn rehearse(&mut self) -> Result<bool> {
        let Some(start) = self.request.start else {
            return Ok(false);
        };
        let (then, mut learnt) = (self.gate.snapshot_of(start)?, false);
        for check in self.gate.config.checks.iter().filter(|check| !check.takes_files()) {
            let time = rehearsal::LONGEST.min(self.time_to_spend());
            let Some(Evidence { now, past, .. }) =
                self.evidence.iter_mut().find(|it| it.check == check.name)
            else {
                continue;
            };
            if now.passed()
                && now.seconds < time.as_secs_f64()
                && !past.at_start().any(|seen| seen.whole && seen.result.complete)
                && let Some(result) =
                    rehearsal::rehearse(&self.gate.tree, check, [&then, &self.now], time)
            {
                past.learn(result);
                learnt = true;
            }
        }
        Ok(learnt)
    }

    fn report(&self) -> Result<Report> {
        if self.request.start.is_none() {
            return Ok(Report::default());
        }
        let mut report = tamper::inspect(&self.diff, &self.evidence, &self.gate.config.checks);
        // A test that this very work added is in no starting tree, but it is in the run that showed it red.
        let own = self
            .evidence
            .iter()
            .flat_map(|evidence| evidence.past.since_start())
            .flat_map(|seen| &seen.own);
        for red in own.filter(|run| !run.result.failures.is_empty()).take(RED_RUNS) {
            if let Some(then) = self.gate.tree.kept(&red.on.snapshot)? {
                let since = Diff::between(self.gate, &then, &self.now)?;
                report.findings.extend(tamper::silenced(&since, &red.result, &self.diff));
            }
        }
        report.findings.extend(rules::broken(&self.gate.config.done, &self.diff));
        let mut told = std::collections::HashSet::new();
        report.findings.retain(|finding| told.insert(finding.to_string()));
        Ok(report)
    }
}
