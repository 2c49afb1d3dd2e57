//! Handing a task to fresh workers: one run of a routine, resumed if it was cut short.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use config::{Check, CheckKind};
use project::Project;
use routines::{Budget, Cause, Disproof, Kit, Library, Options, Outcome, Proof, Run, StepState};

use super::events::{Event, Listener};
use super::in_hand::TaskInHand;
use super::saved::Parking;
use super::{brief, proving};
use crate::board::Board;
use crate::halt::Halt;

pub const WRITE_TEST: &str = "task-test";
pub const BUILD: &str = "task";
/// The name under which the routines know the task's verifier.
const VERIFIER: &str = "verifier";

/// What the tasks of one `tenter work` share to start their workers.
pub struct Workers<'a> {
    pub kit: &'a Kit,
    /// By role.
    pub models: &'a BTreeMap<String, String>,
    pub budget: Arc<Budget>,
    pub tell: Listener<'a>,
}

impl Workers<'_> {
    /// A mistake in a project's own copy of a routine is reported before anything is spent.
    pub fn check_routines(&self, project: &Project) -> Result<()> {
        [WRITE_TEST, BUILD]
            .into_iter()
            .try_for_each(|name| Library::new(self.kit, project).load(name).map(drop))
    }

    /// The outcome of a run that succeeded. One that did so before repeats nothing.
    pub fn delegate(&self, work: &mut TaskInHand, routine: &str) -> Result<Outcome> {
        let outcome = self.run(work, routine).map_err(Halt::on)?;
        // The run's proof has saved what it found.
        *work = TaskInHand::load(work.board, &work.worktree.name)?;
        // Nobody reads what a hook says in a worker's session.
        outcome.losses.iter().for_each(|loss| work.board.project.notices.add(loss));
        let Some(stop) = outcome.stop else { return Ok(outcome) };

        // The client may have failed for every task, or may fail for this one alone.
        let is_first_stumble = stop.cause == Cause::Client && !work.saved.stumbled;
        if stop.cause.stops_every_run() || is_first_stumble {
            work.saved.stumbled |= is_first_stumble;
            work.save()?;
            bail!(Halt(format!("{} {}", stop.reason, stop.next_step)));
        }
        let logs = outcome.folder.display();
        bail!(Parking {
            reason: format!("{}\nIts prompts, diffs and logs are in {logs}.", stop.reason),
            question: stop.said,
            failures: outcome.failures,
        })
    }

    fn run(&self, work: &mut TaskInHand, routine: &str) -> Result<Outcome> {
        let main = &work.board.project;
        let goal = brief::of(&work.task, work.checkout()?, &work.saved.notes, main.config()?);
        work.scratch().write("brief.md", &goal)?;
        let params = [("title", work.task.title.clone()), ("goal", goal)];
        let options = Options {
            params: params.map(|(name, value)| (name.into(), value)).into(),
            total: Some(self.budget.clone()),
            strict: work.task.is_from_someone_elses_issue(),
            models: self.models.clone(),
            costs_to: Some(main.state.clone()),
            task: Some(work.task.id.clone()),
            caller_hands_over: true,
            since: Some(work.checkout()?.baseline.start.clone()),
            proof: work.saved.red.is_some().then(|| proof(main, &work.worktree.name)),
            ..Options::default()
        };
        let mut config = main.config()?.clone();
        // Its red is its test.
        config.done.require_test = false;
        config.checks.retain(|check| check.name != VERIFIER);
        if work.task.has_verifier() {
            config.checks.push(Check::new(VERIFIER, CheckKind::Test, &work.task.script()));
        }
        let project = work.worktree.project.with_config(config);
        let run = match work.saved.runs.get(routine) {
            Some(id) => Run::resume(self.kit, &project, Some(id), options)?,
            None => {
                let routine = Library::new(self.kit, main).load(routine)?;
                Run::start(self.kit, &project, routine, options)?
            }
        };
        work.saved.runs.insert(routine.into(), run.id().into());
        work.save()?;
        (self.tell)(Event::Run(&work.task, run.id()));
        let outcome = run.finish(&|progress| {
            if progress.state != StepState::Running {
                work.keep_records();
            }
            (self.tell)(Event::Worker(&work.task, progress));
        });
        // Its last step is saved after it is told, and a rebase would clear the worktree.
        work.keep_records();
        outcome
    }
}

/// Of the task that is saved in the worktree of this name.
fn proof(main: &Project, worktree: &str) -> Proof {
    let board = Board::of(main);
    let worktree = worktree.to_owned();
    Box::new(move |corrections| {
        let mut work = TaskInHand::load(&board, &worktree)?;
        Ok(proving::prove(&mut work, corrections)?.map(|disproof| match disproof {
            Disproof::Fails(why) => Disproof::Fails(format!("The task is not proven: {why}")),
            other => other,
        }))
    })
}
