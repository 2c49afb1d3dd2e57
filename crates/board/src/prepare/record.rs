//! What has been done to a worktree. It lies in the worktree's folder in `.git`, which no clean-up
//! reaches and which goes with the worktree.

use std::collections::BTreeSet;

use anyhow::Result;
use git::Git;
use serde::{Deserialize, Serialize};
use state::{Notices, State};

const FILE: &str = "prepared.json";

/// Paths are from the top of the worktree.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub set_up: SetUp,
    /// What the last set-up made.
    pub made: BTreeSet<String>,
    /// The files that stand for ignored ones of the person's.
    pub copied: BTreeSet<String>,
}

#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SetUp {
    #[default]
    Never,
    /// It was killed, or still runs. With what was untracked before it.
    Begun(BTreeSet<String>),
    Failed,
    /// With a digest of its command and of the files that decide what that does.
    Done(String),
}

impl Record {
    pub fn read(worktree: &Git, notices: &Notices) -> Result<Self> {
        Ok(folder(worktree, notices).read_json(FILE)?.unwrap_or_default())
    }

    pub fn write(&self, worktree: &Git, notices: &Notices) -> Result<()> {
        folder(worktree, notices).write_json(FILE, self)
    }
}

fn folder(worktree: &Git, notices: &Notices) -> State {
    crate::repo::state_in(&worktree.git_dir(), notices)
}
