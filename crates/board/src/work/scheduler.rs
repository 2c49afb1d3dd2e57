//! Handing out tasks, as many at a time as the options allow.

use std::sync::{Mutex, mpsc};
use std::time::Instant;

use anyhow::{Context, Result};
use project::handover::{self, Handover};
use routines::{Budget, Kit};

use super::attempt::Attempt;
use super::branch::Branch;
use super::delegate::Workers;
use super::diary::Diary;
use super::events::{Ending, Event, Listener, Summary};
use super::in_hand::TaskInHand;
use super::landing::Landing;
use super::night::TaskOutcome;
use super::options::WorkOptions;
use super::queue::{self, Queue};
use super::{landing, migration, taking};
use crate::board::Board;
use crate::claims::Holder;
use crate::commit::repository;
use crate::task::Status;
use crate::unmerged::{Delivery, Target};

const HANDOVER_KEY: &str = "work";

struct Scheduler<'a> {
    board: &'a Board,
    options: &'a WorkOptions,
    workers: Workers<'a>,
    target: Target,
    landing: Mutex<()>,
    tell: Listener<'a>,
}

/// Takes task after task until none is ready or the budget is spent.
pub fn run(board: &Board, kit: &Kit, options: &WorkOptions, listen: Listener) -> Result<Summary> {
    let project = &board.project;
    let lock = project.state.try_lock("work")?;
    let _lock = lock.context("`tenter work` is already running in this folder")?;
    let target = landing::target(&repository(project)?)?;
    let budget = Budget::total(options.limits.budget(), options.limits.time(), options.jobs);
    let diary = Diary::begin(project, budget.clone());
    let tell = |event: Event| {
        diary.take_in(&event);
        listen(event);
    };
    let workers = Workers { kit, models: &options.models, budget, tell: &tell };
    workers.check_routines(project)?;
    handover::settle(project, HANDOVER_KEY)?;
    migration::run(board, &target)?;
    let landing = Mutex::default();
    let mut summary = Scheduler { board, options, workers, target, landing, tell: &tell }.run()?;
    summary.night = diary.end(summary.stopped.clone());
    Ok(summary)
}

