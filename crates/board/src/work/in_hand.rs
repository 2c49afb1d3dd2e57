//! A task that the scheduler has taken, with its worktree and what is saved of it.

use anyhow::{Context, Result};
use done::Gate;
use state::State;

use super::branch::Branch;
use super::night::task_records;
use super::saved::{Checkout, Saved};
use super::{records, task_file};
use crate::board::Board;
use crate::files::Edit;
use crate::ignored::Ignored;
use crate::repo;
use crate::scratch::Scratch;
use crate::task::{Red, Task};
use crate::worktree::Worktree;

pub struct TaskInHand<'a> {
    pub board: &'a Board,
    /// As it was claimed, with the verifier, red and proof that it has gained since.
    pub task: Task,
    pub worktree: Worktree<'a>,
    pub saved: Saved,
}

impl<'a> TaskInHand<'a> {
    pub fn new(board: &'a Board, worktree: Worktree<'a>, saved: Saved) -> Result<Self> {
        let mut task = task_file::parse(board, &saved.id, &saved.claimed)?;
        if let (false, Some(supplied)) = (task.has_verifier(), &saved.supplied_verifier) {
            task.verify.clone_from(supplied);
        }
        task.red = saved.red.clone().or(task.red);
        task.proof.clone_from(&saved.proof);
        Ok(Self { board, task, worktree, saved })
    }

    /// The task that is saved in the worktree of this name.
    pub fn load(board: &'a Board, name: &str) -> Result<Self> {
        let worktree = Worktree::named(&board.project, name)?;
        let saved = Saved::read(&worktree)?.context("its worktree is gone")?;
        Self::new(board, worktree, saved)
    }

    pub fn save(&self) -> Result<()> {
        self.saved.write(&self.worktree)
    }

    pub fn branch(&self) -> Branch {
        Branch::of(&self.board.git(), &self.task.id)
    }

    pub fn checkout(&self) -> Result<&Checkout> {
        self.saved.checkout.as_ref().context("its worktree is not ready")
    }

    pub fn gate(&self) -> Result<Gate> {
        Gate::open(&self.worktree.project)
    }

    /// The task's own folder in the person's checkout.
    pub fn scratch(&self) -> State {
        Scratch::of(&self.board.project, &self.task.id).folder
    }

    /// A new red takes an earlier proof off the record.
    pub fn set_red(&mut self, red: Red) -> Result<()> {
        self.task.red = Some(red.clone());
        self.task.proof = None;
        self.saved.red = Some(red);
        self.saved.proof = None;
        self.save()
    }

    pub fn set_verifier(&mut self, verify: &str) {
        self.task.verify = verify.into();
        self.saved.supplied_verifier = Some(verify.into());
    }

    /// What its file is to hold of this attempt.
    pub fn evidence(&self) -> Result<Vec<Edit>> {
        let mut edits = vec![Edit::clear("override"), Edit::clear("proof")];
        if self.saved.supplied_verifier.as_ref() == Some(&self.task.verify) {
            edits.push(Edit::Set("verify", formats::task_file::quoted(&self.task.verify)));
        }
        if let Some(red) = &self.task.red {
            edits.push(Edit::record("red", red)?);
        }
        if let Some(proof) = &self.task.proof {
            edits.push(Edit::record("proof", proof)?);
        }
        Ok(edits)
    }

    /// Takes all that git ignores now for the product of our own set-up and checks.
    pub fn accept_ignored(&mut self) -> Result<()> {
        let now = Ignored::now(&self.worktree.git())?;
        self.saved.ignored = self.saved.ignored.paths().chain(now.paths()).cloned().collect();
        Ok(())
    }

    pub fn keep_records(&self) {
        let main = &self.board.project;
        let kept = task_records(main, &self.task.id);
        main.notices.on_error(records::keep(&self.worktree, &kept));
    }

    /// Lets go of the task, and leaves all else for the next run to carry on with.
    pub fn suspend(&self) {
        self.keep_records();
        self.board.project.notices.on_error(self.board.claims.end(&self.task));
    }

    /// Lets go of the task, and leaves its worktree clean for the next. Safe to repeat.
    pub fn release(&mut self) -> Result<()> {
        self.keep_records();
        if self.saved.checkout.is_some() {
            self.worktree.remove_ignored_but(&self.saved.ignored)?;
        }
        self.worktree.vacate()?;
        if let Ok(filed) = self.board.files.get(&self.task.id) {
            self.board.claims.end(&filed)?;
        }
        Saved::remove(&self.worktree)
    }

    /// Puts the finished `commit` on the branch, unless that would drop commits of the person's.
    pub fn keep_on_branch(&self, commit: &str) -> Result<()> {
        if self.has_persons_commits() { Ok(()) } else { self.branch().set(commit) }
    }

    /// Whether someone has added to the branch since the task was finished.
    pub fn has_persons_commits(&self) -> bool {
        let Saved { finished: Some(finished), tip_when_finished: Some(then), .. } = &self.saved
        else {
            return false;
        };
        let git = self.board.git();
        self.branch().tip().is_some_and(|now| {
            let has_grown = now != *then && repo::is_ancestor(&git, then, &now);
            has_grown && !repo::is_ancestor(&git, &now, &finished.commit)
        })
    }

    /// Whether the branch is free for us to move.
    pub fn ensure_branch_is_ours(&self) -> Result<()> {
        let name = self.branch().name;
        match repo::checkout_of(&self.board.git(), &name) {
            Some(top) if top != self.worktree.top => {
                anyhow::bail!("its branch {name} is checked out in {}", top.display())
            }
            _ => Ok(()),
        }
    }
}
