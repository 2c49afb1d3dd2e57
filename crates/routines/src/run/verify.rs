//! A job's verification: its check and its expectations, which we run ourselves.

use std::time::Instant;

use anyhow::Result;

use super::record::{Job, Product};
use super::{Progress, Run, Show};
use crate::healing::{Class, Failure, Struggle};
use crate::routine::{Expectation, Step};

const MOST_COMPLAINTS: usize = 50;

impl Run {
    pub(super) fn verify(&mut self, step: &Step, mut job: Job, show: Show) -> Result<()> {
        job.mark = job.mark.or(Some(self.record.ledger.mark()));
        let failure = match job.failure.take() {
            None if step.check.is_some() || !step.expect.is_empty() => {
                self.examine(step, &mut job, show)?
            }
            failure => failure,
        };
        match failure {
            Some(failure) => self.recover(step, job, failure),
            None if self.routine.position(step.name()).is_none() => self.after_healer(job),
            None => {
                self.close_trial(step, None)?;
                self.record.good = self.record.ledger.mark();
                job.product.ok = true;
                self.conclude(job);
                Ok(())
            }
        }
    }

    fn examine(&mut self, step: &Step, job: &mut Job, show: Show) -> Result<Option<Failure>> {
        let (began, progress) =
            (Instant::now(), Progress { role: "check".into(), ..self.progress(step, job) });
        show(&Progress { action: "checking".into(), ..progress.clone() });
        job.product =
            Product { ran: true, item: job.item.clone(), ..std::mem::take(&mut job.product) };
        let checked = step
            .check
            .as_ref()
            .map(|which| self.check(step, which.get_ref(), job))
            .transpose()?
            .flatten();
        job.product.ok = checked.is_none();
        let failure = match checked {
            Some(failure) if failure.undo || failure.class == Class::Environment => Some(failure),
            // Work that must be undone must not be left in place because a check failed as well.
            Some(failure) => {
                self.unmet(step.expect.iter().filter(|it| it.undo), job)?.or(Some(failure))
            }
            None => self.unmet(step.expect.iter(), job)?,
        };
        let passed = step
            .check
            .as_ref()
            .map_or("as expected".into(), |_| text::one_line(&self.record.checks, 200));
        let action = failure.as_ref().map_or(passed, |failure| failure.headline.clone());
        show(&Progress {
            action,
            elapsed: began.elapsed(),
            ended: Some(failure.is_none()),
            ..progress
        });
        Ok(failure)
    }

    fn unmet<'a>(
        &self,
        expectations: impl Iterator<Item = &'a Expectation>,
        job: &Job,
    ) -> Result<Option<Failure>> {
        let (mut complaints, mut must_undo) = (Vec::new(), false);
        for Expectation { that, none, otherwise, undo } in expectations {
            let faults = match (that, none) {
                (Some(that), _) if !self.evaluate(that, job)?.is_true() => {
                    vec![minijinja::Value::UNDEFINED]
                }
                (_, Some(none)) => self.list(none, job)?,
                _ => Vec::new(),
            };
            must_undo |= *undo && !faults.is_empty();
            for fault in faults.into_iter().take(MOST_COMPLAINTS) {
                complaints.push(self.render(
                    &self.routine.piece(otherwise),
                    job,
                    [("it", fault)],
                )?);
            }
        }
        let failure = || Failure {
            undo: must_undo,
            ..Failure::new(Class::Expectation, complaints.join("\n"))
        };
        Ok((!complaints.is_empty()).then(failure))
    }

    /// Keep the job's product for later steps.
    pub(super) fn keep_product(&mut self, job: &Job) {
        let whole = self.record.products.entry(job.step.clone()).or_default();
        if job.item.is_none() {
            return whole.clone_from(&job.product);
        }
        (whole.ran, whole.ok) = (true, whole.ok && job.product.ok);
        whole.each.push(Product { passing: Vec::new(), ..job.product.clone() });
    }

    /// The job is over, for better or worse.
    pub(super) fn conclude(&mut self, job: Job) {
        self.keep_product(&job);
        // An item that heals has retries of its own.
        if job.item.is_some() && self.routine.step(&job.step).is_some_and(|step| step.heal) {
            (self.record.healing, self.record.trial) = (Struggle::default(), None);
        }
        self.record.replace_first(Vec::new());
    }
}
