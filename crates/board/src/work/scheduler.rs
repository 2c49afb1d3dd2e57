//! Handing out tasks, as many at a time as the options allow.

use std::sync::{Mutex, mpsc};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use project::handover::{self, Handover};
use routines::{Budget, Kit};

use super::attempt::Attempt;
use super::branch::Branch;
use super::delegate::Workers;
use super::events::{Ending, Event, LeftAlone, Listener, Summary};
use super::in_hand::TaskInHand;
use super::landing::Landing;
use super::night::TaskOutcome;
use super::options::WorkOptions;
use super::pull_requests::PullRequests;
use super::queue::{self, Queue};
use super::recorder::Recorder;
use super::stacking::Standing;
use super::{landing, migration, taking};
use crate::board::Board;
use crate::claims::Holder;
use crate::listing::Listing;
use crate::repo::{self, repository};
use crate::task::Status;
use crate::unmerged::{Delivery, Target};
use crate::worktree::is_own_worktree;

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
    ensure!(
        !is_own_worktree(&project.root),
        "this is a worktree of `tenter work`; run it in your own checkout"
    );
    let lock = project.state.try_lock("work")?;
    let _lock = lock.context("`tenter work` is already running in this folder")?;
    let target = landing::target(&repository(project)?)?;
    Branch::ensure_names_are_free(&board.git())?;
    let budget = Budget::total(options.limits.budget(), options.limits.time(), options.jobs);
    let recorder = Recorder::begin(project, budget.clone());
    let tell = |event: Event| {
        recorder.take_in(&event);
        listen(event);
    };
    let workers = Workers { kit, models: &options.models, budget, tell: &tell };
    workers.check_routines(project)?;
    if let Some(pull_requests) = &options.pull_requests {
        pull_requests.ensure_can_push(board)?;
    }
    handover::settle(project, HANDOVER_KEY)?;
    migration::run(board, &target)?;
    let landing = Mutex::default();
    let mut summary = Scheduler { board, options, workers, target, landing, tell: &tell }.run()?;
    summary.night = recorder.end(summary.stopped.clone());
    Ok(summary)
}

impl Scheduler<'_> {
    fn run(&self) -> Result<Summary> {
        let mut summary = Summary::default();
        for work in taking::loose_ends(self.board)? {
            if self.may_deliver(&work.task.id) {
                let ending = self.attempt(work).finish();
                self.note(ending, &mut summary);
            }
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
        if let Some(pull_requests) = &self.options.pull_requests {
            queue.build_on(&pull_requests.look(self.board)?, &listing);
        }
        if !named.is_empty() && summary.tasks.is_empty() {
            queue.clone().in_order(&listing)?;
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
                    match self.take_next(&mut queue, summary) {
                        Ok(None) => {}
                        Err(error) => summary.stopped = Some(format!("{error:#}")),
                        Ok(Some(work)) => {
                            (self.tell)(Event::Started(&work.task));
                            running.push(work.task.id.clone());
                            let attempt = self.attempt(work);
                            let sender = sender.clone();
                            // The receiver outlives every worker.
                            scope.spawn(move || _ = sender.send(attempt.finish()));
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
                if matches!(ending.outcome, TaskOutcome::Done { .. }) {
                    queue.done.insert(ending.id.clone());
                }
                self.note(ending, summary);
            }
        })
    }

    /// An error says why no more may start, although a task is ready.
    fn take_next(
        &self,
        queue: &mut Queue,
        summary: &mut Summary,
    ) -> Result<Option<TaskInHand<'_>>> {
        let listing = self.board.list()?;
        if let Some(pull_requests) = &self.options.pull_requests {
            self.pass_over(pull_requests, queue, &listing, summary)?;
        }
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

    /// Takes off the front of the queue each task that the remote has, or is not ready for. One that
    /// lacks only its pull request gets that.
    fn pass_over(
        &self,
        pull_requests: &PullRequests,
        queue: &mut Queue,
        listing: &Listing,
        summary: &mut Summary,
    ) -> Result<()> {
        if queue.ready(listing).is_empty() {
            return Ok(());
        }
        let remote = pull_requests.look(self.board)?;
        while let Some(&task) = queue.ready(listing).first() {
            let id = task.id.clone();
            let title = task.title.clone();
            let standing = remote.standing(task)?;
            let needs_person = matches!(standing, Standing::Waits(_));
            match standing {
                Standing::Free => break,
                Standing::Taken(reason) | Standing::Waits(reason) => {
                    let left_alone = LeftAlone { id, title, reason, needs_person };
                    (self.tell)(Event::LeftAlone(&left_alone));
                    summary.left_alone.push(left_alone);
                }
                Standing::LacksPullRequest { commit } => {
                    let stack = remote.base_for(task).unwrap_or_else(|_| remote.on_trunk());
                    let parent = repo::parent_of(&self.board.git(), &commit)?;
                    let delivery = pull_requests.open(self.board, task, &commit, &stack)?;
                    let tip = Some(commit.clone());
                    let outcome = TaskOutcome::Done { commit, delivery };
                    let runs = Vec::new();
                    self.note(
                        Ending { id, title, outcome, base: Some(parent), tip, runs },
                        summary,
                    );
                }
            }
            queue.taken.insert(task.id.clone());
            if !needs_person {
                queue.done.insert(task.id.clone());
            }
        }
        Ok(())
    }

    /// Tries again for the tasks that wait on their branches, oldest first.
    fn land_waiting(&self, summary: &mut Summary) -> Result<()> {
        let unmerged = self.board.unmerged();
        let landing = Landing::on(self.board, &self.target);
        for waiting in unmerged.all()? {
            let id = &waiting.task.id;
            if !waiting.task.target.is_same(&self.target) || summary.stopped.is_some() {
                continue;
            }
            if landing.has(&waiting.task.commit) {
                self.board.project.notices.on_error(landing.close_ignored_file(&waiting.task));
            }
            let Ok(filed) = self.board.files.get(id) else { continue };
            let is_on_target = landing::target(&self.board.git())?.is_same(&self.target);
            if filed.status != Status::Open && is_on_target {
                // The person has merged it, or closed it in some other way.
                let branch = Branch::of(&self.board.git(), id);
                if branch.tip().is_some_and(|tip| landing.has(&tip)) {
                    branch.delete()?;
                }
                unmerged.forget(id)?;
            } else if waiting.waits_here()
                && self.may_deliver(id)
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

    /// Where tasks were named, no other is published.
    fn may_deliver(&self, id: &String) -> bool {
        let WorkOptions { tasks, pull_requests, .. } = self.options;
        pull_requests.is_none() || tasks.is_empty() || tasks.contains(id)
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
        let pull_requests = self.options.pull_requests.as_ref();
        Attempt {
            work,
            workers: &self.workers,
            landing: &self.landing,
            pull_requests,
            tell: self.tell,
        }
    }

    fn report(&self, running: &[String]) -> Result<String> {
        let ids = text::listing(running, 8);
        let spent = self.workers.budget.spent();
        let tally = self.board.list()?.tally();
        let elapsed = state::time::brief(self.workers.budget.elapsed());
        Ok(format!("{tally}, after {elapsed} and ${spent:.2}. In hand, and not yet done: {ids}."))
    }
}
