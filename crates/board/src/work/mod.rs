//! `tenter work`: take task after task until none is ready or the budget is spent.
//!
//! This file hands out tasks. `attempt` takes one from its brief to its commit, `delegate` runs the routines for it,
//! and `parking` sets it aside. Each step is saved as it ends, so a run that was killed is carried on by the next.

mod attempt;
mod brief;
mod budget;
mod delegate;
mod parking;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, mpsc};
use std::time::Instant;

use anyhow::{Context, Result};
use config::board::Work;
use project::handover;
use project::handover::Handover;
use routines::{Kit, Progress};
use serde::Serialize;

use self::attempt::Attempt;
use self::budget::Budget;
use crate::{Board, Holder, Task};

const HANDOVER_KEY: &str = "work";

pub struct Orders {
    /// With more than one, each task gets a worktree.
    pub jobs: usize,
    pub limits: Work,
    /// By role.
    pub models: BTreeMap<String, String>,
}

pub enum Event<'a> {
    Started(&'a Task),
    Stage(&'a Task, &'a str),
    Worker(&'a Task, &'a Progress),
    Ended(&'a Ending),
    /// What is proven and what is merely open, on the interval.
    Report(&'a str),
}

#[derive(Debug, Serialize)]
pub struct Ending {
    pub id: String,
    pub title: String,
    #[serde(flatten)]
    pub fate: Fate,
}

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Fate {
    Done {
        commit: String,
    },
    Parked {
        reason: String,
    },
    /// Through no fault of the task's, which the next run carries on with. No further task is started.
    Open {
        reason: String,
    },
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub tasks: Vec<Ending>,
    pub dollars: f64,
    /// Why it ended while tasks were still ready.
    pub stopped: Option<String>,
    pub board: String,
}

/// What the attempts of one run share.
struct Shift<'a> {
    board: &'a Board,
    kit: &'a Kit,
    orders: &'a Orders,
    budget: Budget,
    /// Held while the user's working tree is copied or has a worktree's changes on trial.
    main_tree: Mutex<()>,
    tell: &'a (dyn Fn(Event) + Sync),
}

impl Board {
    pub fn work(
        &self,
        kit: &Kit,
        orders: &Orders,
        tell: &(dyn Fn(Event) + Sync),
    ) -> Result<Summary> {
        let lock = self.project.state.try_lock("work")?;
        let _lock = lock.context("`tenter work` is already running in this folder")?;
        self.git()?;
        delegate::check_routines(kit, &self.project)?;
        handover::settle(&self.project, HANDOVER_KEY)?;
        let budget = Budget::new(&orders.limits, orders.jobs);
        let shift = Shift { board: self, kit, orders, budget, main_tree: Mutex::default(), tell };
        let mut summary = shift.run()?;
        self.sweep();
        if let Some(reason) = summary.stopped.as_ref().filter(|_| !process::interrupted()) {
            let (reason, next_step) = (
                format!("`tenter work` stopped: {reason}"),
                "Run `tenter work` to carry on.".into(),
            );
            Handover { reason, next_step, ..Handover::default() }
                .leave(&self.project, HANDOVER_KEY);
        }
        (summary.dollars, summary.board) = (shift.budget.spent(), self.list()?.tally());
        Ok(summary)
    }
}

impl Shift<'_> {
    fn run(&self) -> Result<Summary> {
        let (mut summary, mut taken, mut running) =
            (Summary::default(), HashSet::new(), Vec::<(String, bool)>::new());
        let (mut unfinished, mut reported) = (self.unfinished()?, Instant::now());
        let (sender, endings) = mpsc::channel();
        std::thread::scope(|scope| {
            loop {
                // Work in the user's own tree goes alone.
                let has_room = running.len() < self.orders.jobs
                    && !running.iter().any(|(_, in_place)| *in_place);
                if has_room && summary.stopped.is_none() {
                    match self.pull(&mut unfinished, &taken)? {
                        Pulled::Nothing => {}
                        Pulled::Refused(reason) => summary.stopped = Some(reason),
                        Pulled::Attempt(attempt) => {
                            (self.tell)(Event::Started(&attempt.task));
                            taken.insert(attempt.task.id.clone());
                            running.push((attempt.task.id.clone(), attempt.needs_main_tree()));
                            let sender = sender.clone();
                            scope.spawn(move || sender.send(attempt.finish()));
                            continue;
                        }
                    }
                }
                if running.is_empty() {
                    return Ok(summary);
                }
                match endings.recv_timeout(
                    self.orders.limits.report_every().saturating_sub(reported.elapsed()),
                ) {
                    Ok(ending) => {
                        (self.tell)(Event::Ended(&ending));
                        running.retain(|(id, _)| *id != ending.id);
                        if let Fate::Open { reason } = &ending.fate {
                            summary.stopped.get_or_insert(reason.clone());
                        }
                        summary.tasks.push(ending);
                    }
                    Err(_) => {
                        (self.tell)(Event::Report(&self.report(&running)?));
                        reported = Instant::now();
                    }
                }
            }
        })
    }

    /// Claim the next task: first those that an earlier run left unfinished. None is taken twice in one run.
    fn pull(&self, unfinished: &mut Vec<Task>, taken: &HashSet<String>) -> Result<Pulled<'_>> {
        let listing = self.board.list()?;
        let resumed = std::iter::from_fn(|| unfinished.pop());
        let fresh = listing.ready().filter(|task| !taken.contains(&task.id)).cloned();
        for task in resumed.chain(fresh) {
            if let Some(reason) = self.budget.exhausted() {
                return Ok(Pulled::Refused(reason));
            }
            if let Some(task) =
                self.board.claim_first([&task].into_iter(), &Holder::worker(std::process::id()))?
            {
                return Ok(Pulled::Attempt(Box::new(Attempt::open(self, task)?)));
            }
        }
        Ok(Pulled::Nothing)
    }

    fn report(&self, running: &[(String, bool)]) -> Result<String> {
        let (ids, spent) =
            (running.iter().map(|(id, _)| id).collect::<Vec<_>>(), self.budget.spent());
        let (tally, ids) = (self.board.list()?.tally(), text::listing(&ids, 8));
        let elapsed = state::time::brief(self.budget.elapsed());
        Ok(format!("{tally}, after {elapsed} and ${spent:.2}. In hand, and not yet done: {ids}."))
    }
}

enum Pulled<'a> {
    Attempt(Box<Attempt<'a>>),
    /// A task is ready, but the run may start no more.
    Refused(String),
    Nothing,
}
