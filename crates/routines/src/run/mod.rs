//! One run of a routine, from its start or its resumption to its outcome.
//!
//! A run is a queue of jobs, and [`Run::advance`] takes the first through three phases:
//!
//! 1. **Open.** `expand` turns a step into its jobs.
//! 2. **Work.** The `Executor` makes its process ready, `watch` runs it, and the `Settler` accounts
//!    for what it cost and wrote.
//! 3. **Verify.** The `Verifier` runs its check, and `Recovery` decides what comes next.
//!
//! Each of those borrows the parts of the run that it needs, and none knows of [`Run`].

mod answer;
mod brief;
mod budget;
mod checks;
mod corrections;
mod executor;
mod expand;
mod folder;
mod healers;
mod history;
mod job;
mod logbook;
mod models;
mod options;
mod outcome;
mod permissions;
mod preflight;
mod preview;
mod progress;
mod prompt;
mod proof;
mod record;
mod recovery;
mod repairs;
mod reply;
mod restore;
mod results;
mod session;
mod settle;
mod steering;
mod summary;
mod variables;
mod verifier;
mod watch;
mod watched;

use std::time::Duration;

use anyhow::{Result, ensure};
use config::Usage;
use process::Finished;
use project::Project;
use state::Lock;

use self::brief::{Brief, Inputs};
pub use self::budget::{Budget, DOLLARS, TIME};
use self::executor::Executor;
use self::folder::RunFolder;
use self::history::{History, Past};
use self::job::{Job, Phase, Queue};
use self::logbook::Logbook;
pub use self::logbook::Worker;
pub use self::options::Options;
pub use self::outcome::Outcome;
pub use self::permissions::permit_in;
pub use self::preview::Preview;
use self::progress::Show;
pub use self::progress::{Progress, StepState};
pub use self::proof::{Corrections, Disproof, Proof};
use self::record::{Record, Status};
use self::recovery::Recovery;
use self::repairs::Healing;
use self::results::Results;
use self::settle::Settler;
pub use self::summary::Summary;
use self::variables::Variables;
use self::verifier::Verifier;
use self::watch::News;
use self::watched::WatchedTree;
use crate::costs;
use crate::kit::Kit;
use crate::routine::{Library, OnFail, Routine, Step};
use crate::stop::{Cause, Stop};

/// How long the children of a killed run take to die.
const DYING: Duration = Duration::from_millis(2_200);

pub struct Run {
    brief: Brief,
    budget: Budget,
    folder: RunFolder,
    history: History,
    queue: Queue,
    results: Results,
    healing: Healing,
    logbook: Logbook,
    status: Status,
    stop: Option<Stop>,
    stop_after: Option<String>,
    /// Keeps out other runs that would write.
    _writing: Option<Lock>,
}

impl Run {
    /// What a run would do. Nothing is run or written.
    pub fn preview(
        kit: &Kit,
        project: &Project,
        routine: Routine,
        options: Options,
    ) -> Result<Preview> {
        Preview::of(&Brief::new(kit, project, routine, options, Inputs::default())?)
    }

    pub fn start(kit: &Kit, project: &Project, routine: Routine, options: Options) -> Result<Self> {
        let since = options.since.clone();
        let stop_after = options.stop_after.clone();
        let brief = Brief::new(kit, project, routine, options, Inputs::default())?;
        steering::check_stop_after(&brief, stop_after.as_ref())?;
        let tree = WatchedTree::open(project)?;
        let base = preflight::base(&brief)?;
        let writing = preflight::check(&brief)?;
        let record = Record {
            past: Past::begin(&tree, base, since)?,
            todo: Queue::of(&brief.routine.definition.steps),
            stop_after,
            ..Record::default()
        };
        let folder = RunFolder::create(project, &brief.routine.name, record.past.started)?;
        Self::enter(brief, tree, folder, record, writing)
    }

