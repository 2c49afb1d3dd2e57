//! Handing out tasks, as many at a time as the options allow.

use std::collections::HashSet;
use std::sync::{Mutex, mpsc};
use std::time::Instant;

use anyhow::{Context, Result};
use project::handover;
use project::handover::Handover;
use routines::Kit;

use super::attempt::Attempt;
use super::budget::Budget;
use super::delegate::Workers;
use super::events::{Event, Listener, Summary};
use super::in_hand::TaskInHand;
use super::night::TaskOutcome;
use super::options::WorkOptions;
use super::parking;
use super::saved::Saved;
use crate::board::Board;
use crate::claims::Holder;
use crate::commit::repository;
use crate::files::Edit;
use crate::task::{Status, Task};

const HANDOVER_KEY: &str = "work";

pub struct Scheduler<'a> {
    board: &'a Board,
    options: &'a WorkOptions,
    workers: Workers<'a>,
    /// Held while the user's working tree is copied or has a worktree's changes on trial.
    main_tree: Mutex<()>,
    tell: Listener<'a>,
}

struct Running {
    id: String,
    in_main_tree: bool,
}

enum Pulled<'a> {
    Task(Box<TaskInHand<'a>>),
    /// A task is ready, but the run may start no more.
    Refused(String),
    Nothing,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        board: &'a Board,
        kit: &'a Kit,
        options: &'a WorkOptions,
        tell: Listener<'a>,
    ) -> Self {
        let budget = Budget::new(&options.limits, options.jobs);
        let workers = Workers { kit, models: &options.models, budget, tell };
        Self { board, options, workers, main_tree: Mutex::default(), tell }
    }

    pub fn run(self) -> Result<Summary> {
        let project = &self.board.project;
        let lock = project.state.try_lock("work")?;
        let _lock = lock.context("`tenter work` is already running in this folder")?;
        repository(project)?;
        self.workers.check_routines(project)?;
        handover::settle(project, HANDOVER_KEY)?;
        let mut summary = self.hand_out()?;
        self.board.files.sweep();
        if let Some(reason) = &summary.stopped
            && !process::interrupted()
        {
            let handover = Handover {
                reason: format!("`tenter work` stopped: {reason}"),
                next_step: "Run `tenter work` to carry on.".into(),
                ..Handover::default()
            };
            handover.leave(project, HANDOVER_KEY);
        }
        summary.dollars = self.workers.budget.spent();
        summary.board = self.board.list()?.tally();
        Ok(summary)
    }

    fn hand_out(&self) -> Result<Summary> {
        let mut summary = Summary::default();
        let mut taken = HashSet::new();
        let mut running = Vec::<Running>::new();
        let mut unfinished = self.unfinished()?;
        let mut reported = Instant::now();
        let (sender, endings) = mpsc::channel();
        std::thread::scope(|scope| {
            loop {
                // Work in the user's own tree goes alone.
                let has_room = running.len() < self.options.jobs
                    && !running.iter().any(|task| task.in_main_tree);
                if has_room && summary.stopped.is_none() {
                    match self.pull(&mut unfinished, &taken)? {
                        Pulled::Nothing => {}
                        Pulled::Refused(reason) => summary.stopped = Some(reason),
                        Pulled::Task(work) => {
                            (self.tell)(Event::Started(&work.task));
                            let id = work.task.id.clone();
                            taken.insert(id.clone());
                            running.push(Running { id, in_main_tree: work.needs_main_tree() });
                            let attempt = self.attempt(*work);
                            let sender = sender.clone();
                            scope.spawn(move || sender.send(attempt.finish()));
                            continue;
                        }
                    }
                }
                if running.is_empty() {
                    return Ok(summary);
                }
                let wait = self.options.limits.report_every().saturating_sub(reported.elapsed());
                let Ok(ending) = endings.recv_timeout(wait) else {
                    (self.tell)(Event::Report(&self.report(&running)?));
                    reported = Instant::now();
                    continue;
                };
                (self.tell)(Event::Ended(&ending));
                running.retain(|task| task.id != ending.id);
                if let TaskOutcome::Open { reason } = &ending.outcome {
                    summary.stopped.get_or_insert(reason.clone());
                }
                summary.tasks.push(ending);
            }
        })
    }

    /// The open tasks that an earlier run left half done, with those that hold the user's tree
    /// last. What it left of other tasks is cleared up.
    fn unfinished(&self) -> Result<Vec<Task>> {
        let Board { project, files, .. } = self.board;
        let mut open = Vec::new();
        for saved in Saved::all(project) {
            let Saved { id, closing, .. } = saved?;
            let Ok(mut task) = files.get(&id) else {
                continue;
            };
            let was_closing = closing && task.status == Status::Done;
            if was_closing && self.board.closer().commit_of(&task)?.is_none() {
                task = files.edit(&id, [Edit::status(Status::Open)])?;
            }
            let work = self.pick_up(task)?;
            if let Some(parking) = &work.saved.parking {
                parking::set_aside(&work, parking)?;
                continue;
            }
            match work.task.status {
                Status::Open => open.push((work.needs_main_tree(), work.task)),
                Status::Done => work.clear_up()?,
                _ => work.save_changes().and_then(|_| work.clear_up())?,
            }
        }
        open.sort_by_key(|(needs_main_tree, _)| *needs_main_tree);
        Ok(open.into_iter().map(|(_, task)| task).collect())
    }

    /// Claim the next task: first those that an earlier run left unfinished. None is taken twice in
    /// one run.
    fn pull(&self, unfinished: &mut Vec<Task>, taken: &HashSet<String>) -> Result<Pulled<'a>> {
        let listing = self.board.list()?;
        let resumed = std::iter::from_fn(|| unfinished.pop());
        let fresh = listing.ready().filter(|task| !taken.contains(&task.id)).cloned();
        for task in resumed.chain(fresh) {
            if let Some(reason) = self.workers.budget.exhausted() {
                return Ok(Pulled::Refused(reason));
            }
            let holder = Holder::worker(std::process::id());
            if let Some(task) = self.board.claims.take_first(&self.board.files, [&task], &holder)? {
                return Ok(Pulled::Task(Box::new(self.pick_up(task)?)));
            }
        }
        Ok(Pulled::Nothing)
    }

    fn pick_up(&self, task: Task) -> Result<TaskInHand<'a>> {
        TaskInHand::open(self.board, task, self.options.jobs > 1)
    }

    fn attempt(&self, work: TaskInHand<'a>) -> Attempt<'_> {
        Attempt { work, workers: &self.workers, main_tree: &self.main_tree, tell: self.tell }
    }

    fn report(&self, running: &[Running]) -> Result<String> {
        let ids: Vec<_> = running.iter().map(|task| &task.id).collect();
        let ids = text::listing(&ids, 8);
        let spent = self.workers.budget.spent();
        let tally = self.board.list()?.tally();
        let elapsed = state::time::brief(self.workers.budget.elapsed());
        Ok(format!("{tally}, after {elapsed} and ${spent:.2}. In hand, and not yet done: {ids}."))
    }
}
