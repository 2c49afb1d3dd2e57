//! After a failure: ask again, heal, or give up. `healing` chooses the move, and it is made here.

use anyhow::Result;
use formats::artifacts::{Artifact, Wrong};
use loops::Attempt;

use super::Run;
use super::answer::summary;
use super::prompt::LONGEST_PROBLEM;
use super::record::{Job, Phase, Trial};
use crate::diff::Diff;
use crate::healing::{Class, Failure, Move, Struggle};
use crate::routine::{OnFail, Step};
use crate::{Cause, Stop};

/// The steps of `healing.toml`.
const REPAIR: &str = "repair";
const REPAIR_TEST: &str = "repair_test";
const DIAGNOSE: &str = "diagnose";
const ALSO: &str = "\n\nAn earlier try at mending this was not accepted. ";

impl Run {
    pub(super) fn recover(&mut self, step: &Step, mut job: Job, failure: Failure) -> Result<()> {
        let is_slip = matches!(failure.class, Class::Answer | Class::Scope);
        let told = format!("`{}`: {}", job.label(), text::clip(&failure.text, LONGEST_PROBLEM / 4));
        self.record.failures.push(told);
        job.product.ok = false;
        job.product.problem = text::clip(&failure.text, LONGEST_PROBLEM).into_owned();
        // If what follows stops the run, this is where a resumed one goes on.
        let again = self.again(step, Job { tries: Struggle::default(), ..job.clone() }, &failure);
        let queue = self.record.todo.clone();
        let moved = match failure.class {
            Class::Environment => Err(Cause::Environment
                .because(format!("{}.\n{}", failure.headline, failure.text))
                .into()),
            _ if failure.wrong == Some(Wrong::Request) && step.on_fail != OnFail::Fail => {
                Err(misread(&failure.headline).into())
            }
            _ if step.heal && !is_slip => self.heal(step, job, &failure),
            _ if step.agent.is_some() && failure.class != Class::Review => {
                self.ask_again(step, job, &failure)
            }
            _ => self.give_up(step, job, &failure, Cause::Step),
        };
        if moved.is_err() {
            self.record.todo = queue;
            self.record.replace_first(again);
        }
        moved
    }

    /// The jobs that show whether `failure` is mended.
    fn again(&self, step: &Step, job: Job, failure: &Failure) -> Vec<Job> {
        let back_to = step.back_to.as_ref().and_then(|name| self.routine.position(name.get_ref()));
        if let Some((from, to)) = back_to.zip(self.routine.position(step.name())) {
            return self.routine.definition.steps[from..=to]
                .iter()
                .map(|step| Job::of(step.name()))
                .collect();
        }
        let is_verified = step.check.is_some()
            && !matches!(failure.class, Class::Answer | Class::Scope | Class::Review);
        let redo = step.command.is_some()
            || step.agent.is_some() && (!is_verified || failure.undo && !step.heal);
        vec![Job { phase: if redo { Phase::Work } else { Phase::Verify }, ..job }]
    }

    fn ask_again(&mut self, step: &Step, mut job: Job, failure: &Failure) -> Result<()> {
        if job.tries.has_begun() {
            job.tries
                .attempts
                .push(Attempt { signature: failure.signature.clone(), ..Attempt::default() });
        }
        let (retries, rounds) = self.retries_and_rounds();
        if let Err(cause) = job.tries.retry(failure, retries, rounds) {
            return self.give_up(step, job, failure, cause);
        }
        let mut problem = failure.text.clone();
        if failure.undo {
            self.roll_back(job.mark.unwrap_or(0), &job)?;
            problem += "\n\nAll the changes of that try were rolled back.";
        }
        // A healer must still know what it was called for.
        if self.routine.position(step.name()).is_none() {
            let called_for = job.problem.split(ALSO).next().unwrap_or_default();
            problem = format!("{}{ALSO}{problem}", text::clip(called_for, LONGEST_PROBLEM * 3 / 4));
        } else {
            job.why = Move::Again;
        }
        self.record.replace_first(vec![Job { phase: Phase::Work, problem, ..job }]);
        Ok(())
    }

    fn heal(&mut self, step: &Step, job: Job, failure: &Failure) -> Result<()> {
        self.close_trial(step, Some(failure))?;
        if self.record.healing.is_gaining(failure) {
            self.record.good = self.record.ledger.mark();
        }
        let (retries, rounds) = self.retries_and_rounds();
        let chosen = match self.record.healing.retry(failure, retries, rounds) {
            Ok(chosen) => chosen,
            Err(cause) => return self.give_up(step, job, failure, cause),
        };
        // If no repair is to blame for what must be undone, the work itself is.
        let starts_over = chosen == Move::StartOver
            || failure.undo && self.record.good == self.record.ledger.mark();
        if starts_over && self.start_over(step, &job, failure)? {
            return Ok(());
        }
        let problem = failure.text.clone();
        // It may not change tests, so that is how it says that the fault is in one.
        let fixer_declined = !failure.undo
            && self.record.healing.attempts.last().is_some_and(|it| it.diff.is_empty());
        let healer = match chosen {
            Move::Repair => self.repair(&job, failure.wrong, problem, false)?,
            _ if failure.class == Class::Assertion || fixer_declined => {
                Job { problem, why: Move::Repair, ..Job::of(DIAGNOSE) }
            }
            _ => self.repair(&job, failure.wrong, problem, true)?,
        };
        let jobs = [healer].into_iter().chain(self.again(step, job, failure)).collect();
        self.record.replace_first(jobs);
        Ok(())
    }

