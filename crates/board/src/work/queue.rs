//! Which tasks a `tenter work` takes, and in what order.

use std::collections::HashSet;

use anyhow::{Result, bail};
use config::Usage;
use formats::task_file::is_bookkeeping;
use serde::Serialize;

use super::branch::Branch;
use super::options::WorkOptions;
use super::stacking::{RemoteBoard, Standing};
use super::{landing, pool, task_file};
use crate::board::Board;
use crate::listing::Listing;
use crate::repo::working_tree;
use crate::task::{Status, Task};
use crate::unmerged::Target;

#[derive(Clone)]
pub struct Queue<'a> {
    /// The ids that the person named. With none, every task is wanted.
    named: &'a [String],
    target: &'a Target,
    /// A stopped run left these half done, so they go first.
    begun: HashSet<String>,
    /// None is taken twice in one run.
    pub taken: HashSet<String>,
    /// Those that later tasks can build on, although their files are still open here.
    pub done: HashSet<String>,
}

/// What `tenter work` would do, if every task succeeded.
#[derive(Serialize)]
pub struct Plan {
    /// What they would land on. `None` for a detached HEAD.
    pub branch: Option<String>,
    /// The finished tasks that it would first try to land, and that the others build on.
    pub waiting: Vec<String>,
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
    /// It could be taken alone, since it waits for no other task of the plan.
    pub ready: bool,
}

impl<'a> Queue<'a> {
    pub fn new(board: &Board, named: &'a [String], target: &'a Target) -> Result<Self> {
        let begun = pool::occupied(&board.project)?.into_iter().map(|(_, saved)| saved.id);
        let none = HashSet::new;
        Ok(Self { named, target, begun: begun.collect(), taken: none(), done: none() })
    }

    /// Lets the wanted tasks come after those that other runs or machines have pushed.
    pub fn build_on(&mut self, remote: &RemoteBoard, listing: &Listing) {
        let wanted = listing.tasks.iter().filter(|task| self.wants(&task.id));
        let blockers: HashSet<_> = wanted.flat_map(|task| listing.blockers(task)).collect();
        let known = blockers.into_iter().filter_map(|id| listing.get(id));
        self.done
            .extend(known.filter(|first| remote.holds(&first.id)).map(|first| first.id.clone()));
    }

    fn wants(&self, id: &str) -> bool {
        self.named.is_empty() || self.named.iter().any(|named| named == id)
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
        ready.retain(|task| self.wants(&task.id));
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
        let git = working_tree(&board.project)?;
        let target = landing::target(&git)?;
        Branch::ensure_names_are_free(&git)?;
        let listing = board.list()?;
        let mut queue = Queue::new(board, &options.tasks, &target)?;
        let remote = options.pull_requests.as_ref().map(|pull_requests| pull_requests.look(board));
        let remote = remote.transpose()?;
        if let Some(remote) = &remote {
            queue.build_on(remote, &listing);
        }
        let unblocked: HashSet<_> = queue.ready(&listing).iter().map(|task| &task.id).collect();
        let mut tasks = Vec::new();
        for task in queue.in_order(&listing)? {
            let mut ready = unblocked.contains(&task.id);
            match remote.as_ref().map(|remote| remote.standing(task)).transpose()? {
                Some(Standing::Taken(_)) => continue,
                Some(Standing::Waits(_)) => ready = false,
                Some(Standing::Free | Standing::LacksPullRequest { .. }) | None => {}
            }
            let branch = Branch::of(&git, &task.id);
            let tip = branch.tip();
            let mut verify = task.verify.clone();
            if let (false, Some(tip)) = (task.has_verifier(), &tip) {
                verify = task_file::at(board, &task.id, tip).map_or(verify, |begun| begun.verify);
            }
            tasks.push(PlannedTask {
                id: task.id.clone(),
                title: task.title.clone(),
                verify,
                resumes: tip.is_some(),
                branch: branch.name,
                ready,
            });
        }
        let waiting = listing.waiting_here().map(|(_, unmerged)| &unmerged.task);
        let waiting = waiting.filter(|task| task.target.is_same(&target));
        let waiting = waiting.map(|task| task.id.clone()).collect();
        Ok(Self { branch: target.branch, waiting, tasks, left_behind: left_behind(board)? })
    }
}

/// The person's unsaved files that no worktree gets, from the top of the working tree.
pub fn left_behind(board: &Board) -> Result<Vec<String>> {
    let borrowed = crate::worktree::unsaved_settings(&board.project)?;
    let entries = board.git().status(["--untracked-files=all"])?.entries;
    let paths = entries.iter().map(|entry| entry.path.to_string_lossy().into_owned());
    Ok(paths.filter(|path| !borrowed.contains(path) && !is_bookkeeping(path)).collect())
}
