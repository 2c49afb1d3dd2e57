//! The git remote that pull requests go through.
//!
//! It fetches commits and moves no ref. The person's `origin/main` is what their own
//! `--force-with-lease` relies on, so it stays where they left it.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use git::Git;

use super::network;

/// A first fetch can be large, and a pre-push hook may run the tests.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// Whatever the person's config adds to a push, only the one branch goes.
const PUSH: [&str; 4] = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"];

pub struct Remote {
    git: Git,
    pub name: String,
    is_the_only_one: bool,
}

/// The commit of each branch, by its name.
pub type Branches = BTreeMap<String, String>;

#[derive(PartialEq, Eq)]
pub enum Pushed {
    Ours,
    /// Someone else made the branch first.
    Theirs,
}

impl Remote {
    /// The remote that `git push` would use on `branch`.
    pub fn of(git: &Git, branch: &str) -> Result<Self> {
        let all = git.text(["remote"])?;
        let all: Vec<_> = all.lines().collect();
        let keys = [
            format!("branch.{branch}.pushRemote"),
            "remote.pushDefault".into(),
            format!("branch.{branch}.remote"),
        ];
        let set = keys.iter().filter_map(|key| git.text(["config", key]).ok());
        let name = set.chain(["origin".into()]).find(|name| all.contains(&name.as_str()));
        let name = match (name, &all[..]) {
            (Some(name), _) => name,
            (None, [only]) => (*only).into(),
            (None, []) => bail!("this repository has no remote; add one with `git remote add`"),
            (None, _) => bail!("choose a remote with `git config remote.pushDefault NAME`"),
        };
        Ok(Self { git: git.clone(), name, is_the_only_one: all.len() == 1 })
    }

    /// Its address, where `gh` has to be told: among several remotes, that prefers `upstream`.
    pub fn address_for_gh(&self) -> Option<String> {
        if self.is_the_only_one {
            return None;
        }
        self.git.text(["remote", "get-url", &self.name]).ok()
    }

    /// The branches that match `patterns`, as they are now.
    pub fn branches(&self, patterns: &[&str]) -> Result<Branches> {
        let mut command = self.git.users_command();
        command.args(["ls-remote", "--heads", "--", &self.name]);
        command.args(patterns.iter().map(|pattern| format!("refs/heads/{pattern}")));
        let listed = network::output(&command, "", network::TIMEOUT)
            .with_context(|| format!("cannot reach the remote {}", self.name))?;
        let pairs = listed.lines().filter_map(|line| line.split_once("\trefs/heads/"));
        Ok(pairs.map(|(commit, branch)| (branch.into(), commit.into())).collect())
    }

    pub fn fetch(&self, commit: &str) -> Result<()> {
        if self.git.bytes(["cat-file", "-e", commit]).is_ok() {
            return Ok(());
        }
        let mut command = self.git.users_command();
        command.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap="]);
        command.args(["--no-recurse-submodules", "--no-auto-gc", "--", &self.name, commit]);
        let fetched = network::output(&command, "", TRANSFER_TIMEOUT);
        fetched.map(drop).with_context(|| format!("cannot fetch from {}", self.name))
    }

    /// Fails if we could not make `branch` there. It sends nothing.
    pub fn try_creating(&self, branch: &str, commit: &str) -> Result<()> {
        let mut command = self.git.users_command();
        command.args(PUSH).args(["--dry-run", "--no-verify", "--", &self.name]);
        command.arg(format!("{commit}:refs/heads/{branch}"));
        let tried = network::output(&command, "", network::TIMEOUT);
        tried.map(drop).with_context(|| format!("cannot push to {}", self.name))
    }

    /// Make `branch` at `commit`, unless it exists. The person's pre-push hook runs in `checkout`.
    pub fn create(&self, checkout: &Git, branch: &str, commit: &str) -> Result<Pushed> {
        let mut command = checkout.users_command();
        // A lease on no commit has the server itself refuse if the branch exists, even where a
        // plain push would fast-forward it.
        command.args(PUSH).arg(format!("--force-with-lease=refs/heads/{branch}:"));
        command.args(["--", &self.name]).arg(format!("{commit}:refs/heads/{branch}"));
        let Err(error) = network::output(&command, "", TRANSFER_TIMEOUT) else {
            return Ok(Pushed::Ours);
        };
        match self.branches(&[branch]).unwrap_or_default().get(branch) {
            Some(there) if there == commit => Ok(Pushed::Ours),
            Some(_) => Ok(Pushed::Theirs),
            None => Err(error.context(format!("cannot push {branch} to {}", self.name))),
        }
    }
}
