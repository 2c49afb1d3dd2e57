//! A task that the scheduler has taken: where its work is done, and what is saved of it.

use anyhow::Result;
use done::Gate;
use project::Project;
use state::State;
use timeline::{Call, Change};

use super::saved::Saved;
use crate::board::Board;
use crate::own::{is_updated_by_checks, take_back, unsaved_since};
use crate::proof::{self, NotRed};
use crate::scratch::Scratch;
use crate::task::{Red, Task};
use crate::worktree::Worktree;

pub struct TaskInHand<'a> {
    pub board: &'a Board,
    /// As we know it. What a worker may have done to its file counts for nothing.
    pub task: Task,
    pub saved: Saved,
}

impl<'a> TaskInHand<'a> {
    /// With what an earlier run saved. `in_worktree` says where the work is done if it starts
    /// afresh.
    pub fn open(board: &'a Board, mut task: Task, in_worktree: bool) -> Result<Self> {
        let fresh = || Saved { id: task.id.clone(), in_worktree, ..Saved::default() };
        let mut saved = Saved::read(&board.project, &task.id)?.unwrap_or_else(fresh);
        if saved.in_worktree && !Worktree::named(&board.project, &task.id)?.top.exists() {
            saved = fresh();
        }
        task.red = saved.red.clone().or(task.red);
        Ok(Self { board, task, saved })
    }

    pub fn needs_main_tree(&self) -> bool {
        !self.saved.in_worktree || self.saved.landing.is_some()
    }

    pub fn worktree(&self) -> Result<Option<Worktree<'a>>> {
        let named = || Worktree::named(&self.board.project, &self.task.id);
        self.saved.in_worktree.then(named).transpose()
    }

    /// The project in which the work is being done.
    pub fn project(&self) -> Result<Project> {
        Ok(self.worktree()?.map_or_else(|| self.board.project.clone(), |worktree| worktree.project))
    }

    pub fn gate(&self) -> Result<Gate> {
        Gate::open(&self.project()?)
    }

    /// The task's own folder in the main tree.
    pub fn scratch(&self) -> State {
        Scratch::of(&self.board.project, &self.task.id).folder
    }

    /// Where the runs and logs of its worktree are kept, once that is gone.
    pub fn worktree_records(&self) -> State {
        super::night::task_records(&self.board.project, &self.task.id)
    }

    pub fn save(&self) -> Result<()> {
        self.saved.write(&self.board.project, &self.task.id)
    }

    pub fn set_red(&mut self, red: Red) -> Result<()> {
        self.board.files.record_red(&self.task.id, &red, None)?;
        self.task.red = Some(red.clone());
        self.task.proof = None;
        self.saved.red = Some(red);
        self.save()
    }

    /// Nobody else works in a worktree. In the user's tree, only what the workers' own calls wrote
    /// is sure.
    pub fn own_changes(&self, with_unsure: bool) -> Result<Vec<Change>> {
        let Saved { start: Some(start), written, unsure, in_worktree, .. } = &self.saved else {
            return Ok(Vec::new());
        };
        let tree = self.gate()?.tree;
        let mut changes = unsaved_since(&tree, start)?;
        let history = tree.history(start.time)?;
        changes.retain(|change| {
            written.contains(&change.path)
                || (with_unsure || *in_worktree) && unsure.contains(&change.path)
                || change.before.is_some() && is_updated_by_checks(&history, change)
        });
        Ok(changes)
    }

    /// Takes what its workers wrote, or probably did, out of the user's tree.
    pub fn take_back(&self) -> Result<()> {
        let Saved { start: Some(start), written, unsure, probable, .. } = &self.saved else {
            return Ok(());
        };
        let mut changes = self.own_changes(true)?;
        changes.retain(|Change { path, .. }| {
            written.contains(path) || probable.contains(path) || !unsure.contains(path)
        });
        take_back(&self.task.id, &self.gate()?.tree, &changes, start, |call| self.is_own(call))
    }

    /// Whether we or one of its workers made the call.
    pub fn is_own(&self, call: &Call) -> bool {
        let mut runs = self.saved.runs.values().flat_map(|run| &run.id);
        !call.is_agents() || runs.any(|id| *id == call.by.run)
    }

    pub fn try_red(&self, gate: &Gate) -> Result<Result<Red, NotRed>> {
        let try_red = || proof::try_red(gate, &self.task);
        match self.worktree()? {
            Some(worktree) => worktree.watching_main("the verifier", try_red),
            None => try_red(),
        }
    }

    /// Keep its changes as a patch. Returns how to get them back.
    pub fn save_changes(&self) -> Result<Option<String>> {
        self.board.parked_changes().save(
            &self.task.id,
            &self.gate()?.tree,
            &self.own_changes(true)?,
        )
    }

    pub fn clear_up(&self) -> Result<()> {
        self.remove_worktree()?;
        self.board.claims.end(&self.board.files.get(&self.task.id)?)?;
        Saved::remove(&self.board.project, &self.task.id)
    }

    pub fn remove_worktree(&self) -> Result<()> {
        let worktree = Worktree::named(&self.board.project, &self.task.id)?;
        let kept = self.worktree_records();
        for records in ["runs", "logs"] {
            let copied = copy_all(&worktree.project.state.folder(records), &kept.folder(records));
            self.board.project.notices.on_error(copied);
        }
        worktree.remove()
    }
}

fn copy_all(from: &State, to: &State) -> Result<()> {
    for name in from.list() {
        if from.path(&name).is_dir() {
            copy_all(&from.folder(&name), &to.folder(&name))?;
        } else {
            to.write(&name, from.read(&name)?.unwrap_or_default())?;
        }
    }
    Ok(())
}