    /// The job of the fixer, or of the tester if a test is `wrong`, for the `failed` one.
    fn repair(
        &mut self,
        failed: &Job,
        wrong: Option<Wrong>,
        problem: String,
        roll_back: bool,
    ) -> Result<Job> {
        let is_undone = roll_back && self.roll_back(self.record.good, failed)?;
        self.open_trial(&failed.step, "");
        let why = if is_undone { Move::AnotherWay } else { Move::Repair };
        Ok(Job {
            problem,
            why,
            ..Job::of(if wrong == Some(Wrong::Test) { REPAIR_TEST } else { REPAIR })
        })
    }

    pub(super) fn after_healer(&mut self, job: Job) -> Result<()> {
        let answer = &job.product.answer;
        let mut next = Vec::new();
        if job.step == DIAGNOSE {
            let (wrong, reasoning) = (
                serde_json::from_value(answer["wrong"].clone()).ok(),
                answer["reasoning"].as_str(),
            );
            let finding = format!("The reviewer's finding: {}", reasoning.unwrap_or_default());
            self.record.failures.push(finding.clone());
            if wrong == Some(Wrong::Request) {
                self.record.replace_first(next);
                return Err(misread(reasoning.unwrap_or_default()).into());
            }
            let failed = self.record.todo.get(1).cloned().unwrap_or_default();
            next.push(self.repair(
                &failed,
                wrong,
                format!("{finding}\n\n{}", job.problem),
                true,
            )?);
        } else if let Some(trial) = &mut self.record.trial {
            trial.summary = summary(answer);
            self.record.failures.push(format!("`{}` tried: {}", job.step, trial.summary));
        }
        self.record.replace_first(next);
        Ok(())
    }

    /// Roll the work back and do it anew: this step's own, else that from the plan on, else the last agent's.
    fn start_over(&mut self, step: &Step, job: &Job, failure: &Failure) -> Result<bool> {
        let (problem, why) = (failure.text.clone(), Move::StartOver);
        let steps = self.routine.definition.steps.clone();
        let earlier = &steps
            [..self.routine.position(step.name()).filter(|_| job.item.is_none()).unwrap_or(0)];
        let builds = |step: &Step| step.agent.is_some() && self.may_write(step);
        let planner =
            earlier.iter().rposition(|step| self.hands_over(step) == Some(Artifact::Plan));
        if builds(step) {
            self.roll_back(job.mark.unwrap_or(0), job)?;
            self.record.replace_first(vec![Job {
                phase: Phase::Work,
                problem,
                why,
                ..job.clone()
            }]);
        } else if let Some(from) = planner.or(earlier.iter().rposition(builds)) {
            self.roll_back(self.record.marks.get(steps[from].name()).copied().unwrap_or(0), job)?;
            self.record.todo = steps[from..].iter().map(|step| Job::of(step.name())).collect();
            self.record.todo[0] = Job { problem, why, ..Job::of(steps[from].name()) };
        } else {
            return Ok(false);
        }
        self.open_trial(step.name(), "Rolled everything back and started over");
        Ok(true)
    }

    fn open_trial(&mut self, step: &str, summary: &str) {
        self.record.trial = Some(Trial {
            step: step.into(),
            mark: self.record.ledger.mark(),
            summary: summary.into(),
        });
    }

    /// Note how the repair under trial turned out: any failure ends it, and so does the success of its own step.
    pub(super) fn close_trial(&mut self, step: &Step, failure: Option<&Failure>) -> Result<()> {
        let Some(trial) =
            self.record.trial.take_if(|trial| failure.is_some() || trial.step == step.name())
        else {
            return Ok(());
        };
        let diff =
            Diff::of(&self.tree, &self.record.ledger.since(&self.tree, trial.mark)?.changes)?
                .unified;
        let (failure, signature) =
            failure.map_or(("It passed.", ""), |it| (&it.text, &it.signature));
        let [diff, failure] =
            [&diff, failure].map(|text| text::clip(text, LONGEST_PROBLEM).into_owned());
        self.record.healing.attempts.push(Attempt {
            summary: trial.summary,
            diff,
            failure,
            signature: signature.into(),
        });
        self.project
            .notices
            .on_error(loops::write_attempts(&self.project, &self.record.healing.attempts));
        Ok(())
    }

    fn give_up(&mut self, step: &Step, job: Job, failure: &Failure, cause: Cause) -> Result<()> {
        let own = job.mark.unwrap_or(0);
        if step.on_fail == OnFail::Undo {
            self.roll_back(own, &job)?;
        } else if failure.undo {
            let has_repairs = self.record.good < self.record.ledger.mark();
            self.roll_back(if has_repairs { self.record.good } else { own }, &job)?;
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
                self.conclude(job);
                Ok(())
            }
            OnFail::Fail if !matches!(failure.class, Class::Answer | Class::Scope) => {
                self.keep_product(&job);
                Err(Cause::Failed.because(reason).into())
            }
            _ => Err(cause.because(reason).into()),
        }
    }
}

fn misread(why: &str) -> Stop {
    Cause::Request.because(format!(
        "The reviewer holds that the request was misread. {}",
        text::one_line(why, 600)
    ))
}
