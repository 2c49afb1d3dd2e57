//! What follows a job: the next one, or after a failure asking again, healing or giving up.
//! `healing` chooses the move, and it is made here.

use anyhow::{Result, bail};
use formats::artifacts::{Artifact, Wrong};
use loops::Attempt;
use serde::{Deserialize, Serialize};

use super::answer::summary;
use super::brief::Brief;
use super::budget::Budget;
use super::history::History;
use super::job::{Job, LONGEST_PROBLEM, Phase, Queue};
use super::results::{Logbook, Results};
use crate::healing::{Class, Failure, Move, Retries};
use crate::routine::{OnFail, Step};
use crate::stop::{Cause, Stop};

/// The steps of `healing.toml`.
const REPAIR: &str = "repair";
const REPAIR_TEST: &str = "repair_test";
const DIAGNOSE: &str = "diagnose";

/// How far healing has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Healing {
    #[serde(rename = "healing")]
    pub retries: Retries,
    /// The repair whose result is not known yet.
    trial: Option<Trial>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Trial {
    /// The step whose failure it is to mend.
    step: String,
    mark: usize,
    summary: String,
}

pub struct Recovery<'a> {
    pub brief: &'a Brief,
    pub budget: &'a Budget,
    pub healing: &'a mut Healing,
    pub queue: &'a mut Queue,
    pub history: &'a mut History,
    pub results: &'a mut Results,
    pub logbook: &'a mut Logbook,
}

