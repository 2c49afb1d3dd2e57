//! When a job's process has ended: what it cost, what it wrote, and whether it did its work.

use std::path::Path;

use anyhow::{Result, bail};
use clients::claude::headless::{Transcript, Usage};
use process::{Ending, Finished};
use runners::Exit;

use super::answer::{self, Answers};
use super::brief::Brief;
use super::budget::Budget;
use super::folder::{LOG, OUTPUT, RunFolder};
use super::history::{Ended, History};
use super::job::{Begun, Job, Phase, Product};
use super::logbook::{Logbook, Worker};
use super::progress::{Progress, Show, StepState};
use super::reply::{self, Reply};
use super::results::Results;
use super::session::{Session, Sleep};
use super::variables::Variables;
use crate::costs::Spent;
use crate::healing::{Class, Failure};
use crate::routine::{Step, Text};
use crate::stop::{Cause, Stop};

/// For an API that is down or out of reach. A rate limit is waited out for as long as the run has
/// time.
const MOST_WAITS: u32 = 3;

pub struct Settler<'a> {
    pub brief: &'a Brief,
    pub folder: &'a RunFolder,
    pub budget: &'a Budget,
    pub history: &'a mut History,
    pub results: &'a mut Results,
    pub logbook: &'a mut Logbook,
}