    /// `which` is a run's id, or a routine's name for its latest run; with neither, the latest of
    /// all.
    pub fn resume(
        kit: &Kit,
        project: &Project,
        which: Option<&str>,
        options: Options,
    ) -> Result<Self> {
        let (id, mut record) = Record::to_resume(project, which)?;
        let routine = Library::new(kit, project).load(&record.routine)?;
        if let Some(command) = &routine.definition.run_by {
            // Without its caller's proof it would succeed on less.
            let advice = format!("{id} is a part of `{command}`; run that to go on with it");
            ensure!(options.caller_hands_over, Usage(advice));
        }
        let has_new_params = !options.params.is_empty();
        record.stop_after = options.stop_after.clone().or(record.stop_after);
        let brief = Brief::new(kit, project, routine, options, record.inputs.clone())?;
        steering::check_stop_after(&brief, record.stop_after.as_ref())?;
        let tree = WatchedTree::open(project)?;
        if record.past.base.is_none() || has_new_params {
            record.past.base = preflight::base(&brief)?.or(record.past.base);
        }
        let writing = preflight::check(&brief)?;
        record.reopen();
        let folder = RunFolder::open(project, id, record.folders)?;
        steering::adopt_plan(&brief, &folder, &mut record)?;
        Self::enter(brief, tree, folder, record, writing)
    }

    fn enter(
        brief: Brief,
        tree: WatchedTree,
        folder: RunFolder,
        record: Record,
        writing: Option<Lock>,
    ) -> Result<Self> {
        preflight::share_checks(&brief, &folder)?;
        record.past.share_inherited(&folder)?;
        outcome::end_wait(&brief);
        let run = Self {
            budget: Budget::new(brief.limits(), record.used, brief.total.clone()),
            history: History::new(tree, record.past, &folder),
            queue: record.todo,
            results: record.results,
            healing: record.healing,
            logbook: record.logbook,
            status: record.status,
            stop: record.stop,
            stop_after: record.stop_after,
            brief,
            folder,
            _writing: writing,
        };
        run.save()?;
        Ok(run)
    }

    pub fn id(&self) -> &str {
        &self.folder.id
    }

    /// Goes on until the routine has succeeded or stopped.
    pub fn finish(mut self, show: &dyn Fn(&Progress)) -> Result<Outcome> {
        let was_over = self.status == Status::Succeeded;
        let ended = self.advance(show).and_then(|()| self.report());
        let (report, stop) = match ended.map_err(Stop::from_error) {
            Ok(report) => (report, None),
            // The steps that the report speaks of may not all have run.
            Err(stop) if stop.cause == Cause::Failed || self.has_work_to_report() => {
                (self.report().ok().flatten(), Some(stop))
            }
            Err(stop) => (None, Some(stop)),
        };
        self.status = if stop.is_some() { Status::Stopped } else { Status::Succeeded };
        self.stop = stop;

        let record = self.record();
        self.brief.project.notices.on_error(record.save(&self.folder));
        outcome::hand_over(&self.brief, &self.folder, &record);
        if !was_over {
            costs::record_end(&self.brief.costs, self.id(), &record.routine, record.stop.as_ref());
        }
        Ok(Outcome::new(&self.folder, record, self.history.footprint()?, report))
    }

    fn advance(&mut self, show: Show) -> Result<()> {
        let settled = self.settle_killed_work(show);
        self.recover(settled)?;
        while let Some(job) = self.queue.jobs.front().cloned() {
            ensure!(!process::interrupted(), Stop::interrupted());
            self.pause_before(&job)?;
            let step = self.brief.routine.step(&job.step)?.clone();
            let moved = match job.phase {
                Phase::Open => self.open(&step, job),
                Phase::Work => self.work(&step, show),
                Phase::Verify => self.verify(&step, job, show),
            };
            self.recover(moved)?;
            self.save()?;
        }
        Ok(())
    }

    fn pause_before(&mut self, job: &Job) -> Result<(), Stop> {
        let Some(last) = &self.stop_after else { return Ok(()) };
        let Some(stop) = steering::pause(&self.brief, &self.folder, last, job) else {
            return Ok(());
        };
        self.stop_after = None;
        Err(stop)
    }

    fn recover(&mut self, moved: Result<()>) -> Result<()> {
        moved.or_else(|error| self.recovery().after_stop(Stop::from_error(error)))
    }

    fn open(&mut self, step: &Step, job: Job) -> Result<()> {
        let jobs = expand::jobs(step, job, self.variables())?;
        self.history.begin_step(step.name());
        self.results.begin_step(step.name());
        self.queue.replace_first(jobs);
        Ok(())
    }

