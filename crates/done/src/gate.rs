//! The gate: the tree as it is, judged against where the work started.

use std::time::{Duration, Instant};

use anyhow::Result;
use config::{Check, Config};
use project::Project;
use runners::{RecordedRun, Status};
use state::Lock;
use timeline::{Actor, Snapshot, Tree};

use crate::diff::Diff;
use crate::executor::{Executor, Job};
use crate::finding::Finding;
use crate::launch::CHECKING;
use crate::policy::{EarlierWork, Policy};
use crate::present::Present;
use crate::record::last_verdict;
use crate::scratch::{Experiment, SharedCopy};
use crate::start::Start;
use crate::trial::{Asked, Trial};
use crate::unverified::SinceBaseline;
use crate::verdict::{Checked, Verdict};
use crate::wishes::Holds;
use crate::{journal, tamper};

const LOCK_POLL: Duration = Duration::from_millis(25);

pub struct Gate {
    pub project: Project,
    pub tree: Tree,
    pub(crate) config: Config,
    /// On whose behalf the checks run.
    pub(crate) by: Actor,
    pub(crate) copy: SharedCopy,
}

impl Gate {
    pub fn open(project: &Project) -> Result<Self> {
        Ok(Self {
            project: project.clone(),
            tree: Tree::open(&project.root, &project.notices)?,
            config: project.config()?.clone(),
            by: Actor::caller(),
            copy: SharedCopy::default(),
        })
    }

    /// Note the tree as it is now.
    pub fn start(&self) -> Result<Start> {
        self.start_from(&self.tree.snapshot()?)
    }

    pub fn start_from(&self, snapshot: &Snapshot) -> Result<Start> {
        Start::now(&self.project, &self.tree, snapshot)
    }

    pub fn judge(&self, policy: &Policy) -> Result<Verdict> {
        self.judge_from(&mut Present::of(&self.tree)?, policy, |_| {})
    }

    /// Like `judge`, and shows each check's result as it comes. `now` is kept up to date.
    pub(crate) fn judge_from(
        &self,
        now: &mut Present,
        policy: &Policy,
        show: impl FnMut(&Checked),
    ) -> Result<Verdict> {
        let asked = Asked::now(&self.project);
        let _lock = self.wait_for_other_gates(policy.time, || now.expire())?;
        now.refresh(&self.tree)?;
        let mut grounds = self.trial(now, policy, asked)?.judge(show)?;
        if policy.earlier_work != EarlierWork::Ignored {
            let found = self.earlier_tampering(&grounds.checks, policy, asked)?;
            grounds.earlier_work_is_suspect = !found.is_empty();
            if policy.earlier_work == EarlierWork::Counts {
                grounds.findings.extend(found);
            } else {
                grounds.doubts.extend(found);
            }
        }
        let verdict = Verdict::on(grounds);
        journal::note_verdict(&self.project, &self.by, &policy.occasion, &verdict);
        Ok(verdict)
    }

    /// Run one command as a check, afresh, and read its output.
    pub fn run(&self, check: &Check) -> Result<RecordedRun> {
        if let Some(hold) = self.holds()?.on_tests() {
            anyhow::bail!("`{}` did not run, since {hold}", text::one_line(&check.run, 100));
        }
        self.executor().execute(&Job::whole(check), &mut Present::of(&self.tree)?)
    }

    /// Whether the check passes in a scratch copy of `files`. False too if it cannot be run there.
    pub fn passes_on(&self, check: &Check, files: &Snapshot) -> Result<bool> {
        let experiment = Experiment::new(check, files, Instant::now() + check.time_limit());
        let ran = self.executor().scratch(&self.tree.snapshot()?).run(&experiment);
        Ok(ran.is_ok_and(|ran| {
            ran.exit_code == 0 && !matches!(ran.result.status, Status::Failed | Status::NoTests)
        }))
    }

    /// The checks that the person does not want run for this gate's agent.
    pub fn holds(&self) -> Result<Holds> {
        Holds::of(&self.project, &self.by.session, &self.config.checks)
    }

    pub(crate) fn executor(&self) -> Executor<'_> {
        Executor { project: &self.project, tree: &self.tree, by: &self.by, copy: &self.copy }
    }

    /// What the changes alone show, with no check run.
    pub fn tampering(&self, start: &Start) -> Result<Vec<Finding>> {
        let mut now = Present::of(&self.tree)?;
        Ok(self
            .trial(&mut now, &Policy::since(start), Asked::now(&self.project))?
            .report()?
            .findings)
    }

    /// What the runs of `checks` show of tampering in unverified work from before the policy's
    /// start. Its experiments share the policy's time.
    fn earlier_tampering(
        &self,
        checks: &[Checked],
        policy: &Policy,
        asked: Asked,
    ) -> Result<Vec<Finding>> {
        let since = SinceBaseline::read(&self.project, &self.tree)?;
        let earlier = match policy.start {
            Some(start) => since.left_before(start, &self.by)?,
            None if since.agents().next().is_none() => None,
            None => since.unverified(&self.tree.snapshot()?)?,
        };
        let Some(earlier) = earlier else { return Ok(Vec::new()) };
        let earlier = earlier.start(&self.tree)?;
        let record = last_verdict(&self.project)?.unwrap_or_default();
        let mut now = Present::of(&self.tree)?;
        let Policy { when, run_nothing, time, .. } = *policy;
        let policy = Policy { when, run_nothing, time, ..Policy::since(&earlier) };
        let mut trial = self.trial(&mut now, &policy, asked)?;
        trial.admit(checks);
        let mut findings = trial.report()?.findings;
        findings.retain(|finding| !finding.is_among(&record.waived));
        Ok(findings)
    }

    pub fn suppressions(&self, start: &Start) -> Result<Vec<Finding>> {
        let then = start.files(&self.tree)?;
        let now = self.tree.snapshot()?;
        Ok(tamper::suppressions(&Diff::between(&self.tree, &self.config, &then, &now)?))
    }

    fn trial<'a>(
        &'a self,
        now: &'a mut Present,
        policy: &'a Policy,
        asked: Asked,
    ) -> Result<Trial<'a>> {
        Trial::new(self.executor(), &self.config, now, policy, asked)
    }

    /// The second of two gates on one tree finds the first one's runs.
    fn wait_for_other_gates(
        &self,
        most: Option<Duration>,
        mut on_wait: impl FnMut(),
    ) -> Result<Option<Lock>> {
        // The gate that started this process, as for a verifier `tenter check`, waits for it.
        if std::env::var_os(CHECKING).is_some_and(|folder| self.tree.project == folder) {
            return Ok(None);
        }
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
            on_wait();
            std::thread::sleep(LOCK_POLL);
        }
    }
}
