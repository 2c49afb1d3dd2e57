//! A task's branch, `tenter/ID`. It holds one commit of ours: the finished task, or the work so far.

use std::path::PathBuf;

use anyhow::Result;
use git::Git;

use crate::worktree::run_without_hooks;

pub struct Branch {
    git: Git,
    id: String,
    pub name: String,
}

/// What a branch holds.
pub struct Work {
    pub tip: String,
    /// The commit that it was built on.
    pub base: String,
    /// Our own commit. A person may have added others.
    pub ours: Option<String>,
}

impl Branch {
    pub fn of(git: &Git, id: &str) -> Self {
        Self { git: git.clone(), id: id.into(), name: format!("tenter/{}", text::file_name(id)) }
    }

    pub fn tip(&self) -> Option<String> {
        tip_of(&self.git, &self.name)
    }

    /// What it has that `onto` lacks. Our commit marks where that starts, even if the person has
    /// rewritten the history below it.
    pub fn work(&self, onto: &str) -> Result<Option<Work>> {
        let Some(tip) = self.tip().filter(|tip| !is_ancestor(&self.git, tip, onto)) else {
            return Ok(None);
        };
        let log = self.git.text(["log", "-z", "--format=%H%n%B", &format!("{onto}..{tip}")])?;
        let trailer = self.trailer();
        let ours = log.split('\0').find(|entry| entry.lines().any(|line| line == trailer));
        let ours = ours.and_then(|entry| entry.lines().next()).map(String::from);
        let parent = ours.as_ref().map(|ours| parent_of(&self.git, ours)).transpose()?;
        let base = match (parent, self.git.text(["merge-base", onto, &tip])) {
            // The person has merged later commits into it.
            (Some(parent), Ok(shared)) if is_ancestor(&self.git, &parent, &shared) => shared,
            (Some(parent), _) => parent,
            (None, shared) => shared?,
        };
        Ok(Some(Work { tip, base, ours }))
    }

    /// A commit of work that is not finished. No hook judges it, and it is not signed.
    pub fn draft(&self, title: &str, tree: &str, base: &str) -> Result<String> {
        let title = text::one_line(&text::redact(title), 200);
        let message = format!("Unfinished: {title}\n\n{}", self.trailer());
        self.git.text(["commit-tree", "--no-gpg-sign", "-p", base, "-m", &message, tree])
    }

    pub fn set(&self, commit: &str) -> Result<()> {
        run_without_hooks(&self.git, &["update-ref", &self.reference(), commit])
    }

    /// One that someone has checked out stays.
    pub fn delete(&self) -> Result<()> {
        if checkout_of(&self.git, &self.name).is_some() {
            return Ok(());
        }
        run_without_hooks(&self.git, &["update-ref", "-d", &self.reference()])
    }

    pub fn reference(&self) -> String {
        format!("refs/heads/{}", self.name)
    }

    fn trailer(&self) -> String {
        format!("Task: {}", self.id)
    }
}

pub fn tip_of(git: &Git, branch: &str) -> Option<String> {
    git.text(["rev-parse", "--verify", "--quiet", &format!("refs/heads/{branch}")]).ok()
}

pub fn parent_of(git: &Git, commit: &str) -> Result<String> {
    git.text(["rev-parse", "--verify", &format!("{commit}^")])
}

pub fn is_ancestor(git: &Git, earlier: &str, later: &str) -> bool {
    git.text(["merge-base", "--is-ancestor", earlier, later]).is_ok()
}

/// `None` on a detached HEAD.
pub fn current(git: &Git) -> Option<String> {
    let head = git.text(["symbolic-ref", "--quiet", "HEAD"]).ok()?;
    head.strip_prefix("refs/heads/").map(String::from)
}

/// The top of the working tree that has the branch checked out, or is rebasing or bisecting it.
pub fn checkout_of(git: &Git, branch: &str) -> Option<PathBuf> {
    let signs = [
        ("HEAD", format!("ref: refs/heads/{branch}")),
        ("rebase-merge/head-name", format!("refs/heads/{branch}")),
        ("rebase-apply/head-name", format!("refs/heads/{branch}")),
        ("BISECT_START", branch.to_owned()),
    ];
    let mut tops = [git.root.clone()].into_iter().chain(git.worktrees());
    tops.find(|top| {
        let there = Git::at(top);
        let says = |(file, text): &(&str, String)| {
            std::fs::read_to_string(there.git_dir().join(file)).is_ok_and(|had| had.trim() == text)
        };
        // A repository that keeps its refs in a table has only a dummy in the file HEAD.
        let has_table = there.git_dir().join("reftable").exists();
        signs.iter().any(says) || has_table && current(&there).as_deref() == Some(branch)
    })
}
