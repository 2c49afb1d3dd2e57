//! Handing a task to fresh workers: one run of a routine, within the budget, resumed if it was cut
//! short.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use config::{Check, CheckKind, Span};
use done::Gate;
use project::Project;
use routines::{Cause, DOLLARS, Dollars, Kit, Library, Limits, Options, Outcome, Run, TIME};

use super::brief;
use super::budget::Budget;
use super::events::{Event, Listener};
use super::in_hand::TaskInHand;
use crate::halt::Halt;
use crate::prover::prove_and_record;
use crate::worktree::Worktree;

pub const WRITE_TEST: &str = "task-test";
pub const BUILD: &str = "task";
/// The name under which the routines know the task's verifier.
const VERIFIER: &str = "verifier";
/// With less than this left, a run that outgrew its share of the budget is not given another.
const WORTH_RESUMING: f64 = 1.0;

/// What the tasks of one `tenter work` share to start their workers.
pub struct Workers<'a> {
    pub kit: &'a Kit,
    /// By role.
    pub models: &'a BTreeMap<String, String>,
    pub budget: Budget,
    pub tell: Listener<'a>,
}

impl Workers<'_> {
    /// A mistake in a project's own copy of a routine is reported before anything is spent.
    pub fn check_routines(&self, project: &Project) -> Result<()> {
        [WRITE_TEST, BUILD]
            .into_iter()
            .try_for_each(|name| Library::new(self.kit, project).load(name).map(drop))
    }

    pub fn delegate(&self, work: &mut TaskInHand, routine: &str) -> Result<()> {
        let budget = &self.budget;

        let usual =
            Limits { dollars: Some(Dollars(DOLLARS)), time: Some(Span(TIME)), ..Limits::default() };
        let most = Library::new(self.kit, &work.board.project).load(routine)?.definition.limits;
        let most = most.within(work.board.project.config()?.routines.limits).or(usual);
        while !work.saved.run(routine).succeeded {
            if let Some(reason) = budget.exhausted() {
                bail!(Halt(reason));
            }
            let share = budget.promise();
            let spent = work.saved.run(routine).dollars;
            let ours = Limits {
                dollars: Some(Dollars(spent + share)),
                time: Some(Span(budget.time_left())),
                ..most
            };
            let limits = ours.within(most);
            let outcome = self.run(work, routine, limits);
            budget.settle(share, outcome.as_ref().map_or(0.0, |outcome| outcome.dollars - spent));
            let outcome = outcome.map_err(|error| Halt(format!("{error:#}")))?;
            let stumbled = work.saved.run(routine).stumbled;
            keep(work, routine, &outcome)?;

            let Some(stop) = outcome.stop else { continue };
            let story = format!(
                "{}\nIts prompts, diffs and logs are in {}.",
                stop.reason,
                outcome.folder.display()
            );
            match stop.cause {
                Cause::Budget if limits.dollars == ours.dollars => {
                    ensure!(budget.dollars_left() >= WORTH_RESUMING, Halt(budget.spent_up()));
                }
                Cause::Time if limits.time == ours.time => bail!(Halt(budget.time_up())),
                Cause::Client if stumbled => bail!(story),
                Cause::Client | Cause::Credentials | Cause::RateLimit | Cause::Interrupted => {
                    bail!(Halt(format!("{} {}", stop.reason, stop.next_step)))
                }
                _ => bail!(story),
            }
        }
        let shared = &work.saved.run(routine).shared;
        ensure!(shared.is_empty(), "you and its worker both edited {}", text::listing(shared, 5));
        Ok(())
    }

    fn run(&self, work: &mut TaskInHand, routine: &str, limits: Limits) -> Result<Outcome> {
        let project = work.project()?;
        let params = [("title", work.task.title.clone()), ("goal", brief::of(&work.task))];
        let mut options = Options {
            params: params.map(|(name, value)| (name.into(), value)).into(),
            limits,
            models: self.models.clone(),
            costs_to: Some(work.board.project.state.clone()),
            caller_hands_over: true,
            ..Options::default()
        };
        if let Some(baseline) = work.saved.baseline.clone() {
            let files = work.board.files.clone();
            let task = work.task.clone();
            let gate = Gate::open(&project)?;
            let main = work.saved.in_worktree.then(|| work.board.project.clone());
            let prove = move || {
                let prove = || prove_and_record(&files, &gate, &task, &baseline);
                match &main {
                    Some(main) => Worktree::named(main, &task.id)?
                        .watching_main("the verifier and the checks", prove),
                    None => prove(),
                }
            };
            options.proof = Some(Box::new(move |_| match prove()? {
                Ok(_) => Ok(None),
                Err(unproven) if unproven.needs_person => {
                    Err(Cause::Environment.because(unproven.reason).into())
                }
                Err(crate::proof::Unproven { verdict: Some(verdict), .. }) => {
                    Ok(Some(routines::Disproof::Gate(verdict)))
                }
                Err(unproven) => Ok(Some(routines::Disproof::Fails(format!(
                    "The task is not proven: {}",
                    unproven.reason
                )))),
            }));
        }
        let mut config = project.config()?.clone();
        // Its red is its test.
        config.done.require_test = false;
        config.checks.retain(|check| check.name != VERIFIER);
        config.checks.push(Check::new(VERIFIER, CheckKind::Test, &work.task.script()));
        let project = project.with_config(config);
        let run = match &work.saved.run(routine).id {
            Some(id) => Run::resume(self.kit, &project, Some(id), options)?,
            None => Run::start(
                self.kit,
                &project,
                Library::new(self.kit, &work.board.project).load(routine)?,
                options,
            )?,
        };
        work.saved.run(routine).id = Some(run.id().into());
        work.save()?;
        run.finish(&|progress| (self.tell)(Event::Worker(&work.task, progress)))
    }
}

/// Save what a run did, however it ended.
fn keep(work: &mut TaskInHand, routine: &str, outcome: &Outcome) -> Result<()> {
    work.saved.written.extend(outcome.written.iter().cloned());
    work.saved.unsure.extend(outcome.unsure.iter().cloned());
    work.saved.probable.extend(outcome.probable.iter().cloned());
    // A worktree holds only copies, and its timeline goes with it.
    if !work.saved.in_worktree {
        outcome.losses.iter().for_each(|loss| work.board.project.notices.add(loss));
    }
    let mut notes = outcome.notes.clone();
    notes.retain(|note| !outcome.losses.contains(note));
    let record = work.saved.run(routine);
    record.dollars = outcome.dollars;
    record.succeeded = outcome.stop.is_none();
    record.stumbled |= outcome.stop.as_ref().is_some_and(|stop| stop.cause == Cause::Client);
    record.failures.clone_from(&outcome.failures);
    record.shared.clone_from(&outcome.shared);
    let review = outcome.review.as_ref().map(|review| review.reasoning.clone()).unwrap_or_default();
    let said = [
        ("implementer", outcome.summary.clone()),
        ("reviewer", review),
        ("gate", notes.join("\n")),
    ];
    record.reasoning = said
        .into_iter()
        .filter(|(_, words)| !words.is_empty())
        .map(|(by, words)| (by.into(), words))
        .collect();
    work.save()
}
