//! What the remote holds of each task, and so what a task's pull request builds on.
//!
//! The remote is all that several machines share. A task is taken if its branch is there, and done
//! if its file says so on the branch that pull requests are for.

use anyhow::{Result, ensure};
use git::Git;

use super::branch::Branch;
use super::task_file;
use crate::board::Board;
use crate::github::{Branches, Gh, PullRequestState, Remote};
use crate::repo;
use crate::task::{Status, Task};

/// The remote's branches at one moment.
pub struct RemoteBoard<'a> {
    board: &'a Board,
    git: Git,
    gh: &'a Gh,
    remote: &'a Remote,
    /// The branch that pull requests are for, and its commit there.
    trunk: &'a str,
    pub trunk_commit: String,
    branches: Branches,
}

pub enum Standing {
    Free,
    /// It is proven and pushed, and a kill or a failure came before its pull request.
    LacksPullRequest {
        commit: String,
    },
    /// Someone has dealt with it, as this says.
    Taken(String),
    /// It cannot be built yet, for this reason.
    Waits(String),
}

/// What a task builds on.
pub struct Base {
    pub commit: String,
    /// What its pull request asks to be merged into.
    pub branch: String,
    /// The pull requests, or else the branches, that are to be merged before it.
    pub after: Vec<String>,
}

/// Why a task cannot be built yet. Any other error is no fault of the task's.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Waits(String);

/// A task that another comes after, and that is not merged.
struct Dependency {
    branch: String,
    commit: String,
    url: Option<String>,
    /// A pull request that was merged into another's branch takes no more.
    takes_more: bool,
}

impl<'a> RemoteBoard<'a> {
    pub fn read(board: &'a Board, gh: &'a Gh, remote: &'a Remote, trunk: &'a str) -> Result<Self> {
        let branches = remote.branches(&[trunk, "tenter/*"])?;
        let Some(trunk_commit) = branches.get(trunk).cloned() else {
            let push = format!("git push -u {} {}", text::quote(&remote.name), text::quote(trunk));
            anyhow::bail!(
                "{} has no branch {trunk} to open pull requests for: {push}",
                remote.name
            );
        };
        remote.fetch(&trunk_commit)?;
        Ok(Self { board, git: board.git(), gh, remote, trunk, trunk_commit, branches })
    }

    /// Whether the task has a branch there, or is closed there.
    pub fn holds(&self, id: &str) -> bool {
        self.commit_of(id).is_some() || self.is_closed_at(&self.trunk_commit, id)
    }

    /// Where the task's branch is.
    pub fn commit_of(&self, id: &str) -> Option<&String> {
        self.branches.get(&Branch::of(&self.git, id).name)
    }

    /// Whether the branch at `tip` has `commit`. Others may have added to what we pushed.
    pub fn has(&self, tip: &str, commit: &str) -> Result<bool> {
        self.remote.fetch(tip)?;
        Ok(repo::is_ancestor(&self.git, commit, tip))
    }

    pub fn standing(&self, task: &Task) -> Result<Standing> {
        if self.is_closed_at(&self.trunk_commit, &task.id) {
            return Ok(Standing::Taken(format!("it is closed on {}", self.name_of(self.trunk))));
        }
        let Some(commit) = self.commit_of(&task.id) else {
            return match self.base_for(task) {
                Ok(_) => Ok(Standing::Free),
                Err(error) => error.downcast().map(|Waits(reason)| Standing::Waits(reason)),
            };
        };
        let branch = Branch::of(&self.git, &task.id).name;
        if let Some(found) = self.gh.pull_request(&branch, commit)? {
            return Ok(Standing::Taken(format!(
                "its pull request {} is {}",
                found.url, found.state
            )));
        }
        self.remote.fetch(commit)?;
        if self.status_at(commit, &task.id) == Some(Status::Done) {
            return Ok(Standing::LacksPullRequest { commit: commit.clone() });
        }
        Ok(Standing::Taken(format!("{} exists already", self.name_of(&branch))))
    }