    fn work(&mut self, step: &Step, show: Show) -> Result<()> {
        let mut executor = Executor {
            brief: &self.brief,
            budget: &self.budget,
            results: &self.results,
            attempts: &self.healing.retries.attempts,
            history: &mut self.history,
            folder: &mut self.folder,
        };
        let batch = executor.prepare(step, &mut self.queue, show)?;
        self.save()?;
        let prices = costs::prices(&self.brief.costs);
        watch::run(batch, |at, news| match news {
            News::Action { action, model, tokens } => {
                let cost = prices.get(&model).map_or(0.0, |price| price * tokens as f64);
                let progress = Progress::of(step, &self.queue.jobs[at], &self.budget);
                show(&Progress { action, tokens, cost, ..progress });
                Ok(())
            }
            // Each is settled and saved as it ends, whatever becomes of the others.
            News::Ended(finished) => {
                let settled = finished.and_then(|ended| self.settle(step, at, Some(ended), show));
                settled.and(self.save())
            }
        })
    }

    /// Accounts for what the jobs of a killed run wrote. One whose log holds its answer is not
    /// repeated.
    fn settle_killed_work(&mut self, show: Show) -> Result<()> {
        let jobs = &self.queue.jobs;
        let killed: Vec<_> = (0..jobs.len()).filter(|&at| jobs[at].begun.is_some()).collect();
        if !killed.is_empty() {
            std::thread::sleep(DYING);
        }
        for at in killed {
            let step = self.brief.routine.step(&self.queue.jobs[at].step)?.clone();
            self.settle(&step, at, None, show)?;
        }
        self.save()
    }

    fn settle(&mut self, step: &Step, at: usize, end: Option<Finished>, show: Show) -> Result<()> {
        let mut settler = Settler {
            brief: &self.brief,
            folder: &self.folder,
            budget: &self.budget,
            history: &mut self.history,
            results: &mut self.results,
            logbook: &mut self.logbook,
        };
        settler.settle(step, &mut self.queue.jobs[at], end, show)
    }

    fn verify(&mut self, step: &Step, mut job: Job, show: Show) -> Result<()> {
        let mut verifier = Verifier {
            brief: &self.brief,
            budget: &self.budget,
            history: &mut self.history,
            results: &mut self.results,
            folder: &mut self.folder,
        };
        let failure = verifier.verify(step, &mut job, show)?;
        job.session = job.session.and_then(|session| session.into_follow_up(failure.as_ref()));
        match failure {
            Some(failure) => self.recovery().after_failure(step, job, &failure),
            None => self.recovery().after_success(step, job),
        }
    }

    fn recovery(&mut self) -> Recovery<'_> {
        Recovery {
            brief: &self.brief,
            budget: &self.budget,
            folder: &mut self.folder,
            healing: &mut self.healing,
            queue: &mut self.queue,
            history: &mut self.history,
            results: &mut self.results,
            logbook: &mut self.logbook,
        }
    }

    /// The person must hear what a step that undoes its failures has kept, however the run ends.
    fn has_work_to_report(&self) -> bool {
        let mut steps = self.brief.routine.definition.steps.iter();
        steps.any(|step| {
            step.on_fail == OnFail::Undo && self.results.products.contains_key(step.name())
        })
    }

    fn report(&self) -> Result<Option<String>> {
        outcome::report(self.variables(), &self.folder)
    }

    fn variables(&self) -> Variables<'_> {
        Variables::new(&self.brief, &self.history, &self.results, &self.folder)
    }

    fn save(&self) -> Result<()> {
        self.record().save(&self.folder)
    }

    fn record(&self) -> Record {
        Record {
            routine: self.brief.routine.name.clone(),
            status: self.status,
            stop: self.stop.clone(),
            stop_after: self.stop_after.clone(),
            inputs: self.brief.inputs.clone(),
            used: self.budget.used(),
            past: self.history.past().clone(),
            results: self.results.clone(),
            todo: self.queue.clone(),
            folders: self.folder.steps,
            healing: self.healing.clone(),
            logbook: self.logbook.clone(),
        }
    }
}
