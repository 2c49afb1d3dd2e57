//! `tenter work --pr`: pushing a finished task's branch and opening its pull request, in place of
//! landing it. This is the only code that pushes.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use git::Git;

use super::branch::Branch;
use super::night::{Night, TaskRecord};
use super::stacking::{Base, RemoteBoard};
use crate::board::Board;
use crate::github::{self, Draft, Gh, Pushed, Remote};
use crate::repo::{self, working_tree};
use crate::task::Task;
use crate::unmerged::Delivery;

/// A branch that no task has, for trying out `gh` and the right to push.
const PROBE: &str = "tenter/may.we.push";
const LONGEST_TITLE: usize = 200;

/// Gives a task's report, as Markdown.
pub type Describe = Box<dyn Fn(TaskRecord) -> Result<String> + Send + Sync>;

pub struct PullRequests {
    gh: Gh,
    remote: Remote,
    /// The branch that is checked out. Tasks start from the remote's version of it.
    trunk: String,
    describe: Describe,
}

impl PullRequests {
    /// Makes sure of `gh` and its sign-in.
    pub fn connect(board: &Board, describe: Describe) -> Result<Self> {
        let git = working_tree(&board.project)?;
        let trunk = git
            .branch()
            .context("check out the branch that the pull requests are to be merged into")?;
        let mut gh = Gh::find(&git.root)?;
        let remote = Remote::of(&git, &trunk)?;
        gh.repository = remote.address_for_gh();
        // `gh auth status` would also fail for a stale account on some other host.
        gh.pull_request(PROBE, "")?;
        Ok(Self { gh, remote, trunk, describe })
    }

    /// What the pull requests are for, such as `origin/main`.
    pub fn trunk(&self) -> String {
        format!("{}/{}", self.remote.name, self.trunk)
    }

    /// How many of the person's commits the remote lacks. No task sees or publishes them.
    pub fn unpushed(&self, board: &Board) -> Result<usize> {
        let range = format!("{}..HEAD", self.look(board)?.trunk_commit);
        Ok(board.git().text(["rev-list", "--count", &range])?.parse()?)
    }

    pub(super) fn ensure_can_push(&self, board: &Board) -> Result<()> {
        self.remote.try_creating(PROBE, &self.look(board)?.trunk_commit)
    }

    pub(super) fn look<'a>(&'a self, board: &'a Board) -> Result<RemoteBoard<'a>> {
        RemoteBoard::read(board, &self.gh, &self.remote, &self.trunk)
    }

    /// The person's pre-push hook runs in `checkout`.
    pub(super) fn push(&self, checkout: &Git, id: &str, commit: &str) -> Result<Pushed> {
        self.remote.create(checkout, &Branch::of(checkout, id).name, commit)
    }

    /// Opens the pull request of a branch that is pushed, unless it has one. Safe to repeat, and to
    /// do on two machines at once.
    pub(super) fn open(
        &self,
        board: &Board,
        task: &Task,
        commit: &str,
        base: &Base,
    ) -> Result<Delivery> {
        let branch = Branch::of(&board.git(), &task.id).name;
        let existing = || anyhow::Ok(self.gh.pull_request(&branch, commit)?.map(|found| found.url));
        let url = match existing()? {
            Some(url) => url,
            None => {
                let title = title(task);
                let body = self.body(board, task, commit, base)?;
                let draft = Draft { head: &branch, base: &base.branch, title: &title, body: &body };
                // It may have failed after GitHub took it, or because another machine was first.
                let opened = self.gh.open(&draft).or_else(|error| existing()?.ok_or(error));
                opened
                    .with_context(|| format!("{branch} is pushed, but has no pull request yet"))?
            }
        };
        Ok(Delivery::PullRequest { branch, url })
    }

    fn body(&self, board: &Board, task: &Task, commit: &str, base: &Base) -> Result<String> {
        let mut paragraphs = Vec::new();
        if let Some(issue) = task.issue.as_deref().filter(|url| github::host_of(url).is_some()) {
            paragraphs.push(format!("Closes {issue}"));
        }
        if !base.after.is_empty() {
            paragraphs.push(format!("Merge first: {}", base.after.join(", ")));
        }
        let report = record(board, &task.id, commit)
            .and_then(|record| record.map(&self.describe).transpose());
        paragraphs.push(match board.project.notices.on_error(report).flatten() {
            Some(report) => report,
            None => without_report(&board.git(), commit)?,
        });
        Ok(paragraphs.join("\n\n"))
    }
}

/// All of this clone's attempts at a task, as one that ends in `commit`. `None` if it made none.
fn record(board: &Board, id: &str, commit: &str) -> Result<Option<TaskRecord>> {
    let mut attempts = Vec::new();
    for night in Night::ids(&board.project) {
        let tasks = Night::read(&board.project, &night)?.into_iter().flat_map(|night| night.tasks);
        attempts.extend(tasks.filter(|attempt| attempt.id == id && !attempt.runs.is_empty()));
    }
    let runs: BTreeSet<_> = attempts.iter().flat_map(|attempt| attempt.runs.clone()).collect();
    let base = repo::parent_of(&board.git(), commit)?;
    Ok(attempts.into_iter().next().map(|first| TaskRecord {
        ended: None,
        outcome: None,
        base: Some(base),
        tip: Some(commit.into()),
        runs: runs.into_iter().collect(),
        ..first
    }))
}

/// As indented code, in which GitHub acts on nothing.
fn without_report(git: &Git, commit: &str) -> Result<String> {
    let message = git.text(["log", "-1", "--format=%B", commit])?;
    let message = text::printable(message.trim()).replace('\n', "\n    ");
    Ok(format!(
        "The records of this task's work are not at hand. Its commit says:\n\n    {message}"
    ))
}

fn title(task: &Task) -> String {
    text::one_line(&text::redact(&task.title), LONGEST_TITLE)
}
