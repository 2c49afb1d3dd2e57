//! What is on disk about the task in a worktree, so that the next run can carry on with it. It lies
//! in that worktree's own git folder, and so lasts just as long as the files that it speaks of.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::State;

use crate::ignored::Ignored;
use crate::proof::Baseline;
use crate::repo;
use crate::task::{Proof, Red};
use crate::unmerged::{Finished, Target};
use crate::worktree::Worktree;

const FILE: &str = "attempt.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub id: String,
    pub target: Target,
    /// The text of the task's file at the claim. What a worker does to its copy counts for nothing.
    pub claimed: String,
    /// The tester's verifier, for a task that had none.
    pub supplied_verifier: Option<String>,
    /// `None` while the worktree is being filled, when the work is on the branch alone.
    pub checkout: Option<Checkout>,
    /// What git ignored at the start, and what our own checks have left since.
    pub ignored: Ignored,
    pub red: Option<Red>,
    pub proof: Option<Proof>,
    /// The changes to tests that a reviewer called for.
    pub corrected: Vec<done::Correction>,
    /// The id of each routine's run.
    pub runs: BTreeMap<String, String>,
    /// The client has failed on this task before.
    pub stumbled: bool,
    /// For the task's file, by role.
    pub notes: Vec<(String, String)>,
    pub is_reviewed: bool,
    pub finished: Option<Finished>,
    /// Where its branch was then. The person is free to commit on it from there.
    pub tip_when_finished: Option<String>,
    pub parking: Option<Parking>,
}

/// A worktree that is ready for work.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkout {
    /// The commit that the task builds on.
    pub base: String,
    /// That commit as it was set up and checked, before any of the task's work.
    pub baseline: Baseline,
    /// The person's unsaved settings and task files, from the top of the working tree.
    pub borrowed: Vec<String>,
    /// What git ignored in the person's checkout at that time.
    pub persons_ignored: Ignored,
    /// The files that the task's earlier work has changed, from the top of the working tree.
    pub earlier_work: Vec<String>,
    /// The files in which that work met other changes, relative to the project.
    pub conflicts: Vec<String>,
}

/// Why a task is being parked. It is also the error that parks one with more than a reason.
#[derive(Clone, Debug, Default, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct Parking {
    pub reason: String,
    pub question: Option<String>,
    /// Oldest first.
    pub failures: Vec<String>,
}

impl Saved {
    pub fn read(worktree: &Worktree) -> Result<Option<Self>> {
        if !worktree.exists() {
            return Ok(None);
        }
        folder(worktree).read_json(FILE)
    }

    pub fn write(&self, worktree: &Worktree) -> Result<()> {
        folder(worktree).write_json(FILE, self)
    }

    pub fn remove(worktree: &Worktree) -> Result<()> {
        folder(worktree).remove(FILE)
    }
}

impl Parking {
    pub fn headline(&self) -> String {
        text::one_line(self.reason.lines().next().unwrap_or_default(), 400)
    }
}

fn folder(worktree: &Worktree) -> State {
    repo::state_in(&worktree.git().git_dir(), &worktree.project.notices)
}
