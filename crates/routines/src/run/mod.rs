//! One run of a routine, from its start or its resumption to its outcome.

mod answer;
mod checks;
mod preview;
mod prompt;
mod record;
mod recover;
mod settle;
mod setup;
mod variables;
mod verify;
mod work;
mod writes;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use config::Config;
use config::routines::Limits;
use formats::artifacts::{Changes, Review};
use project::handover::{CONTEXT_FILE, Handover};
use project::{Project, handover};
use serde::Serialize;
use state::time::Timestamp;
use state::{Lock, State, time};
use timeline::{Snapshot, Tree};

pub use self::preview::Preview;
pub use self::prompt::ARTIFACTS;
pub use self::record::Worker;
use self::record::{Job, Phase, RECORD, Record, Status};
pub use self::variables::{DIFF_FIELDS, FACTS, STEP_FIELDS};
use crate::authorship::Author;
use crate::routine::Step;
use crate::{Cause, Kit, Routine, Stop, costs};

/// What a run may spend where nothing says otherwise.
pub const DOLLARS: f64 = 10.0;
pub const TIME: Duration = Duration::from_secs(60 * 60);
const RETRIES: u32 = 3;
const ROUNDS: u32 = 5;
const PARALLEL: u32 = 4;
const FAILURES_TOLD: usize = 12;

/// A caller's own test of success. `Some` is what failed.
pub type Proof = Box<dyn Fn() -> Result<Option<String>> + Send + Sync>;
type Show<'a> = &'a dyn Fn(&Progress);

#[derive(Default)]
pub struct Options {
    pub params: BTreeMap<String, String>,
    /// Over those of the routine and the config.
    pub limits: Limits,
    /// By role; `*` stands for every role.
    pub models: BTreeMap<String, String>,
    pub skip_review: bool,
    /// Where costs are logged, if not in the project's own state.
    pub costs_to: Option<State>,
    /// A stop then writes `context.md`, but neither waits for a person nor notifies one.
    pub caller_hands_over: bool,
    /// Every `check` step runs it once the gate has passed.
    pub proof: Option<Proof>,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// Tells apart the steps that run at once.
    pub id: String,
    pub step: String,
    /// An agent's role, `command` or `check`.
    pub role: String,
    /// What it is doing, or at its end what it came to.
    pub action: String,
    pub elapsed: Duration,
    /// Of this step.
    pub tokens: u64,
    /// Of this step. The client prices it only when it ends; until then this is an estimate, or zero.
    pub cost: f64,
    /// Of the steps that have ended.
    pub dollars: f64,
    /// Once it has ended, whether it went well.
    pub ended: Option<bool>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub id: String,
    pub folder: PathBuf,
    /// `None` is success.
    pub stop: Option<Stop>,
    pub dollars: f64,
    pub seconds: f64,
    /// What the steps' own calls changed, relative to the project.
    pub written: Vec<String>,
    /// What else changed while their commands ran.
    pub unsure: Vec<String>,
    /// Those of `written` that the person has edited too.
    pub shared: Vec<String>,
    /// The implementer's account of its work.
    pub summary: String,
    pub review: Option<Review>,
    /// What failed on the way, oldest first.
    pub failures: Vec<String>,
    pub workers: Vec<Worker>,
    pub report: Option<String>,
    /// What the person should know, whatever the outcome.
    pub notes: Vec<String>,
}

pub struct Run {
    kit: Kit,
    project: Project,
    config: Config,
    routine: Routine,
    options: Options,
    tree: Tree,
    /// Empty in a preview, where placeholders stand for all that a run would find out.
    id: String,
    folder: State,
    record: Record,
    /// Time before it is in the record.
    clock: Instant,
    /// The tree, and when it was looked at, until something runs that may change it. A look is a `git status`.
    seen: OnceCell<(Timestamp, Snapshot)>,
    locks: Vec<Lock>,
}

impl Run {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Go on until the routine has succeeded or stopped.
    pub fn finish(mut self, show: &dyn Fn(&Progress)) -> Result<Outcome> {
        let as_stop = |error: anyhow::Error| match error.downcast::<Stop>() {
            Ok(stop) => stop,
            Err(_) if process::interrupted() => Cause::Interrupted.because("It was interrupted."),
            Err(error) => Cause::Fault.because(format!("{error:#}")),
        };
        let is_news = self.record.status != Status::Succeeded;
        let mut stop = self.advance(show).err().map(as_stop);
        let report = match stop.as_ref().map(|stop| stop.cause) {
            None => self.report().map_err(|error| stop = Some(as_stop(error))).ok().flatten(),
            // The steps that it speaks of may not all have run.
            Some(Cause::Failed) => self.report().ok().flatten(),
            Some(_) => None,
        };
        self.record.status = if stop.is_some() { Status::Stopped } else { Status::Succeeded };
        self.record.stop.clone_from(&stop);
        let saved = self.save();
        self.project.notices.on_error(saved);
        stop.iter().for_each(|stop| self.hand_over(stop));
        if is_news {
            costs::record_end(self.costs(), &self.id, &self.routine.name, stop.as_ref());
        }
        let changed = self.own_changes()?;
        let written = self.record.ledger.paths(0, |author| author != Author::Unknown);
        let (written, unsure) =
            changed.into_iter().map(|it| it.path).partition(|it| written.contains(&**it));
        let shared = Vec::from_iter(self.record.ledger.standing(&self.tree, 0)?.shared);
        let Record {
            dollars,
            seconds,
            changes: Changes { summary, .. },
            review,
            failures,
            workers,
            mut notes,
            caveats,
            ..
        } = self.record;
        notes.extend(caveats);
        let (id, folder) = (self.id, self.folder.path(""));
        Ok(Outcome {
            id,
            folder,
            stop,
            dollars,
            seconds,
            written,
            unsure,
            shared,
            summary,
            review,
            failures,
            workers,
            report,
            notes,
        })
    }

