//! What follows a job: the next one, or after a failure asking again, healing or giving up.

use anyhow::{Result, bail};
use formats::artifacts::{Artifact, Wrong};
use loops::Attempt;

use super::brief::Brief;
use super::budget::Budget;
use super::folder::RunFolder;
use super::history::History;
use super::job::{Job, LONGEST_PROBLEM, Phase, Queue};
use super::logbook::Logbook;
use super::repairs::{Healing, Next, Repairs, Sequel};
use super::restore;
use super::results::{PlanStanding, Results};
use super::variables::Variables;
use crate::healing::{Class, Failure, Move, Retries};
use crate::routine::{OnFail, Step};
use crate::stop::{Cause, Stop};

pub struct Recovery<'a> {
    pub brief: &'a Brief,
    pub budget: &'a Budget,
    pub folder: &'a mut RunFolder,
    pub healing: &'a mut Healing,
    pub queue: &'a mut Queue,
    pub history: &'a mut History,
    pub results: &'a mut Results,
    pub logbook: &'a mut Logbook,
}

impl Recovery<'_> {
    pub fn after_success(&mut self, step: &Step, mut job: Job) -> Result<()> {
        if self.brief.routine.is_healer(step) {
            return self.after_healer(&job);
        }
        self.repairs().after_success(step)?;
        self.history.take_as_good();
        job.product.ok = true;
        self.conclude(step, &job);
        Ok(())
    }

    pub fn after_failure(&mut self, step: &Step, mut job: Job, failure: &Failure) -> Result<()> {
        let told = format!("`{}`: {}", job.label(), text::clip(&failure.text, LONGEST_PROBLEM / 4));
        self.logbook.failures.push(told);
        job.product.ok = false;
        job.product.problem = text::clip(&failure.text, LONGEST_PROBLEM).into_owned();
        // If what follows stops the run, this is where a resumed one goes on.
        let mut to_resume = self.queue.clone();
        let afresh = Job { tries: Retries::default(), ..job.clone() };
        to_resume.replace_first(self.again(step, afresh, failure));
        let moved = self.make_move(step, job, failure);
        if moved.is_err() {
            *self.queue = to_resume;
        }
        moved
    }

    /// A step that is to be undone if it fails is undone however it ends. The run goes on, unless
    /// the next step would meet the same stop.
    pub fn after_stop(&mut self, stop: Stop) -> Result<()> {
        let Some((step, mut job)) = self.work_to_undo() else { bail!(stop) };
        // After Ctrl-C a resumed run goes on from the work. The others come of a rollback itself.
        if matches!(stop.cause, Cause::Interrupted | Cause::Unsure | Cause::Step) {
            bail!(stop);
        }
        if let Err(error) = self.roll_back_own_work(&step, &job) {
            bail!(Stop::from_error(error).following(&stop));
        }
        self.drop_healers();
        if stop.cause.is_about_one_job() {
            self.logbook.failures.push(format!("`{}`: {}", job.label(), stop.reason));
            job.product.ok = false;
            job.product.item = job.item.clone();
            job.product.problem = format!("{}\n{}", stop.reason, job.product.problem).trim().into();
            self.conclude(&step, &job);
            return Ok(());
        }
        self.logbook.note(format!("`{}` was not finished, and is rolled back.", job.label()));
        let Job { step, item, wave, .. } = job;
        self.queue.replace_first(vec![Job {
            step,
            item,
            wave,
            phase: Phase::Work,
            ..Job::default()
        }]);
        bail!(stop)
    }

    /// The job in hand, or the one that the healers in hand work for, if its step says so.
    fn work_to_undo(&self) -> Option<(Step, Job)> {
        let job = self.failed_job()?;
        let step = self.brief.routine.step(&job.step).ok()?;
        let has_begun = job.mark.is_some() && self.brief.may_write(step);
        (step.on_fail == OnFail::Undo && has_begun).then(|| (step.clone(), job.clone()))
    }

    /// The first that is no healer's.
    fn failed_job(&self) -> Option<&Job> {
        self.queue.jobs.iter().find(|job| self.brief.routine.position(&job.step).is_some())
    }

    fn drop_healers(&mut self) {
        self.queue.jobs.retain(|job| self.brief.routine.position(&job.step).is_some());
    }

    fn make_move(&mut self, step: &Step, job: Job, failure: &Failure) -> Result<()> {
        if failure.class == Class::Environment {
            bail!(Cause::Environment.because(format!("{}.\n{}", failure.headline, failure.text)));
        }
        if failure.wrong == Some(Wrong::Request) && step.on_fail != OnFail::Fail {
            bail!(Stop::misread(&failure.headline));
        }
        if step.heal && !failure.class.is_slip() {
            self.heal(step, job, failure)
        } else if step.agent.is_some() && failure.class != Class::Review {
            self.ask_again(step, job, failure)
        } else {
            self.give_up(step, &job, failure, Cause::Step)
        }
    }

    /// The jobs that show whether `failure` is mended.
    fn again(&self, step: &Step, job: Job, failure: &Failure) -> Vec<Job> {
        let routine = &self.brief.routine;
        let back_to = step.back_to.as_ref().and_then(|name| routine.position(name.get_ref()));
        if let Some((from, to)) = back_to.zip(routine.position(step.name())) {
            return Queue::of(&routine.definition.steps[from..=to]).jobs.into();
        }
        let check_can_tell =
            step.check.is_some() && !failure.class.is_slip() && failure.class != Class::Review;
        let work_is_lost = failure.undo && !step.heal;
        let agent_must_redo = step.agent.is_some() && (!check_can_tell || work_is_lost);
        let redo = step.command.is_some() || agent_must_redo;
        vec![Job { phase: if redo { Phase::Work } else { Phase::Verify }, ..job }]
    }

    fn ask_again(&mut self, step: &Step, mut job: Job, failure: &Failure) -> Result<()> {
        if job.tries.has_begun() {
            let attempt = Attempt { signature: failure.signature.clone(), ..Attempt::default() };
            job.tries.attempts.push(attempt);
        }
        if let Err(cause) = job.tries.retry(failure, self.budget.allowance(0)) {
            return self.give_up(step, &job, failure, cause);
        }
        let mut problem = failure.text.clone();
        if failure.undo {
            self.roll_back_own_work(step, &job)?;
            problem += "\n\nAll the changes of that try were rolled back.";
        }
        if self.brief.routine.is_healer(step) {
            // A healer must still know what it was called for.
            let called_for = job.called_for.get_or_insert_with(|| job.problem.clone());
            problem = format!(
                "{}\n\nAn earlier try at mending this was not accepted. {problem}",
                text::clip(called_for, LONGEST_PROBLEM * 3 / 4)
            );
        } else {
            job.why = Move::Again;
        }
        self.queue.replace_first(vec![Job { phase: Phase::Work, problem, ..job }]);
        Ok(())
    }

    fn heal(&mut self, step: &Step, job: Job, failure: &Failure) -> Result<()> {
        let healer = match self.repairs().after_failure(step, &job, failure)? {
            Next::Call(healer) => *healer,
            Next::GiveUp(cause) => return self.give_up(step, &job, failure, cause),
            Next::StartOver if self.start_over(step, &job, failure)? => return Ok(()),
            Next::StartOver => self.repairs().call(&job, failure, Move::AnotherWay, 0)?,
        };
        let mut jobs = vec![healer];
        jobs.extend(self.again(step, job, failure));
        self.queue.replace_first(jobs);
        Ok(())
    }

    fn after_healer(&mut self, healer: &Job) -> Result<()> {
        let failed = self.failed_job().cloned().unwrap_or_default();
        // Whatever follows from its answer, the healer is not asked again.
        self.drop_healers();
        match self.repairs().after_healer(healer, &failed)? {
            Sequel::Verify => Ok(()),
            Sequel::Call(next) => {
                self.queue.jobs.push_front(*next);
                Ok(())
            }
            Sequel::Fail(failure) => {
                let step = self.brief.routine.step(&failed.step)?.clone();
                self.after_failure(&step, failed, &failure)
            }
        }
    }

    /// Rolls the work back to do it anew: this step's own, else that from the plan on, else the
    /// last agent's. Returns whether there was any such work.
    fn start_over(&mut self, step: &Step, job: &Job, failure: &Failure) -> Result<bool> {
        let brief = self.brief;
        let steps = &brief.routine.definition.steps;
        let earlier = match (&job.item, brief.routine.position(step.name())) {
            (None, Some(position)) => &steps[..position],
            _ => &[],
        };
        let builds = |step: &Step| step.agent.is_some() && brief.may_write(step);
        // A plan that the person has had in their hands is not thrown away.
        let may_plan_again = self.results.plan == PlanStanding::Planners;
        let plans = |step: &Step| may_plan_again && brief.hands_over(step) == Some(Artifact::Plan);
        let from = earlier.iter().rposition(plans).or(earlier.iter().rposition(builds));
        if builds(step) {
            self.roll_back_own_work(step, job)?;
            self.queue.replace_first(vec![Job { phase: Phase::Work, ..job.clone() }]);
        } else if let Some(from) = from {
            let mark = self.history.mark_before(steps[from].name());
            self.history.roll_back(mark, job, self.logbook)?;
            *self.queue = Queue::of(&steps[from..]);
        } else {
            return Ok(false);
        }
        self.queue.jobs[0].problem = failure.text.clone();
        self.queue.jobs[0].why = Move::StartOver;
        self.results.forget_review();
        self.repairs().after_starting_over(step);
        Ok(true)
    }

    fn roll_back_own_work(&mut self, step: &Step, job: &Job) -> Result<()> {
        self.history.roll_back(job.mark.unwrap_or(0), job, self.logbook)?;
        let Some(command) = &step.after_undo else {
            return Ok(());
        };
        let variables = Variables::new(self.brief, self.history, self.results, self.folder);
        let script = variables.script(command, job)?;
        restore::run(step, job, script, self.folder, self.history)
    }

    fn give_up(&mut self, step: &Step, job: &Job, failure: &Failure, cause: Cause) -> Result<()> {
        let last_good = self.history.last_good();
        if step.on_fail == OnFail::Undo {
            self.roll_back_own_work(step, job)?;
        } else if failure.undo && last_good < self.history.mark() {
            self.history.roll_back(last_good, job, self.logbook)?;
        } else if failure.undo {
            self.roll_back_own_work(step, job)?;
        }
        let why = match cause {
            Cause::Retries => "No retry is left. ",
            Cause::Rounds => "No round of healing is left. ",
            Cause::SameFailure => "Two retries running failed in the same way. ",
            Cause::AlikeFixes => "Two retries running made nearly the same change. ",
            _ => "",
        };
        let reason = format!("{why}{}", failure.headline);
        match step.on_fail {
            OnFail::Continue | OnFail::Undo => {
                self.conclude(step, job);
                Ok(())
            }
            OnFail::Fail if !failure.class.is_slip() => {
                self.results.keep_product(job);
                bail!(Cause::Failed.because(reason))
            }
            OnFail::Fail | OnFail::Stop => bail!(cause.because(reason)),
        }
    }

    /// The job is over, for better or worse.
    fn conclude(&mut self, step: &Step, job: &Job) {
        self.results.keep_product(job);
        // An item that heals has retries of its own.
        if job.item.is_some() && step.heal {
            *self.healing = Healing::default();
        }
        self.queue.replace_first(Vec::new());
    }

    fn repairs(&mut self) -> Repairs<'_> {
        Repairs {
            brief: self.brief,
            budget: self.budget,
            healing: self.healing,
            history: self.history,
            results: self.results,
            logbook: self.logbook,
        }
    }
}
