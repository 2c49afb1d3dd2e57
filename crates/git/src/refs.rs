//! Branches, stashes and commits: what exists nowhere else.

use std::path::Path;

use crate::Git;

/// What git could not count is not known to be nothing.
const UNKNOWN: usize = 1;

impl Git {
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
        let target = match git_dir.join("reftable").exists() {
            true => self.text(["symbolic-ref", name]).ok()?,
            false => std::fs::read_to_string(git_dir.join(name)).ok()?,
        };
        Some(target.trim().trim_start_matches("ref: ").strip_prefix(folder)?.to_owned())
    }

    pub fn stashes(&self) -> usize {
        self.text(["stash", "list", "--format=%H"]).map_or(UNKNOWN, |list| list.lines().count())
    }

    /// How many commits only these branches hold, leaving out those that `kept` reaches. `HEAD` stands for a
    /// detached head. A branch that does not exist holds none.
    pub fn commits_only_on(&self, branches: &[String], kept: Option<&str>) -> usize {
        let tip = |name: &String| {
            if name == "HEAD" { name.clone() } else { format!("refs/heads/{name}") }
        };
        let mut arguments: Vec<String> =
            ["rev-list", "--count", "--ignore-missing"].map(Into::into).into();
        arguments.extend(branches.iter().map(tip).chain(["--not".into()]));
        arguments.extend(branches.iter().map(|name| format!("--exclude={name}")));
        arguments.extend(
            ["--branches", "--tags", "--remotes", "--end-of-options"]
                .into_iter()
                .chain(kept)
                .map(Into::into),
        );
        self.text(arguments).ok().and_then(|count| count.parse().ok()).unwrap_or(UNKNOWN)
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
