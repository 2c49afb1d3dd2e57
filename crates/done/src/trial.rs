//! One judgement under way: which checks are due, running them in the time there is, and holding
//! their results against earlier runs.

use std::time::{Duration, Instant};

use anyhow::Result;
use config::{Check, CheckKind, Config, When};
use effects::generated::is_tool_metadata;
use project::Project;
use runners::{RecordedRun, RunLog, Status, TestResult};
use state::time;
use timeline::{Snapshot, Tree};

use crate::assess::Assessor;
use crate::diff::Diff;
use crate::executor::{Executor, Job};
use crate::pace::{Pace, is_within};
use crate::past::{Moment, Past};
use crate::policy::{OldFailures, Policy};
use crate::present::Present;
use crate::record::last_verdict;
use crate::start::Start;
use crate::tamper::{self, Evidence, Report};
use crate::unverified::SinceBaseline;
use crate::verdict::{Checked, Grounds, Outcome};
use crate::wishes::Holds;
use crate::{own, rehearsal, rules};

/// A check that takes this many times its usual time has hung.
const HUNG: u32 = 4;
/// How many earlier red runs are searched for a test that has been silenced since.
const RED_RUNS: usize = 3;

pub struct Trial<'a> {
    project: &'a Project,
    tree: &'a Tree,
    config: &'a Config,
    policy: &'a Policy<'a>,
    asked: Asked,
    log: RunLog,
    executor: Executor<'a>,
    now: &'a mut Present,
    diff: Diff,
    /// Every file, if `{files}` stands for more than the changed ones.
    everything: Option<Diff>,
    start: Moment,
    owed_since: Option<Moment>,
    expected: Vec<String>,
    evidence: Vec<Evidence>,
}

/// When the judgement was asked for, which may be before a wait for another gate.
pub struct Asked {
    /// To compare with runs on record.
    last_run: u64,
    /// To count the budget from.
    instant: Instant,
}

impl Asked {
    pub fn now(project: &Project) -> Self {
        Self { last_run: RunLog::of(project).last_number(), instant: Instant::now() }
    }
}

impl<'a> Trial<'a> {
    pub fn new(
        executor: Executor<'a>,
        config: &'a Config,
        present: &'a mut Present,
        policy: &'a Policy,
        asked: Asked,
    ) -> Result<Self> {
        let Executor { project, tree, .. } = executor;
        let now = &present.files;
        let record = last_verdict(project)?.unwrap_or_default();
        let diff = match policy.start {
            Some(start) => Diff::between(tree, config, &start.files(tree)?, now)?,
            None => Diff::of_everything(tree, config, now)?,
        };
        let everything = (policy.old_failures == OldFailures::Count)
            .then(|| Diff::of_everything(tree, config, now))
            .transpose()?;
        let start =
            policy.start.map(|start| moment(tree, start, now)).transpose()?.unwrap_or_default();
        let earlier = match policy.start {
            Some(start) => SinceBaseline::read(project, tree)?.left_before(start, executor.by)?,
            None => None,
        };
        let owed_since = earlier.map(|work| moment(tree, &work.start(tree)?, now)).transpose()?;
        Ok(Self {
            project,
            tree,
            config,
            policy,
            asked,
            log: RunLog::of(project),
            executor,
            now: present,
            diff,
            everything,
            start,
            owed_since,
            expected: record.expected,
            evidence: Vec::new(),
        })
    }

    /// Run the checks that are due, show each result as it comes, and look for tampering.
    pub fn judge(mut self, mut show: impl FnMut(&Checked)) -> Result<Grounds> {
        let mut checks = Vec::new();
        let holds = Holds::of(self.project, &self.executor.by.session, &self.config.checks)?;
        for (check, past) in self.due() {
            let checked = match holds.on(&check.name) {
                Some(hold) => Checked::left_out(&check.name, format!("did not run, since {hold}")),
                None => self.check(check, past)?,
            };
            show(&checked);
            let failed = checked.outcome == Outcome::Failed;
            checks.push(checked);
            if failed && self.policy.when == When::Stop {
                break;
            }
        }
        checks.extend(self.config.withheld.checks.iter().map(|name| Checked::withheld(name)));
        let mut report = self.report()?;
        if report.turns_on_the_past() && self.rehearse()? {
            report = self.report()?;
        }
        let Report { mut findings, mut doubts } = report;
        let tree = self.tree.fingerprint(&self.now.files)?;
        let changed = self.diff.paths();
        findings.retain(|finding| self.policy.answers_for(finding, &changed));
        doubts.retain(|doubt| self.policy.answers_for(doubt, &changed));
        let waived = findings.extract_if(.., |finding| self.policy.waives(finding)).collect();
        let earlier_work_is_suspect = false;
        Ok(Grounds { checks, findings, doubts, waived, changed, tree, earlier_work_is_suspect })
    }