impl Settler<'_> {
    /// Moves the job on to its verification, unless its work must be done again as it is.
    /// `finished` is `None` if the run was killed meanwhile.
    pub fn settle(
        &mut self,
        step: &Step,
        job: &mut Job,
        finished: Option<Finished>,
        show: Show,
    ) -> Result<()> {
        let progress = Progress::of(step, job, self.budget);
        let Some(begun) = job.begun.clone() else {
            return Ok(());
        };
        let log = self.folder.step(&begun.folder).read(LOG)?.unwrap_or_default();
        let transcript = Transcript::of(&String::from_utf8_lossy(&log));
        let usage = match &job.session {
            Some(earlier) if earlier.id == transcript.session => {
                transcript.usage().beyond(earlier.usage)
            }
            _ => transcript.usage(),
        };
        self.account(step, job, &transcript, usage, finished.as_ref());

        job.begun = None;
        job.product = Product {
            ran: true,
            item: job.item.clone(),
            folder: begun.folder.clone(),
            ..Product::default()
        };

        let mut judged = self.judge(step, job, &begun, &transcript, finished);
        if let Some(said) = reply::honest_exit(&transcript) {
            judged = judged.map_err(|error| Stop::from_error(error).after_saying(&said).into());
        }
        let (state, action) = match (&judged, &job.failure, job.phase) {
            (Err(error), ..) => (StepState::Failed, text::one_line(&error.to_string(), 200)),
            (_, Some(failure), _) => (StepState::Failed, failure.headline.clone()),
            (_, _, Phase::Verify) => (StepState::Succeeded, answer::summary(&job.product.answer)),
            _ => (StepState::Waiting, "did not finish".into()),
        };
        show(&Progress {
            action,
            state,
            dollars: self.budget.used().dollars,
            cost: usage.dollars,
            tokens: usage.tokens.total(),
            ..progress
        });
        if state == StepState::Succeeded && !self.brief.routine.is_healer(step) {
            self.history.take_as_good();
        }
        judged
    }

    fn account(
        &mut self,
        step: &Step,
        job: &Job,
        transcript: &Transcript,
        usage: Usage,
        finished: Option<&Finished>,
    ) {
        let Some(role) = step.agent() else { return };
        if transcript.session.is_empty() {
            return;
        }
        let spent = Spent {
            calls: 1,
            retries: u64::from(!job.problem.is_empty()),
            input_tokens: usage.tokens.input,
            output_tokens: usage.tokens.output,
            dollars: usage.dollars,
        };
        let routine = &self.brief.routine.name;
        let took = finished.map(|finished| finished.elapsed);
        let Brief { costs, task, .. } = self.brief;
        spent.record(
            costs,
            &self.folder.id,
            task.as_deref(),
            [routine, role, &transcript.model],
            took,
        );
        self.budget.spend(spent.dollars);
        if self.logbook.workers.iter().all(|worker| worker.session != transcript.session) {
            self.logbook.workers.push(Worker {
                role: role.into(),
                session: transcript.session.clone(),
                cwd: transcript.cwd.clone(),
            });
        }
        for note in reply::denial_notes(transcript) {
            self.logbook.note(note);
        }
    }

    /// Sets the job's `failure`. A write that is out of scope outweighs any other.
    fn judge(
        &mut self,
        step: &Step,
        job: &mut Job,
        begun: &Begun,
        transcript: &Transcript,
        finished: Option<Finished>,
    ) -> Result<()> {
        let ended = Ended { begun, session: &transcript.session, was_killed: finished.is_none() };
        let overreach = self.history.end_work(self.brief, step, job, &ended, self.logbook)?;
        let failure = match (&step.command, finished) {
            (Some(command), Some(finished)) => self.judge_command(command, job, &finished),
            (Some(_), None) => Ok(None),
            (None, finished) => {
                let ending = finished.map(|finished| finished.ending);
                self.judge_agent(step, job, transcript, ending, overreach.is_some())
            }
        };
        if let (Err(_), Some(overreach)) = (&failure, &overreach) {
            self.logbook.failures.push(overreach.text.clone());
        }
        let failure = overreach.or(failure?);
        job.failure = if job.phase == Phase::Verify { failure } else { None };
        Ok(())
    }

    fn judge_agent(
        &mut self,
        step: &Step,
        job: &mut Job,
        transcript: &Transcript,
        ending: Option<Ending>,
        was_rolled_back: bool,
    ) -> Result<Option<Failure>> {
        let cwd = &transcript.cwd;
        let earlier = job.session.take();
        // After a rollback or a kill, the session would not know how the files stand.
        if !was_rolled_back && ending.is_some() {
            job.session = Session::after(transcript, earlier.as_ref());
        }
        let failure = match Reply::of(transcript, ending.unwrap_or(Ending::Exited(0))) {
            Reply::Answer(_) if !self.is_project(Path::new(cwd)) => {
                let reason = format!("The agent ran in `{cwd}`, not in the project.");
                bail!(Cause::Client.because(reason));
            }
            Reply::Answer(_) if was_rolled_back => None,
            Reply::Answer(answer) => self.answers().accept(step, job, answer)?,
            // The run was killed before there was an answer.
            _ if ending.is_none() => return Ok(None),
            // The client no longer has the session, so the next try is a fresh one.
            Reply::Stop(stop)
                if stop.cause == Cause::Client
                    && earlier.is_some()
                    && transcript.session.is_empty() =>
            {
                return Ok(None);
            }
            Reply::Limited { reset, said } => {
                job.sleep.plan(reset, &said)?;
                job.waits = 0;
                return Ok(None);
            }
            Reply::Misfit(complaint) => Some(Failure::new(Class::Answer, complaint)),
            Reply::Busy(stop) if stop.cause == Cause::RateLimit || job.waits < MOST_WAITS => {
                job.waits += 1;
                return Ok(None);
            }
            Reply::Stop(stop) if stop.cause == Cause::Budget => {
                self.budget.after_overrun()?;
                return Ok(None);
            }
            Reply::Busy(stop) | Reply::Stop(stop) => bail!(self.for_the_run(stop)),
        };
        job.phase = Phase::Verify;
        job.waits = 0;
        job.sleep = Sleep::default();
        Ok(failure)
    }

    fn is_project(&self, folder: &Path) -> bool {
        folder.canonicalize().is_ok_and(|folder| folder == self.history.tree().project)
    }

    fn answers(&mut self) -> Answers<'_> {
        Answers {
            brief: self.brief,
            folder: self.folder,
            history: self.history,
            results: self.results,
        }
    }

    /// The limit that an agent met may be the whole run's.
    fn for_the_run(&self, stop: Stop) -> Stop {
        match stop.cause {
            Cause::Deadline => self.budget.time_left().err().unwrap_or(stop),
            _ => stop,
        }
    }

    fn judge_command(
        &self,
        command: &Text,
        job: &mut Job,
        finished: &Finished,
    ) -> Result<Option<Failure>> {
        self.folder.step(&job.product.folder).write(OUTPUT, &finished.output)?;
        let (exit, ending) = match finished.ending {
            Ending::Exited(code) => (Exit::Code(code), format!("exited with {code}")),
            Ending::TimedOut => {
                self.budget.time_left()?;
                (Exit::TimedOut, "ran past its deadline".into())
            }
            Ending::Interrupted => bail!(Stop::interrupted()),
        };
        job.phase = Phase::Verify;
        if finished.succeeded() {
            return Ok(None);
        }
        let variables = Variables::new(self.brief, self.history, self.results, self.folder);
        let (script, _) = variables.script(command, job)?;
        let result = runners::read(&runners::Run {
            command: &script,
            cwd: &self.brief.project.root,
            output: &finished.output,
            exit,
            began: runners::Began::ago(finished.elapsed, &self.brief.project.root),
        });
        let text = format!("The command {ending}.\n{}", text::last_lines(&finished.output, 40));
        let failure = Failure::new(result.class.map_or(Class::Check, Class::from), text);
        let signature = result.signature.unwrap_or(failure.signature.clone());
        Ok(Some(Failure { signature, count: result.failures.len().max(1), ..failure }))
    }
}
