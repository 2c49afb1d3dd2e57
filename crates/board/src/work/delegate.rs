//! Handing a task to fresh workers: one run of a routine, within the budget, resumed if it was cut short.

use anyhow::{Result, bail, ensure};
use config::{Check, CheckKind, Span};
use done::Gate;
use project::Project;
use routines::{Cause, DOLLARS, Dollars, Kit, Limits, Options, Outcome, Routine, Run, TIME};
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::{Event, brief};
use crate::commit::Halt;
use crate::proof;

pub const WRITE_TEST: &str = "task-test";
pub const BUILD: &str = "task";
/// The name under which the routines know the task's verifier.
const VERIFIER: &str = "verifier";
/// With less than this left, a run that outgrew its share of the budget is not given another.
const WORTH_RESUMING: f64 = 1.0;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delegated {
    id: Option<String>,
    dollars: f64,
    succeeded: bool,
    /// The client has failed on this task before.
    stumbled: bool,
    /// By role.
    pub reasoning: Vec<(String, String)>,
    pub failures: Vec<String>,
    /// Files that the person edited as well.
    pub shared: Vec<String>,
}

/// A mistake in a project's own copy of a routine is reported before anything is spent.
pub fn check_routines(kit: &Kit, project: &Project) -> Result<()> {
    [WRITE_TEST, BUILD].into_iter().try_for_each(|name| Routine::load(kit, project, name).map(drop))
}

impl Attempt<'_> {
    pub fn delegate(&mut self, routine: &str) -> Result<()> {
        let budget = &self.shift.budget;
        let (board, kit) = (self.shift.board, self.shift.kit);
        let usual =
            Limits { dollars: Some(Dollars(DOLLARS)), time: Some(Span(TIME)), ..Limits::default() };
        let most = Routine::load(kit, &board.project, routine)?.definition.limits;
        let most = most.within(board.project.config()?.routines.limits).or(usual);
        while !self.record(routine).succeeded {
            if let Some(reason) = budget.exhausted() {
                bail!(Halt(reason));
            }
            let (share, spent) = (budget.promise(), self.record(routine).dollars);
            let ours = Limits {
                dollars: Some(Dollars(spent + share)),
                time: Some(Span(budget.time_left())),
                ..most
            };
            let limits = ours.within(most);
            let outcome = self.run(routine, limits);
            budget.settle(share, outcome.as_ref().map_or(0.0, |outcome| outcome.dollars - spent));
            let outcome = outcome.map_err(|error| Halt(format!("{error:#}")))?;
            let stumbled = self.record(routine).stumbled;
            self.keep(routine, &outcome)?;

            let Some(stop) = outcome.stop else { continue };
            let story = format!(
                "{}\nIts prompts, diffs and logs are in {}.",
                stop.reason,
                outcome.folder.display()
            );
            match stop.cause {
                Cause::Budget if limits.dollars == ours.dollars => {
                    let left = self.shift.orders.limits.budget() - budget.spent();
                    ensure!(left >= WORTH_RESUMING, Halt(budget.spent_up()));
                }
                Cause::Time if limits.time == ours.time => bail!(Halt(budget.time_up())),
                Cause::Client if stumbled => bail!(story),
                Cause::Client | Cause::Credentials | Cause::RateLimit | Cause::Interrupted => {
                    bail!(Halt(format!("{} {}", stop.reason, stop.next_step)))
                }
                _ => bail!(story),
            }
        }
        let shared = &self.record(routine).shared;
        ensure!(shared.is_empty(), "you and its worker both edited {}", text::listing(shared, 5));
        Ok(())
    }

    fn run(&mut self, routine: &str, limits: Limits) -> Result<Outcome> {
        let (shift, project) = (self.shift, self.project()?);
        let params = [("title", self.task.title.clone()), ("goal", brief::of(&self.task))];
        let mut options = Options {
            params: params.map(|(name, value)| (name.into(), value)).into(),
            limits,
            models: shift.orders.models.clone(),
            costs_to: Some(shift.board.project.state.clone()),
            caller_hands_over: true,
            ..Options::default()
        };
        if let Some(baseline) = self.saved.baseline.clone() {
            let (board, task, gate) =
                (shift.board.clone(), self.task.clone(), Gate::open(&project)?);
            options.proof = Some(Box::new(move || {
                match board.record_proof(&task, proof::try_proof(&gate, &task, &baseline)?)? {
                    Ok(_) => Ok(None),
                    Err(unproven) if unproven.needs_person => {
                        Err(Cause::Environment.because(unproven.reason).into())
                    }
                    Err(unproven) => {
                        Ok(Some(format!("The task is not proven: {}", unproven.reason)))
                    }
                }
            }));
        }
        let mut config = project.config()?.clone();
        // Its red is its test.
        config.done.require_test = false;
        config.checks.retain(|check| check.name != VERIFIER);
        config.checks.push(Check::new(VERIFIER, CheckKind::Test, &self.task.script()));
        let project = project.with_config(config);
        let run = match &self.record(routine).id {
            Some(id) => Run::resume(shift.kit, &project, Some(id), options)?,
            None => Run::start(
                shift.kit,
                &project,
                Routine::load(shift.kit, &shift.board.project, routine)?,
                options,
            )?,
        };
        self.record(routine).id = Some(run.id().into());
        self.save()?;
        run.finish(&|progress| (shift.tell)(Event::Worker(&self.task, progress)))
    }

    fn keep(&mut self, routine: &str, outcome: &Outcome) -> Result<()> {
        self.saved.written.extend(outcome.written.iter().cloned());
        self.saved.unsure.extend(outcome.unsure.iter().cloned());
        let record = self.record(routine);
        (record.dollars, record.succeeded) = (outcome.dollars, outcome.stop.is_none());
        record.stumbled |= outcome.stop.as_ref().is_some_and(|stop| stop.cause == Cause::Client);
        record.failures.clone_from(&outcome.failures);
        record.shared.clone_from(&outcome.shared);
        let review =
            outcome.review.as_ref().map(|review| review.reasoning.clone()).unwrap_or_default();
        let said = [
            ("implementer", outcome.summary.clone()),
            ("reviewer", review),
            ("gate", outcome.notes.join("\n")),
        ];
        record.reasoning = said
            .into_iter()
            .filter(|(_, it)| !it.is_empty())
            .map(|(by, it)| (by.into(), it))
            .collect();
        self.save()
    }

    fn record(&mut self, routine: &str) -> &mut Delegated {
        self.saved.runs.entry(routine.into()).or_default()
    }
}
