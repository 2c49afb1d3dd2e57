//! Branches, stashes and commits: what exists nowhere else.

use std::path::Path;

use anyhow::Result;

use crate::Git;

/// What git could not count is not known to be nothing.
const UNKNOWN: usize = 1;

/// Where everything points.
#[derive(Debug, Default)]
pub struct Refs {
    /// A branch's full name, or a commit if it is detached.
    pub head: Option<String>,
    /// `None` before the first commit.
    pub head_commit: Option<String>,
    /// The branches and the tags.
    pub all: Vec<Ref>,
    /// Each one's commit and message, the newest first.
    pub stashes: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ref {
    /// Such as `refs/heads/main`.
    pub name: String,
    pub id: String,
    pub is_checked_out_elsewhere: bool,
}

impl Git {
    pub fn refs(&self) -> Result<Refs> {
        let format =
            "--format=%(HEAD)%(if)%(worktreepath)%(then)w%(else) %(end)%(objectname) %(refname)";
        let listed =
            self.text(["for-each-ref", format, "refs/heads", "refs/tags", "refs/stash"])?;
        let mut refs = Refs::default();
        for line in listed.lines() {
            let Some((marks, rest)) = line.split_at_checked(2) else { continue };
            let Some((id, name)) = rest.split_once(' ') else { continue };
            if name == "refs/stash" {
                let stashes = self.text(["stash", "list", "--format=%H %gs"])?;
                let pairs = stashes.lines().filter_map(|line| line.split_once(' '));
                refs.stashes = pairs.map(|(id, message)| (id.into(), message.into())).collect();
                continue;
            }
            if marks.starts_with('*') {
                refs.head = Some(name.into());
                refs.head_commit = Some(id.into());
            }
            refs.all.push(Ref {
                name: name.into(),
                id: id.into(),
                is_checked_out_elsewhere: marks == " w",
            });
        }
        if refs.head.is_none() {
            let unborn = self.branch().map(|branch| format!("refs/heads/{branch}"));
            if unborn.is_none() {
                refs.head_commit = self.text(["rev-parse", "--verify", "--quiet", "HEAD"]).ok();
            }
            refs.head = unborn.or_else(|| refs.head_commit.clone());
        }
        Ok(refs)
    }

    /// Whether a branch, a tag, a remote or `HEAD` leads to `commit`.
    pub fn is_reachable(&self, commit: &str) -> bool {
        let query = [
            "rev-list",
            "-1",
            "--ignore-missing",
            commit,
            "--not",
            "--branches",
            "--tags",
            "--remotes",
            "HEAD",
        ];
        self.text(query).is_ok_and(|unreached| unreached.is_empty())
    }

    /// The branch checked out.
    pub fn branch(&self) -> Option<String> {
        self.link(&self.git_dir(), "HEAD", "refs/heads/")
    }

    /// The branch that a remote's `HEAD` names.
    pub fn default_branch(&self, remote: &str) -> Option<String> {
        let folder = format!("refs/remotes/{remote}/");
        self.link(&self.common_dir(), &format!("{folder}HEAD"), &folder)
    }

    /// Read without a spawn where refs are files.
    fn link(&self, git_dir: &Path, name: &str, folder: &str) -> Option<String> {
        let target = if git_dir.join("reftable").exists() {
            self.text(["symbolic-ref", name]).ok()?
        } else {
            std::fs::read_to_string(git_dir.join(name)).ok()?
        };
        Some(target.trim().trim_start_matches("ref: ").strip_prefix(folder)?.to_owned())
    }

    pub fn stashes(&self) -> usize {
        self.text(["stash", "list", "--format=%H"]).map_or(UNKNOWN, |list| list.lines().count())
    }

    /// The full names of the branches, the tags and the remotes' branches, without aliases such as
    /// `origin/HEAD`.
    pub fn ref_names(&self) -> Vec<String> {
        let format = "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)";
        let listed = self.text(["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes"]);
        listed.unwrap_or_default().split_whitespace().map(str::to_owned).collect()
    }

    /// How many commits on local branches no remote has, leaving out those that `kept` reaches.
    pub fn unpushed_commits(&self, kept: Option<&str>) -> usize {
        let arguments =
            ["rev-list", "--count", "--ignore-missing", "--branches", "--not", "--remotes"];
        self.text(arguments.into_iter().chain(kept).chain(["--"]))
            .ok()
            .and_then(|count| count.parse().ok())
            .unwrap_or(UNKNOWN)
    }
}
