//! Which tasks a `tenter work` takes, and in what order.

use std::collections::HashSet;

use anyhow::{Result, bail};
use config::Usage;
use formats::task_file::is_bookkeeping;
use serde::Serialize;

use super::branch::Branch;
use super::options::WorkOptions;
use super::{landing, pool};
use crate::board::Board;
use crate::commit::repository;
use crate::listing::Listing;
use crate::task::{Status, Task};
use crate::unmerged::Target;

pub struct Queue<'a> {
    /// The ids that the person named. With none, every task is wanted.
    named: &'a [String],
    target: &'a Target,
    /// A stopped run left these half done, so they go first.
    begun: HashSet<String>,
    /// None is taken twice in one run.
    pub taken: HashSet<String>,
    /// Those of `taken` that later tasks can build on.
    pub done: HashSet<String>,
}

/// What `tenter work` would do, if every task succeeded.
#[derive(Serialize)]
pub struct Plan {
    /// What they would land on. `None` for a detached HEAD.
    pub branch: Option<String>,
    pub tasks: Vec<PlannedTask>,
    /// The person's unsaved files that the tasks would not see.
    pub left_behind: Vec<String>,
}

#[derive(Serialize)]
pub struct PlannedTask {
    pub id: String,
    pub title: String,
    pub branch: String,
    /// Empty if the tester is to supply one.
    pub verify: String,
    /// It goes on from work that it has.
    pub resumes: bool,
}

impl<'a> Queue<'a> {
    pub fn new(board: &Board, named: &'a [String], target: &'a Target) -> Result<Self> {
        let begun = pool::occupied(&board.project)?.into_iter().map(|(_, saved)| saved.id);
        let none = HashSet::new;
        Ok(Self { named, target, begun: begun.collect(), taken: none(), done: none() })
    }

    pub fn ready<'l>(&self, listing: &'l Listing) -> Vec<&'l Task> {
        let is_built_on = |id: &str| {
            let Some(first) = listing.get(id) else { return false };
            let waiting = listing.unmerged(first).filter(|unmerged| unmerged.waits_here());
            self.done.contains(&first.id)
                || waiting.is_some_and(|unmerged| unmerged.task.target.is_same(self.target))
        };
        let mut ready: Vec<_> = listing.tasks.iter().collect();
        ready.retain(|task| task.status == Status::Open && !self.taken.contains(&task.id));
        ready.retain(|task| self.named.is_empty() || self.named.contains(&task.id));
        ready.retain(|task| listing.blockers(task).into_iter().all(is_built_on));
        ready.sort_by_key(|task| !self.begun.contains(&task.id));
        ready
    }

    /// All that it would hand out. A task that was named and could never start is an error.
    pub fn in_order(mut self, listing: &Listing) -> Result<Vec<&Task>> {
        let mut order = Vec::new();
        while let Some(&task) = self.ready(listing).first() {
            self.taken.insert(task.id.clone());
            self.done.insert(task.id.clone());
            order.push(task);
        }
        let left = self.named.iter().filter(|id| !self.taken.contains(*id));
        for task in left.filter_map(|id| listing.get(id)) {
            let id = &task.id;
            match task.status {
                Status::Open => {
                    let first = text::listing(&listing.blockers(task), 5);
                    bail!(Usage(format!("{id} comes after {first}, still to be done")))
                }
                Status::Parked | Status::Dropped => task.ensure_open()?,
                Status::Claimed => bail!("{id} is claimed; `tenter task show {id}` says by whom"),
                Status::Waiting | Status::Done => {}
            }
        }
        Ok(order)
    }
}

impl Plan {
    /// Runs nothing and changes nothing.
    pub fn of(board: &Board, options: &WorkOptions) -> Result<Self> {
        let git = repository(&board.project)?;
        let target = landing::target(&git)?;
        let listing = board.list()?;
        let queue = Queue::new(board, &options.tasks, &target)?;
        let planned = |task: &Task| {
            let branch = Branch::of(&git, &task.id);
            PlannedTask {
                id: task.id.clone(),
                title: task.title.clone(),
                verify: task.verify.clone(),
                resumes: branch.tip().is_some(),
                branch: branch.name,
            }
        };
        let tasks = queue.in_order(&listing)?.into_iter().map(planned).collect();
        Ok(Self { branch: target.branch, tasks, left_behind: left_behind(board)? })
    }
}

/// The person's unsaved files that no worktree gets, from the top of the working tree.
pub fn left_behind(board: &Board) -> Result<Vec<String>> {
    let borrowed = crate::worktree::unsaved_settings(&board.project)?;
    let entries = board.git().status(["--untracked-files=all"])?.entries;
    let paths = entries.iter().map(|entry| entry.path.to_string_lossy().into_owned());
    Ok(paths.filter(|path| !borrowed.contains(path) && !is_bookkeeping(path)).collect())
}