impl Scheduler<'_> {
    fn run(&self) -> Result<Summary> {
        let mut summary = Summary::default();
        for work in taking::loose_ends(self.board)? {
            let ending = self.attempt(work).finish();
            self.note(ending, &mut summary);
        }
        self.land_waiting(&mut summary)?;
        self.hand_out(&mut summary)?;
        // The person may have saved what was in the way.
        self.land_waiting(&mut summary)?;
        self.board.files.sweep();
        if let Some(reason) = &summary.stopped
            && !process::interrupted()
        {
            let handover = Handover {
                reason: format!("`tenter work` stopped: {reason}"),
                next_step: "Run `tenter work` to carry on.".into(),
                ..Handover::default()
            };
            handover.leave(&self.board.project, HANDOVER_KEY);
        }
        summary.dollars = self.workers.budget.spent();
        summary.board = self.board.list()?.tally();
        Ok(summary)
    }

    fn hand_out(&self, summary: &mut Summary) -> Result<()> {
        let named = &self.options.tasks;
        let listing = self.board.list()?;
        let mut queue = Queue::new(self.board, named, &self.target)?;
        if !named.is_empty() && summary.tasks.is_empty() {
            Queue::new(self.board, named, &self.target)?.in_order(&listing)?;
        }
        let left_behind = queue::left_behind(self.board)?;
        if !left_behind.is_empty() && !queue.ready(&listing).is_empty() {
            (self.tell)(Event::LeftBehind(&left_behind));
        }
        let mut running = Vec::new();
        let mut reported = Instant::now();
        let (sender, endings) = mpsc::channel();
        std::thread::scope(|scope| {
            loop {
                if running.len() < self.options.jobs && summary.stopped.is_none() {
                    match self.take_next(&mut queue) {
                        Ok(None) => {}
                        Err(error) => summary.stopped = Some(format!("{error:#}")),
                        Ok(Some(work)) => {
                            (self.tell)(Event::Started(&work.task));
                            running.push(work.task.id.clone());
                            let attempt = self.attempt(work);
                            let sender = sender.clone();
                            scope.spawn(move || sender.send(attempt.finish()));
                            continue;
                        }
                    }
                }
                if running.is_empty() {
                    return Ok(());
                }
                let wait = self.options.limits.report_every().saturating_sub(reported.elapsed());
                let Ok(ending) = endings.recv_timeout(wait) else {
                    (self.tell)(Event::Report(&self.report(&running)?));
                    reported = Instant::now();
                    continue;
                };
                running.retain(|id| *id != ending.id);
                if ending.outcome.can_be_built_on() {
                    queue.done.insert(ending.id.clone());
                }
                self.note(ending, summary);
            }
        })
    }

    /// An error says why no more may start, although a task is ready.
    fn take_next(&self, queue: &mut Queue) -> Result<Option<TaskInHand<'_>>> {
        let listing = self.board.list()?;
        let ready = queue.ready(&listing);
        if let (false, Some(stop)) = (ready.is_empty(), self.workers.budget.exhausted()) {
            return Err(stop.into());
        }
        let holder = Holder::worker(std::process::id());
        let Some(task) = self.board.claims.take_first(&self.board.files, ready, &holder)? else {
            return Ok(None);
        };
        queue.taken.insert(task.id.clone());
        taking::claimed(self.board, &task, &self.target).map(Some)
    }

    /// Tries again for the tasks that wait on their branches, oldest first.
    fn land_waiting(&self, summary: &mut Summary) -> Result<()> {
        let unmerged = self.board.unmerged();
        for waiting in unmerged.all()? {
            let id = &waiting.task.id;
            let Ok(filed) = self.board.files.get(id) else { continue };
            if !waiting.task.target.is_same(&self.target) || summary.stopped.is_some() {
                continue;
            }
            let is_on_target = landing::target(&self.board.git())?.is_same(&self.target);
            if filed.status != Status::Open && is_on_target {
                // The person has merged it, or closed it in some other way.
                let branch = Branch::of(&self.board.git(), id);
                if branch.tip().is_some_and(|tip| Landing::on(self.board, &self.target).has(&tip)) {
                    branch.delete()?;
                }
                unmerged.forget(id)?;
            } else if waiting.waits_here()
                && let Some(work) = taking::waiting(self.board, waiting.task.clone())?
            {
                let ending = self.attempt(work).finish();
                let is_news = match &ending.outcome {
                    TaskOutcome::Done { commit, delivery: Delivery::Waiting { .. } } => {
                        *commit != waiting.task.commit
                    }
                    _ => true,
                };
                if is_news {
                    self.note(ending, summary);
                }
            }
        }
        Ok(())
    }

    fn note(&self, ending: Ending, summary: &mut Summary) {
        (self.tell)(Event::Ended(&ending));
        if let TaskOutcome::Open { reason } = &ending.outcome {
            summary.stopped.get_or_insert(reason.clone());
        }
        summary.tasks.retain(|earlier| earlier.id != ending.id);
        summary.tasks.push(ending);
    }

    fn attempt<'w>(&'w self, work: TaskInHand<'w>) -> Attempt<'w> {
        Attempt { work, workers: &self.workers, landing: &self.landing, tell: self.tell }
    }

    fn report(&self, running: &[String]) -> Result<String> {
        let ids = text::listing(running, 8);
        let spent = self.workers.budget.spent();
        let tally = self.board.list()?.tally();
        let elapsed = state::time::brief(self.workers.budget.elapsed());
        Ok(format!("{tally}, after {elapsed} and ${spent:.2}. In hand, and not yet done: {ids}."))
    }
}