    fn advance(&mut self, show: Show) -> Result<()> {
        self.settle_killed_work(show)?;
        while let Some(job) = self.record.todo.front().cloned() {
            ensure!(!process::interrupted(), Cause::Interrupted.because("It was interrupted."));
            let step = self.step(&job.step)?;
            match job.phase {
                Phase::Open => self.open(&step, job)?,
                Phase::Work => self.work(&step, show)?,
                Phase::Verify => self.verify(&step, job, show)?,
            }
            self.save()?;
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        self.record.seconds +=
            std::mem::replace(&mut self.clock, Instant::now()).elapsed().as_secs_f64();
        self.folder.write_json(RECORD, &self.record)
    }

    fn look(&self) -> Result<&(Timestamp, Snapshot)> {
        if let Some(seen) = self.seen.get() {
            return Ok(seen);
        }
        let seen = (time::now(), self.tree.snapshot()?);
        Ok(self.seen.get_or_init(|| seen))
    }

    fn step(&self, name: &str) -> Result<Step> {
        self.routine
            .step(name)
            .cloned()
            .with_context(|| format!("the routine no longer has the step `{name}`"))
    }

    /// A folder that no step has had, even one that was killed before it could be noted.
    fn new_folder(&mut self, job: &Job) -> String {
        loop {
            self.record.folders += 1;
            let name = format!("{:02}-{}", self.record.folders, job.step);
            if !self.folder.path(&name).exists() {
                return name;
            }
        }
    }

    fn limits(&self) -> Limits {
        self.record.limits.or(self.routine.definition.limits.within(self.config.routines.limits))
    }

    fn budget(&self) -> (f64, Duration) {
        let Limits { dollars, time, .. } = self.limits();
        (dollars.map_or(DOLLARS, |dollars| dollars.0), time.map_or(TIME, |time| time.0))
    }

    fn retries_and_rounds(&self) -> (u32, u32) {
        let retries = self.limits().retries.unwrap_or(RETRIES);
        (retries, self.limits().rounds.unwrap_or(ROUNDS.max(retries)))
    }

    fn out_of_time(&self) -> Stop {
        Cause::Time.because(format!(
            "The run's time of {} is too short for the rest.",
            time::brief(self.budget().1)
        ))
    }

    fn time_left(&self) -> Result<Duration, Stop> {
        let spent = Duration::from_secs_f64(self.record.seconds) + self.clock.elapsed();
        self.budget().1.checked_sub(spent).ok_or_else(|| self.out_of_time())
    }

    fn out_of_money(&self) -> Stop {
        Cause::Budget.because(format!(
            "The run has spent ${:.2} of its ${}.",
            self.record.dollars,
            self.budget().0
        ))
    }

    fn costs(&self) -> &State {
        self.options.costs_to.as_ref().unwrap_or(&self.project.state)
    }

    fn report(&self) -> Result<Option<String>> {
        let Some(file) = &self.routine.definition.report else {
            return Ok(None);
        };
        let report =
            self.render(self.routine.named_file(file)?, &Job::default(), [])?.trim().to_owned()
                + "\n";
        self.folder.write("report.md", &report).map(|()| Some(report))
    }

    fn waiting_key(&self) -> String {
        format!("run:{}", self.routine.name)
    }

    fn hand_over(&self, stop: &Stop) {
        let Record { failures, notes, todo, .. } = &self.record;
        let place = todo.front().map(|job| format!(" at `{}`", job.label())).unwrap_or_default();
        let resume = format!(
            "{} Then go on with `tenter run {} --resume`. Each step's prompt, output, diff and log are in {}.",
            stop.next_step,
            self.id,
            self.folder.path("").display()
        );
        let handover = Handover {
            reason: format!("`{}` stopped{place}. {}", self.routine.name, stop.reason),
            goal: text::clip(&self.request(), 2_000).into_owned(),
            failures: failures[failures.len().saturating_sub(FAILURES_TOLD)..].to_vec(),
            next_step: notes.iter().fold(resume, |page, note| format!("{page}\n\n{note}")),
        };
        self.project.notices.on_error(self.folder.write(CONTEXT_FILE, handover.markdown()));
        match stop.cause.needs_person() && !self.options.caller_hands_over {
            true => handover.leave(&self.project, &self.waiting_key()),
            false => drop(
                self.project
                    .notices
                    .on_error(self.project.state.write(CONTEXT_FILE, handover.markdown())),
            ),
        }
    }

    fn end_wait(&self) {
        self.project.notices.on_error(handover::settle(&self.project, &self.waiting_key()));
    }
}