    /// The trunk, or else the branch of the task that it comes after. If no one commit has all that
    /// it needs, they are merged, and its pull request is for the trunk.
    pub fn base_for(&self, task: &Task) -> Result<Base> {
        let mut merged = Vec::new();
        let mut unmerged = Vec::new();
        for id in &task.after {
            let id = self.board.find(id).map_or_else(|_| id.clone(), |first| first.id);
            if self.is_closed_at(&self.trunk_commit, &id) {
                merged.push(id);
            } else {
                unmerged.extend(self.dependency(&id)?);
            }
        }
        let after =
            unmerged.iter().map(|first| first.url.as_ref().unwrap_or(&first.branch).clone());
        let mut base = Base { after: after.collect(), ..self.on_trunk() };
        if unmerged.is_empty() {
            return Ok(base);
        }
        let mut needed: Vec<_> = unmerged.iter().map(|first| first.commit.as_str()).collect();
        let is_had = |id: &String| needed.iter().any(|commit| self.is_closed_at(commit, id));
        if !merged.iter().all(is_had) {
            needed.push(&self.trunk_commit);
        }
        base.commit = self.merge(&needed)?;
        if let Some(first) = unmerged.iter().find(|first| first.commit == base.commit)
            && first.takes_more
        {
            base.branch.clone_from(&first.branch);
        }
        Ok(base)
    }

    pub fn on_trunk(&self) -> Base {
        Base { commit: self.trunk_commit.clone(), branch: self.trunk.into(), after: Vec::new() }
    }

    /// `None` if there is nothing of it to build on.
    fn dependency(&self, id: &str) -> Result<Option<Dependency>> {
        let status = self.board.files.get(id)?.status;
        let branch = Branch::of(&self.git, id).name;
        let waits = |why: &str| Waits(format!("it comes after {id}, {why}"));
        let is_ignored = || {
            let path = task_file::path(self.board, id)?;
            task_file::is_ignored(&self.git, &path, &self.trunk_commit)
        };
        // The remote never hears what became of a file that git ignores.
        if status == Status::Dropped || status == Status::Done && is_ignored()? {
            return Ok(None);
        }
        let Some(commit) = self.commit_of(id) else {
            anyhow::bail!(waits(&format!("whose work is not on {}", self.remote.name)));
        };
        self.remote.fetch(commit)?;
        let found = self.gh.pull_request(&branch, commit)?;
        let state = found.as_ref().map(|found| found.state);
        ensure!(state != Some(PullRequestState::Closed), waits("whose pull request was closed"));
        let is_finished = state.is_some() || self.status_at(commit, id) == Some(Status::Done);
        ensure!(is_finished, waits(&format!("which is not finished on {}", self.name_of(&branch))));
        let takes_more = state != Some(PullRequestState::Merged);
        let url = found.map(|found| found.url);
        Ok(Some(Dependency { branch, commit: commit.clone(), url, takes_more }))
    }

    /// A commit that has all of `commits`. It is the same on every machine and at every try, since
    /// it takes its committer and its time from the first.
    fn merge(&self, commits: &[&str]) -> Result<String> {
        let independent = self.git.text(["merge-base", "--independent"].iter().chain(commits))?;
        let mut commits = commits.iter().filter(|commit| independent.contains(**commit));
        let mut merged = commits.next().map_or("", |first| first).to_owned();
        let conflict = "the tasks that it comes after cannot be merged here (that takes git 2.38, \
                        and no conflict), so it waits until their pull requests are merged";
        for other in commits {
            let tree = self.git.text(["merge-tree", "--write-tree", &merged, other]);
            let tree = tree.map_err(|_| Waits(conflict.into()))?;
            let signature = self.git.text(["log", "-1", "--format=%cn%n%ce%n%cI", &merged])?;
            let mut command = self.git.command();
            for (part, value) in ["NAME", "EMAIL", "DATE"].iter().zip(signature.lines()) {
                command.env(format!("GIT_AUTHOR_{part}"), value);
                command.env(format!("GIT_COMMITTER_{part}"), value);
            }
            command.args(["commit-tree", "-p", &merged, "-p", other]);
            let made =
                command.args(["-m", "Merge what the next task comes after", &tree]).output()?;
            ensure!(made.status.success(), "git failed: {}", String::from_utf8_lossy(&made.stderr));
            merged = String::from_utf8_lossy(&made.stdout).trim().into();
        }
        Ok(merged)
    }

    fn is_closed_at(&self, commit: &str, id: &str) -> bool {
        self.status_at(commit, id).is_some_and(Status::is_closed)
    }

    fn status_at(&self, commit: &str, id: &str) -> Option<Status> {
        task_file::at(self.board, id, commit).map(|task| task.status)
    }

    fn name_of(&self, branch: &str) -> String {
        format!("{}/{branch}", self.remote.name)
    }
}
