//! Finished tasks whose commits are not on the person's branch yet. Their files still say `open`
//! there, so this record keeps them from being done twice.

use anyhow::Result;
use git::Git;
use serde::{Deserialize, Serialize};
use state::State;

const FILE: &str = "unmerged.json";

/// Where a finished task's commit went.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "delivery", rename_all = "snake_case")]
pub enum Delivery {
    Landed,
    /// Landing it would have touched something unsaved.
    Waiting {
        branch: String,
        reason: String,
        merge_command: String,
    },
    PullRequest {
        branch: String,
        url: String,
    },
}

/// What was checked out when the work started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Target {
    /// `None` for a detached HEAD.
    pub branch: Option<String>,
    pub commit: String,
}

/// A task that is proven and committed on its own branch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finished {
    pub id: String,
    pub target: Target,
    pub commit: String,
    /// The text of its file at the claim, and now that it is done.
    pub claimed: String,
    pub closed: String,
    /// The changes to tests that a reviewer called for.
    pub corrected: Vec<done::Correction>,
    /// What its workers said, by role.
    pub notes: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unmerged {
    pub task: Finished,
    pub delivery: Delivery,
}

/// Oldest first. Each task that waits is built on the one before it with the same target.
pub struct UnmergedTasks<'a> {
    pub(crate) shared: &'a State,
    pub(crate) git: Git,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    tasks: Vec<Unmerged>,
}

impl Target {
    pub fn is_same(&self, other: &Self) -> bool {
        self.branch == other.branch && (self.branch.is_some() || self.commit == other.commit)
    }
}

impl Unmerged {
    /// Where it is, and what a person can do about it.
    pub fn advice(&self) -> String {
        match &self.delivery {
            Delivery::Landed => "has landed".into(),
            Delivery::Waiting { branch, reason, merge_command } => {
                format!("waits on {branch}, since {reason}. To merge it: {merge_command}")
            }
            Delivery::PullRequest { url, .. } => format!("waits in {url}"),
        }
    }

    /// Whether only the person can bring it home, from this machine.
    pub fn waits_here(&self) -> bool {
        matches!(self.delivery, Delivery::Waiting { .. })
    }
}

impl UnmergedTasks<'_> {
    /// To delete a task's branch is to throw its work away, so it is then not among them.
    pub fn all(&self) -> Result<Vec<Unmerged>> {
        let mut tasks = self.shared.read_json::<Stored>(FILE)?.unwrap_or_default().tasks;
        if !tasks.is_empty() {
            let query = ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/tenter"];
            let branches = self.git.text(query)?;
            tasks.retain(|unmerged| match &unmerged.delivery {
                Delivery::Waiting { branch, .. } | Delivery::PullRequest { branch, .. } => {
                    branches.lines().any(|name| name == branch)
                }
                Delivery::Landed => false,
            });
        }
        Ok(tasks)
    }

    /// A task that is on record already keeps its place.
    pub fn record(&self, task: &Finished, delivery: &Delivery) -> Result<()> {
        if matches!(delivery, Delivery::Landed) {
            return self.forget(&task.id);
        }
        let new = Unmerged { task: task.clone(), delivery: delivery.clone() };
        self.shared.update_json(FILE, |stored: &mut Stored| {
            match stored.tasks.iter_mut().find(|old| old.task.id == task.id) {
                Some(old) => *old = new,
                None => stored.tasks.push(new),
            }
        })
    }

    pub fn forget(&self, id: &str) -> Result<()> {
        if self.shared.age(FILE).is_none() {
            return Ok(());
        }
        self.shared
            .update_json(FILE, |stored: &mut Stored| stored.tasks.retain(|old| old.task.id != id))
    }
}
