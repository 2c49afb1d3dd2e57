//! Calling in healers, and keeping or taking back what they did. `healing` chooses the move, and
//! `healers` who makes it.

use anyhow::{Result, bail};
use formats::artifacts::Wrong;
use loops::Attempt;
use serde::{Deserialize, Serialize};

use super::answer::summary;
use super::brief::Brief;
use super::budget::Budget;
use super::corrections::Grounds;
use super::healers::{self, DIAGNOSE, JUDGE_PINS, REPAIR, REPAIR_LINT, REPAIR_REVIEW};
use super::history::History;
use super::job::{Job, LONGEST_PROBLEM};
use super::logbook::Logbook;
use super::models;
use super::results::Results;
use crate::healing::{Class, Failure, Move, Retries, Retry};
use crate::routine::Step;
use crate::stop::{Cause, Stop};

/// How far healing has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Healing {
    #[serde(rename = "healing")]
    pub retries: Retries,
    /// The repair whose result is not known yet.
    trial: Option<Trial>,
    /// What the healer in hand was called for, or else the last one.
    called_for: Option<Failure>,
    /// It stands until ground is gained.
    diagnosis: Option<Diagnosis>,
}

impl Healing {
    /// A healer that was in hand goes on, and what it does still counts as called for.
    pub fn start_afresh(&mut self) {
        self.retries = Retries::default();
        self.diagnosis = None;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Trial {
    /// The step whose failure it is to mend.
    step: String,
    mark: usize,
    summary: String,
    /// It did what the reviewer asked for, so a check that fails next is no reason to undo it.
    #[serde(default)]
    was_asked_for: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Diagnosis {
    wrong: Option<Wrong>,
    reasoning: String,
}

/// What follows a failure.
pub enum Next {
    Call(Box<Job>),
    StartOver,
    GiveUp(Cause),
}

/// What follows a healer's answer.
pub enum Sequel {
    /// The step that failed shows whether it is mended.
    Verify,
    Call(Box<Job>),
    Fail(Failure),
}

pub struct Repairs<'a> {
    pub brief: &'a Brief,
    pub budget: &'a Budget,
    pub healing: &'a mut Healing,
    pub history: &'a mut History,
    pub results: &'a mut Results,
    pub logbook: &'a mut Logbook,
}

impl Repairs<'_> {
    pub fn after_success(&mut self, step: &Step) -> Result<()> {
        if step.heal {
            self.gain_ground();
        }
        self.close_trial(step, None)
    }

    pub fn after_failure(&mut self, step: &Step, job: &Job, failure: &Failure) -> Result<Next> {
        // Nothing is known to be wrong yet, so this costs no retry.
        if failure.class == Class::PinsChanged {
            let judge = Job { files: failure.files.clone(), ..question(JUDGE_PINS, failure) };
            return Ok(Next::Call(judge.into()));
        }
        let was_asked_for = self.healing.trial.as_ref().is_some_and(|trial| trial.was_asked_for);
        self.close_trial(step, Some(failure))?;
        if self.healing.retries.is_gaining(failure) || was_asked_for && !failure.undo {
            self.gain_ground();
        }
        let mended = self.as_diagnosed(failure);
        let healer = healers::for_failure(&mended);
        let stronger = if failure.undo { Vec::new() } else { models::above(self.brief, healer)? };
        let retry = self.healing.retries.retry(failure, self.budget.allowance(stronger.len()));
        let Retry { how, models_up } = match retry {
            Ok(retry) => retry,
            Err(cause) => return Ok(Next::GiveUp(cause)),
        };
        if failure.undo {
            return self.after_cheating(job, failure);
        }
        // Starting over would bring back the test that was wrong.
        if how == Move::StartOver && !self.results.corrected.has_changed_a_test() {
            return Ok(Next::StartOver);
        }
        if how != Move::Repair && self.needs_diagnosis(failure) {
            self.healing.called_for = Some(failure.clone());
            return Ok(Next::Call(question(DIAGNOSE, failure).into()));
        }
        Ok(Next::Call(self.call(job, &mended, how, models_up)?.into()))
    }

    /// The fixer may not change tests, so changing nothing is how it says that the fault is in one.
    fn needs_diagnosis(&self, failure: &Failure) -> bool {
        let last = self.healing.retries.attempts.last();
        let fixer_declined = last.is_some_and(|attempt| attempt.diff.is_empty());
        self.healing.diagnosis.is_none() && (failure.class == Class::Assertion || fixer_declined)
    }

    /// Whoever cheated does the work again.
    fn after_cheating(&mut self, job: &Job, cheating: &Failure) -> Result<Next> {
        let repaired = self.history.changed_since(self.history.last_good())?;
        let repair_is_to_blame =
            !repaired.is_empty() && cheating.files.iter().all(|file| repaired.contains(file));
        let called_for = match &self.healing.called_for {
            Some(called_for) if repair_is_to_blame => called_for.clone(),
            _ => return Ok(Next::StartOver),
        };
        let mut healer = self.call(job, &called_for, Move::AnotherWay, 0)?;
        let first = text::clip(&called_for.text, LONGEST_PROBLEM * 3 / 4);
        healer.problem = format!("{first}\n\nThe last fix was not accepted.\n{}", cheating.text);
        Ok(Next::Call(healer.into()))
    }

    /// The job of whoever mends `failure` for the `failed` job.
    pub fn call(
        &mut self,
        failed: &Job,
        failure: &Failure,
        how: Move,
        models_up: usize,
    ) -> Result<Job> {
        let last_good = self.history.last_good();
        let is_undone =
            how != Move::Repair && self.history.roll_back(last_good, failed, self.logbook)?;
        let healer = healers::for_failure(failure);
        let stronger = models::above(self.brief, healer)?;
        self.open_trial(&failed.step, "");
        self.healing.called_for = Some(failure.clone());
        Ok(Job {
            problem: failure.text.clone(),
            why: if is_undone { Move::AnotherWay } else { Move::Repair },
            model: stronger.into_iter().take(models_up).next_back(),
            ..Job::of(healer)
        })
    }

    pub fn after_starting_over(&mut self, step: &Step) {
        self.healing.diagnosis = None;
        self.healing.called_for = None;
        self.open_trial(step.name(), "Rolled everything back and started over");
    }

    pub fn after_healer(&mut self, healer: &Job, failed: &Job) -> Result<Sequel> {
        match healer.step.as_str() {
            DIAGNOSE => self.after_diagnosis(healer, failed),
            JUDGE_PINS => self.after_judgement(healer),
            _ => self.after_repair(healer).map(|()| Sequel::Verify),
        }
    }

    fn after_diagnosis(&mut self, job: &Job, failed: &Job) -> Result<Sequel> {
        let wrong = Wrong::deserialize(&job.product.answer["wrong"]).ok();
        let reasoning = self.hear_reviewer(job);
        if wrong == Some(Wrong::Request) {
            bail!(Stop::misread(&reasoning));
        }
        self.healing.diagnosis = Some(Diagnosis { wrong, reasoning });
        let failure = self.healing.called_for.take();
        let failure = failure.unwrap_or_else(|| Failure::new(Class::Assertion, &job.problem));
        let repair = self.call(failed, &self.as_diagnosed(&failure), Move::AnotherWay, 0)?;
        Ok(Sequel::Call(repair.into()))
    }

    fn as_diagnosed(&self, failure: &Failure) -> Failure {
        match &self.healing.diagnosis {
            Some(Diagnosis { wrong, reasoning }) if !failure.undo => Failure {
                text: format!("The reviewer's finding: {reasoning}\n\n{}", failure.text),
                wrong: *wrong,
                ..failure.clone()
            },
            _ => failure.clone(),
        }
    }

    fn after_judgement(&mut self, job: &Job) -> Result<Sequel> {
        let reasoning = self.hear_reviewer(job);
        if job.product.answer["keep"] == true {
            let changes = self.history.changes_to(&job.files)?;
            self.results.corrected.add(self.history.tree(), &changes, Grounds::Review)?;
            return Ok(Sequel::Verify);
        }
        let text = format!(
            "Not accepted: {} is pinned, and must stay as it was. The reviewer says: {reasoning}",
            text::listing(&job.files, 5)
        );
        let files = job.files.clone();
        Ok(Sequel::Fail(Failure { files, ..Failure::new(Class::Tampering, text) }))
    }

    fn hear_reviewer(&mut self, job: &Job) -> String {
        let reasoning = job.product.answer["reasoning"].as_str().unwrap_or_default();
        self.logbook.failures.push(format!("The reviewer's finding: {reasoning}"));
        reasoning.into()
    }

    fn after_repair(&mut self, job: &Job) -> Result<()> {
        let (Some(trial), Some(failure)) = (&mut self.healing.trial, &self.healing.called_for)
        else {
            return Ok(());
        };
        trial.summary = summary(&job.product.answer);
        self.logbook.failures.push(format!("`{}` tried: {}", job.step, trial.summary));
        if job.step == REPAIR {
            return Ok(());
        }
        let mut changes = self.history.changes_since(trial.mark)?;
        let test_is_wrong = failure.wrong == Some(Wrong::Test);
        trial.was_asked_for = !changes.is_empty() && (test_is_wrong || job.step == REPAIR_REVIEW);
        if job.step == REPAIR_REVIEW {
            let changed = self.history.changed_since(trial.mark)?;
            self.results.answer_review(&job.product.answer, &changed);
        }
        changes.retain(|change| {
            failure.files.contains(&change.path)
                || test_is_wrong && self.history.holds_tests(self.brief, &change.path)
        });
        let grounds = if job.step == REPAIR_LINT { Grounds::Lint } else { Grounds::Review };
        self.results.corrected.add(self.history.tree(), &changes, grounds)
    }

    /// The tree as it is becomes the one to come back to.
    fn gain_ground(&mut self) {
        self.history.take_as_good();
        self.healing.retries.gain_ground();
        self.healing.diagnosis = None;
    }

    fn open_trial(&mut self, step: &str, summary: &str) {
        self.healing.trial = Some(Trial {
            step: step.into(),
            mark: self.history.mark(),
            summary: summary.into(),
            was_asked_for: false,
        });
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
}

/// A job for the reviewer, which changes nothing.
fn question(healer: &str, failure: &Failure) -> Job {
    Job { problem: failure.text.clone(), why: Move::Repair, ..Job::of(healer) }
}