impl Recovery<'_> {
    pub fn after_success(&mut self, step: &Step, mut job: Job) -> Result<()> {
        if job.step == DIAGNOSE {
            return self.after_diagnosis(&job);
        }
        if self.brief.routine.is_healer(step) {
            self.after_repair(&job);
            return Ok(());
        }
        self.close_trial(step, None)?;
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

    fn make_move(&mut self, step: &Step, job: Job, failure: &Failure) -> Result<()> {
        if failure.class == Class::Environment {
            bail!(Cause::Environment.because(format!("{}.\n{}", failure.headline, failure.text)));
        }
        if failure.wrong == Some(Wrong::Request) && step.on_fail != OnFail::Fail {
            bail!(misread(&failure.headline));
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
        if let Err(cause) = job.tries.retry(failure, self.budget.retries, self.budget.rounds) {
            return self.give_up(step, &job, failure, cause);
        }
        let mut problem = failure.text.clone();
        if failure.undo {
            self.roll_back_own_work(&job)?;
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
        self.close_trial(step, Some(failure))?;
        let retries = &mut self.healing.retries;
        if retries.is_gaining(failure) {
            self.history.take_as_good();
        }
        let chosen = match retries.retry(failure, self.budget.retries, self.budget.rounds) {
            Ok(chosen) => chosen,
            Err(cause) => return self.give_up(step, &job, failure, cause),
        };
        // If no repair is to blame for what must be undone, the work itself is.
        let work_is_to_blame = failure.undo && self.history.last_good() == self.history.mark();
        if (chosen == Move::StartOver || work_is_to_blame)
            && self.start_over(step, &job, failure)?
        {
            return Ok(());
        }
        let problem = failure.text.clone();
        // It may not change tests, so that is how it says that the fault is in one.
        let last = self.healing.retries.attempts.last();
        let fixer_declined = !failure.undo && last.is_some_and(|attempt| attempt.diff.is_empty());
        let healer = if chosen == Move::Repair {
            self.repair(&job, failure.wrong, problem, Move::Repair)
        } else if failure.class == Class::Assertion || fixer_declined {
            Job { problem, why: Move::Repair, ..Job::of(DIAGNOSE) }
        } else {
            self.repair_another_way(&job, failure.wrong, problem)?
        };
        let mut jobs = vec![healer];
        jobs.extend(self.again(step, job, failure));
        self.queue.replace_first(jobs);
        Ok(())
    }

    /// The job of the fixer, or of the tester if a test is `wrong`, for the `failed` one.
    fn repair(&mut self, failed: &Job, wrong: Option<Wrong>, problem: String, why: Move) -> Job {
        self.open_trial(&failed.step, "");
        let healer = if wrong == Some(Wrong::Test) { REPAIR_TEST } else { REPAIR };
        Job { problem, why, ..Job::of(healer) }
    }

    /// Like `repair`, from the last good tree.
    fn repair_another_way(
        &mut self,
        failed: &Job,
        wrong: Option<Wrong>,
        problem: String,
    ) -> Result<Job> {
        let is_undone = self.history.roll_back(self.history.last_good(), failed, self.logbook)?;
        let why = if is_undone { Move::AnotherWay } else { Move::Repair };
        Ok(self.repair(failed, wrong, problem, why))
    }

    fn after_diagnosis(&mut self, job: &Job) -> Result<()> {
        let wrong = Wrong::deserialize(&job.product.answer["wrong"]).ok();
        let reasoning = job.product.answer["reasoning"].as_str().unwrap_or_default();
        let finding = format!("The reviewer's finding: {reasoning}");
        self.logbook.failures.push(finding.clone());
        if wrong == Some(Wrong::Request) {
            self.queue.replace_first(Vec::new());
            bail!(misread(reasoning));
        }
        let failed = self.queue.jobs.get(1).cloned().unwrap_or_default();
        let problem = format!("{finding}\n\n{}", job.problem);
        let repair = self.repair_another_way(&failed, wrong, problem)?;
        self.queue.replace_first(vec![repair]);
        Ok(())
    }

    fn after_repair(&mut self, job: &Job) {
        if let Some(trial) = &mut self.healing.trial {
            trial.summary = summary(&job.product.answer);
            self.logbook.failures.push(format!("`{}` tried: {}", job.step, trial.summary));
        }
        self.queue.replace_first(Vec::new());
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
        let plans = |step: &Step| brief.hands_over(step) == Some(Artifact::Plan);
        let from = earlier.iter().rposition(plans).or(earlier.iter().rposition(builds));
        if builds(step) {
            self.roll_back_own_work(job)?;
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
        self.open_trial(step.name(), "Rolled everything back and started over");
        Ok(true)
    }

    fn roll_back_own_work(&mut self, job: &Job) -> Result<()> {
        self.history.roll_back(job.mark.unwrap_or(0), job, self.logbook).map(drop)
    }

    fn open_trial(&mut self, step: &str, summary: &str) {
        let mark = self.history.mark();
        self.healing.trial = Some(Trial { step: step.into(), mark, summary: summary.into() });
    }

    /// Notes how the repair under trial turned out. Any failure ends it, and so does the success
    /// of its own step.
    fn close_trial(&mut self, step: &Step, failure: Option<&Failure>) -> Result<()> {
        let is_over = |trial: &mut Trial| failure.is_some() || trial.step == step.name();
        let Some(trial) = self.healing.trial.take_if(is_over) else {
            return Ok(());
        };
        let clip = |text: &str| text::clip(text, LONGEST_PROBLEM).into_owned();
        let attempts = &mut self.healing.retries.attempts;
        attempts.push(Attempt {
            summary: trial.summary,
            diff: clip(&self.history.diff_since(trial.mark)?.unified),
            failure: clip(failure.map_or("It passed.", |failure| &failure.text)),
            signature: failure.map(|failure| failure.signature.clone()).unwrap_or_default(),
        });
        let project = &self.brief.project;
        project.notices.on_error(loops::write_attempts(project, attempts));
        Ok(())
    }

    fn give_up(&mut self, step: &Step, job: &Job, failure: &Failure, cause: Cause) -> Result<()> {
        let last_good = self.history.last_good();
        if step.on_fail == OnFail::Undo {
            self.roll_back_own_work(job)?;
        } else if failure.undo && last_good < self.history.mark() {
            self.history.roll_back(last_good, job, self.logbook)?;
        } else if failure.undo {
            self.roll_back_own_work(job)?;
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
}

fn misread(why: &str) -> Stop {
    Cause::Request.because(format!(
        "The reviewer holds that the request was misread. {}",
        text::one_line(why, 600)
    ))
}
