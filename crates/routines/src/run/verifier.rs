//! A job's verification: its check and its expectations, which we run ourselves.

use std::time::Instant;

use anyhow::Result;
use minijinja::Value;

use super::brief::Brief;
use super::budget::Budget;
use super::checks;
use super::folder::{OUTPUT, RunFolder};
use super::history::History;
use super::job::Job;
use super::progress::{Progress, Show, StepState};
use super::results::Results;
use super::variables::Variables;
use crate::healing::{Class, Failure};
use crate::routine::{Expectation, Step};

const MOST_COMPLAINTS: usize = 50;

pub struct Verifier<'a> {
    pub brief: &'a Brief,
    pub budget: &'a Budget,
    pub history: &'a mut History,
    pub results: &'a mut Results,
    pub folder: &'a mut RunFolder,
}

impl Verifier<'_> {
    /// What failed, in the job's work or in its verification.
    pub fn verify(&mut self, step: &Step, job: &mut Job, show: Show) -> Result<Option<Failure>> {
        let mark = *job.mark.get_or_insert(self.history.mark());
        if let Some(failure) = self.test(step, job, show)? {
            return Ok(Some(failure));
        }
        let summary = job.product.answer["summary"].as_str().unwrap_or_default();
        checks::false_claims(self.brief, self.budget, self.history, summary, mark)
    }

    fn test(&mut self, step: &Step, job: &mut Job, show: Show) -> Result<Option<Failure>> {
        let has_tests = step.check.is_some() || !step.expect.is_empty();
        if job.failure.is_some() || !has_tests {
            return Ok(job.failure.take());
        }
        let began = Instant::now();
        let progress = Progress { role: "check".into(), ..Progress::of(step, job, self.budget) };
        show(&Progress { action: "checking".into(), ..progress.clone() });
        let failure = self.examine(step, job)?;
        let action = match &failure {
            Some(failure) => failure.headline.clone(),
            None if step.check.is_some() => text::one_line(&self.results.checks, 200),
            None => "as expected".into(),
        };
        let state = if failure.is_none() { StepState::Succeeded } else { StepState::Failed };
        show(&Progress { action, elapsed: began.elapsed(), state, ..progress });
        Ok(failure)
    }

    fn examine(&mut self, step: &Step, job: &mut Job) -> Result<Option<Failure>> {
        job.product.ran = true;
        job.product.item = job.item.clone();
        let checked = match &step.check {
            Some(which) => self.check(step, which.get_ref(), job)?,
            None => None,
        };
        job.product.ok = checked.is_none();
        Ok(match checked {
            Some(failure) if failure.undo || failure.class == Class::Environment => Some(failure),
            // Work that must be undone must not be left in place because a check failed as well.
            Some(failure) => {
                let undoing = step.expect.iter().filter(|expectation| expectation.undo);
                self.unmet(undoing, job)?.or(Some(failure))
            }
            None => self.unmet(step.expect.iter(), job)?,
        })
    }

    fn check(&mut self, step: &Step, which: &str, job: &mut Job) -> Result<Option<Failure>> {
        let corrected = &self.results.corrected;
        let report =
            checks::run(self.brief, self.budget, self.history, which, step.strict, corrected)?;
        self.results.caveats = report.caveats;
        job.product.passed = report.passed;
        job.product.passing = report.passing;
        let failure = report.failure;
        self.results.checks = report.summary;

        let name = self.folder.name_step(job);
        let files = self.folder.step(&name);
        files.write(
            OUTPUT,
            failure.as_ref().map_or(&self.results.checks, |failure| &failure.text),
        )?;
        for (check, log) in report.logs {
            let log = fs_err::read(log).unwrap_or_default();
            files.notices().on_error(files.write(&format!("{}.log", text::file_name(&check)), log));
        }
        if !step.has_work() {
            job.product.folder = name;
        }
        Ok(failure)
    }

    fn unmet<'e>(
        &self,
        expectations: impl Iterator<Item = &'e Expectation>,
        job: &Job,
    ) -> Result<Option<Failure>> {
        let variables = Variables::new(self.brief, self.history, self.results, self.folder);
        let mut complaints = Vec::new();
        let mut must_undo = false;
        for Expectation { that, none, otherwise, undo } in expectations {
            let faults = match (that, none) {
                (Some(that), _) if !variables.evaluate(that, job)?.is_true() => {
                    vec![Value::UNDEFINED]
                }
                (_, Some(none)) => variables.list(none, job)?,
                _ => Vec::new(),
            };
            must_undo |= *undo && !faults.is_empty();
            let otherwise = self.brief.routine.piece(otherwise);
            for fault in faults.into_iter().take(MOST_COMPLAINTS) {
                complaints.push(variables.render(&otherwise, job, &[("it", fault)])?);
            }
        }
        if complaints.is_empty() {
            return Ok(None);
        }
        let failure = Failure::new(Class::Expectation, complaints.join("\n"));
        Ok(Some(Failure { undo: must_undo, ..failure }))
    }
}