    /// Take the test runs of another trial as evidence, in place of running them.
    pub fn admit(&mut self, checks: &[Checked]) {
        for check in self.config.checks.iter().filter(|check| check.kind == CheckKind::Test) {
            let checked = checks.iter().find(|checked| checked.name == check.name);
            let past = self.past(check);
            if let Some(now) = checked.and_then(|checked| checked.run.clone()) {
                self.evidence.push(Evidence { check: check.name.clone(), now, past });
            }
        }
    }

    /// The checks to run, cheapest first.
    fn due(&self) -> Vec<(&'a Check, Past)> {
        let Policy { when, all_checks, also_run, .. } = *self.policy;
        let is_due = |check: &&Check| {
            let called_for = || {
                also_run.contains(&check.name)
                    || self.diff.files.iter().any(|file| check.covers(&file.path))
            };
            let has_input = !check.takes_files() || !self.files_for(check).is_empty();
            (when == When::Task || check.when == When::Stop)
                && (all_checks || called_for())
                && has_input
        };
        let checks = self.config.checks.iter().filter(is_due);
        let mut due: Vec<_> = checks.map(|check| (check, self.past(check))).collect();
        due.sort_by_cached_key(|(check, past)| {
            (Pace::of(past.runs_of(&check.run)).least().unwrap_or(Duration::MAX), check.kind)
        });
        due
    }

    fn files_for(&self, check: &Check) -> Vec<String> {
        let files = self
            .everything
            .as_ref()
            .unwrap_or(&self.diff)
            .files
            .iter()
            .filter(|file| check.takes_files() && file.exists && check.covers(&file.path));
        files.map(|file| file.path.clone()).collect()
    }

    fn time_left(&self) -> Duration {
        if self.policy.run_nothing.is_some() {
            return Duration::ZERO;
        }
        self.policy
            .time
            .map_or(Duration::MAX, |time| time.saturating_sub(self.asked.instant.elapsed()))
    }

    fn budget(&self) -> Duration {
        if self.policy.when == When::Stop { self.config.done.budget() } else { Duration::MAX }
    }

    fn time_to_spend(&self) -> Duration {
        self.time_left().min(self.budget().saturating_sub(self.asked.instant.elapsed()))
    }

    fn has_time_for(&self, pace: Duration) -> bool {
        pace < self.time_to_spend()
    }

    fn reusable(
        &self,
        check: &Check,
        past: &Past,
        files: &[String],
    ) -> Result<Option<RecordedRun>> {
        let Policy { reuse, last_write, .. } = *self.policy;
        let tree = Some(self.tree.fingerprint(&self.now.files)?);
        let last = past.runs_of(&check.run).find(|run| run.tree == tree);
        Ok(last.cloned().filter(|run| {
            let stands = if run.passed() {
                is_within(run.on.time, state::time::DAY)
            } else {
                last_write.is_some_and(|t| run.on.time > t)
            };
            let covers = files.iter().all(|file| run.files.binary_search(file).is_ok());
            run.steady
                && covers
                && run.exit_code.is_some()
                && (reuse && stands || run.number > self.asked.last_run)
        }))
    }

    fn check(&mut self, check: &Check, mut past: Past) -> Result<Checked> {
        let files = self.files_for(check);
        let pace = Pace::of(past.runs_of(&check.run));
        let limit = check.time_limit().min(self.budget()).min(self.time_left());
        let too_slow = |time: Duration| {
            let reason = format!(
                "takes over {}, more than there is time for; run `tenter check`",
                time::brief(time)
            );
            Ok(Checked::left_out(&check.name, reason))
        };
        let run = match self.reusable(check, &past, &files)? {
            Some(run) => run,
            None if !self.has_time_for(pace.known().unwrap_or_default()) => {
                if let Some(reason) = self.policy.run_nothing {
                    return Ok(Checked::left_out(&check.name, reason.into()));
                }
                return too_slow(pace.known().unwrap_or(limit));
            }
            None => {
                let must_finish = limit == check.time_limit()
                    || pace.most().is_some_and(|pace| pace * HUNG < limit);
                let job = Job { files: &files, limit, must_finish, ..Job::whole(check) };
                let run = self.executor.execute(&job, self.now)?;
                if run.cut_off {
                    return too_slow(limit);
                }
                run
            }
        };
        let mut checked = self.assess(check, &past, run);
        if let Some(again) = self.repeat(check, &checked, limit)? {
            self.project.notices.on_error(self.log.amend(&again));
            checked = self.assess(check, &past, again);
        }
        if checked.outcome == Outcome::Failed
            && let Some(run) = &checked.run
            && let Some(result) = self.without_the_agents_changes(check, run, &past)?
        {
            past.learn(result);
            checked = self.assess(check, &past, run.clone());
        }
        if self.policy.start.is_some() && self.policy.old_failures != OldFailures::Count {
            checked.excuse_persons_work();
        }
        if check.kind == CheckKind::Test
            && let Some(run) = checked.run.clone()
        {
            self.evidence.push(Evidence { check: check.name.clone(), now: run, past });
        }
        Ok(checked)
    }

    fn assess(&self, check: &Check, past: &Past, run: RecordedRun) -> Checked {
        Assessor { policy: self.policy, check, past, diff: &self.diff, expected: &self.expected }
            .assess(run)
    }

