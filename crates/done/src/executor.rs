//! Running one check's command, and reading what it printed.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use config::{Check, CheckKind};
use process::{Ending, Finished};
use project::Project;
use runners::{Exit, Origin, RecordedRun, RunLog, TestResult};
use timeline::{Actor, Call, Purpose, Session, Snapshot, Tree};

use crate::harm::{Aftermath, Repair};
use crate::launch::{self, Launch};
use crate::present::Present;
use crate::scratch::{Scratch, SharedCopy};

/// One run of a check, or of a part of it.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// As it is configured.
    pub check: &'a Check,
    /// What is run: the check, or one of its steps, or another form of its command.
    pub form: &'a Check,
    /// What stands for `{files}`.
    pub files: &'a [String],
    pub limit: Duration,
    /// Whether a run that outlasts the limit has failed, or is only slow.
    pub must_finish: bool,
}

impl<'a> Job<'a> {
    pub fn whole(check: &'a Check) -> Self {
        Self { check, form: check, files: &[], limit: check.time_limit(), must_finish: true }
    }
}

pub struct Executor<'a> {
    pub project: &'a Project,
    pub tree: &'a Tree,
    /// On whose behalf the checks run.
    pub by: &'a Actor,
    pub copy: &'a SharedCopy,
}

impl<'a> Executor<'a> {
    /// For runs on other trees. `now` is the one on which the checks really ran.
    pub fn scratch(&self, now: &Snapshot) -> Scratch<'a> {
        Scratch::new(self.project, self.tree, now, self.copy.clone())
    }

    /// Runs the job and records it. `now` is kept up to date.
    pub fn execute(&self, job: &Job, now: &mut Present) -> Result<RecordedRun> {
        let Job { form: check, files, limit, .. } = *job;
        let Self { project, tree, by, .. } = *self;
        now.refresh(tree)?;
        let call = Call {
            turn: Session::of(&by.session, &project.notices)
                .ok()
                .and_then(|session| session.turn()),
            ..Call::own(&format!("the check `{}`", check.name), Purpose::Check, by.clone())
        };
        let variables = &project.variables;
        let launched = launch::in_place(check, variables, &tree.project);
        let launch = Launch { check: &launched, project: &tree.project, variables };
        let started = SystemTime::now();
        let (finished, after) = tree.watch_since_last_look(&call, || launch.run(files, limit))?;
        let before = std::mem::replace(now, Present::just_seen(after)).files;
        let aftermath = Aftermath {
            project,
            tree,
            check,
            files,
            limit,
            call: &call,
            finished: &finished,
            trees: [&before, &now.files],
        };
        let repair = project.notices.on_error(aftermath.repair()).unwrap_or(Repair::Nothing);
        if repair != Repair::Nothing {
            *now = Present::of(tree)?;
        }
        let mut run = self.read(job, started, finished, [&before, &now.files])?;
        run.fails_on_persons_work = repair == Repair::PutBackWhatFailedIt;
        project.notices.on_error(RunLog::of(project).for_session(&self.by.session).add(&mut run));
        Ok(run)
    }

    pub fn read(
        &self,
        job: &Job,
        started: SystemTime,
        finished: Finished,
        [before, after]: [&Snapshot; 2],
    ) -> Result<RecordedRun> {
        let check = job.form;
        let Finished { ending, output, elapsed, .. } = finished;
        let cwd = self.tree.project.join(&check.cwd);
        let exit = match ending {
            Ending::Exited(code) => Exit::Code(code),
            Ending::TimedOut => Exit::TimedOut,
            Ending::Interrupted => bail!("the check `{}` was interrupted", check.name),
        };
        let tree = self.tree.fingerprint(before)?;
        let steady = self.tree.fingerprint(after)? == tree;
        let shared = Some(runners::Checkout { project: self.project, agent: None });
        let began = Some(runners::Began { time: started, folder: &cwd, shared });
        let raw = runners::Run { command: &check.run, cwd: &cwd, output: &output, exit, began };
        let is_test = check.kind == CheckKind::Test;
        let result = if is_test || exit != Exit::Code(0) {
            runners::read(&raw)
        } else {
            TestResult::default()
        };
        let mut run = self.describe(Origin::Gate, job, &raw, result);
        run.cut_off = exit == Exit::TimedOut && !job.must_finish;
        run.seconds = elapsed.as_secs_f64();
        run.on.snapshot = Some(self.tree.keep(before)?);
        run.tree = Some(tree);
        run.steady = steady;
        Ok(run)
    }

    /// What the record keeps of a job's run, but for its tree.
    pub fn describe(
        &self,
        by: Origin,
        job: &Job,
        raw: &runners::Run,
        result: TestResult,
    ) -> RecordedRun {
        let mut run = RecordedRun::new(by, raw, result);
        run.kind = job.form.kind;
        run.check = Some(runners::check_id(job.check));
        run.whole = job.form.run == job.check.run && job.files.is_empty();
        run.files = job.files.to_vec();
        run.log = runners::keep_log(self.project, raw.output);
        // A test check that no runner spoke in may have ended at a linter before the tests.
        if run.kind != CheckKind::Test || run.result.runners.is_empty() && !run.passed() {
            let locate = |file: &str| self.locate(file, raw.cwd);
            run.diagnostics = runners::read_diagnostics(&runners::plain(raw.output), locate);
        }
        run
    }

    /// Tools print paths from where they ran or from the top of their workspace.
    fn locate(&self, printed: &str, cwd: &Path) -> Option<String> {
        let mut places = cwd.ancestors().take_while(|folder| folder.starts_with(&self.tree.root));
        let file = places.find_map(|folder| {
            folder.join(printed).canonicalize().ok().filter(|file| file.is_file())
        })?;
        Some(file.strip_prefix(&self.tree.project).unwrap_or(&file).to_string_lossy().into_owned())
    }
}
