//! A task's branch, `tenter/ID`. It holds one commit of ours: the finished task, or the work so far.

use anyhow::{Result, ensure};
use git::Git;

use crate::repo::{checkout_of, is_ancestor, parent_of, run_without_hooks, tip_of};

pub struct Branch {
    git: Git,
    id: String,
    pub name: String,
}

/// What a branch holds.
pub struct EarlierWork {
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

    /// Git has no room for `tenter/ID` beside a branch `tenter`.
    pub fn ensure_names_are_free(git: &Git) -> Result<()> {
        ensure!(
            tip_of(git, "tenter").is_none(),
            "your branch `tenter` keeps git from making the branches tenter/ID. \
             Rename it: git branch -m tenter NAME"
        );
        Ok(())
    }

    pub fn tip(&self) -> Option<String> {
        tip_of(&self.git, &self.name)
    }

    /// What it has that `onto` lacks. Our commit marks where that starts, even if the person has
    /// rewritten the history below it.
    pub fn work(&self, onto: &str) -> Result<Option<EarlierWork>> {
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
        Ok(Some(EarlierWork { tip, base, ours }))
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