    /// How the tests that failed in `run` stand with only what others have changed meanwhile. Runs
    /// from before the turn cannot say.
    fn without_the_agents_changes(
        &self,
        check: &Check,
        run: &RecordedRun,
        past: &Past,
    ) -> Result<Option<TestResult>> {
        let Some(start) = self.policy.start else { return Ok(None) };
        let time = rehearsal::LONGEST.min(self.time_to_spend());
        let can_rehearse = check.kind == CheckKind::Test
            && !check.takes_files()
            && run.seconds < time.as_secs_f64();
        let is_known = past.at_start().any(|seen| seen.whole);
        let agent = self.executor.by;
        if !can_rehearse || is_known || agent.session.is_empty() {
            return Ok(None);
        }
        if !own::others_wrote(&self.tree.history(start.time)?, agent) {
            return Ok(None);
        }
        let then = start.files(self.tree)?;
        let deadline = Instant::now() + time;
        let result = rehearsal::run_in_copy(self.tree, check, &then, &self.now.files, deadline);
        Ok(result.filter(|result| result.status == Status::Failed))
    }

    /// A second run, if a new failure might be a flaky test.
    fn repeat(
        &mut self,
        check: &Check,
        checked: &Checked,
        limit: Duration,
    ) -> Result<Option<RecordedRun>> {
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
        let limit = limit.min(self.time_left());
        let job = Job { files: &first.files, limit, must_finish: false, ..Job::whole(check) };
        let again = self.executor.execute(&job, self.now)?;
        let fails_again =
            |id: &String| again.result.failures.iter().any(|failure| failure.id == *id);
        let mut flaky: Vec<_> =
            first.result.failures.iter().map(|failure| failure.id.clone()).collect();
        flaky.retain(|id| (again.passed() || again.result.complete) && !fails_again(id));
        let kept = if again.exit_code.is_some() { again } else { first.clone() };
        Ok(Some(RecordedRun { flaky, repeated: true, ..kept }))
    }

    fn past(&self, check: &Check) -> Past {
        Past::of(check, &self.log, self.start.clone(), self.owed_since.clone())
    }

    /// Finds out how the passing test checks stood at the start, where no run says. Returns whether
    /// it learnt anything.
    fn rehearse(&mut self) -> Result<bool> {
        let Some(start) = self.policy.start else {
            return Ok(false);
        };
        let then = start.files(self.tree)?;
        let mut learnt = false;
        for check in self.config.checks.iter().filter(|check| !check.takes_files()) {
            let time = rehearsal::LONGEST.min(self.time_to_spend());
            let Some(Evidence { now, past, .. }) =
                self.evidence.iter_mut().find(|evidence| evidence.check == check.name)
            else {
                continue;
            };
            if now.passed()
                && now.seconds < time.as_secs_f64()
                && !past.at_start().any(|seen| seen.whole && seen.result.complete)
                && let Some(result) =
                    rehearsal::rehearse(self.tree, check, [&then, &self.now.files], time)
            {
                past.learn(result);
                learnt = true;
            }
        }
        Ok(learnt)
    }

    pub fn report(&self) -> Result<Report> {
        if self.policy.start.is_none() {
            return Ok(Report::default());
        }
        let mut report = tamper::inspect(&self.diff, &self.evidence, &self.config.checks);
        // A test that this very work added is in no starting tree, but it is in the run that showed
        // it red.
        let own = self
            .evidence
            .iter()
            .flat_map(|evidence| evidence.past.since_start())
            .filter(|run| run.by == runners::Origin::Gate);
        for red in own.filter(|run| !run.result.failures.is_empty()).take(RED_RUNS) {
            if let Some(snapshot) = &red.on.snapshot
                && let Some(then) = self.tree.kept(snapshot)?
            {
                let since = Diff::between(self.tree, self.config, &then, &self.now.files)?;
                report.findings.extend(tamper::silenced(&since, &red.result, &self.diff));
            }
        }
        report.findings.extend(rules::broken(&self.config.done, &self.diff));
        let mut told = std::collections::HashSet::new();
        report.findings.retain(|finding| told.insert(finding.to_string()));
        Ok(report)
    }
}

/// The first run of a project's tests may leave a lock file behind, and is still a run on the
/// starting tree.
fn moment(tree: &Tree, start: &Start, now: &Snapshot) -> Result<Moment> {
    let by_clock = || start.time.as_microsecond().try_into().unwrap_or(0);
    let last_run = start.last_run.unwrap_or_else(by_clock);
    let Some(then) = tree.kept(&start.snapshot)? else {
        return Ok(Moment { last_run, trees: vec![] });
    };
    let changes = tree.changes(&then, now)?;
    let with_generated = then.clone().with(
        changes.iter().filter(|change| change.before.is_none() && is_tool_metadata(&change.path)),
    );
    Ok(Moment {
        last_run,
        trees: vec![tree.fingerprint(&then)?, tree.fingerprint(&with_generated)?],
    })
}
