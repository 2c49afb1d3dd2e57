//! Questions to git, which change nothing.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git::Git;
use project::Project;
use state::{Notices, State};
use timeline::Tree;

const UNDER_WAY: [&str; 6] =
    ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply"];

/// The one that holds the project.
pub fn working_tree(project: &Project) -> Result<Git> {
    Git::around(&project.root).context("a commit needs a git repository; run `git init`")
}

/// The same, once it is sure that a commit can be made in it.
pub fn repository(project: &Project) -> Result<Git> {
    let git = working_tree(project)?;
    git.text(["var", "GIT_COMMITTER_IDENT"])?;
    Ok(git)
}

/// Our files in one of git's own folders, where no clean-up of the working tree reaches.
pub fn state_in(git_folder: &Path, notices: &Notices) -> State {
    State::new(git_folder, "tenterhooks", notices)
}

/// Whether a merge, rebase, cherry-pick or bisect is under way in this working tree.
pub fn is_under_way(git: &Git) -> bool {
    UNDER_WAY.iter().any(|sign| git.git_dir().join(sign).exists())
}

pub fn head(git: &Git) -> Option<String> {
    git.text(["rev-parse", "--verify", "--quiet", "HEAD"]).ok()
}

/// The names in git's `-z` output.
pub fn names(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).split_terminator('\0').map(Into::into).collect()
}

pub fn tip_of(git: &Git, branch: &str) -> Option<String> {
    git.text(["rev-parse", "--verify", "--quiet", &format!("refs/heads/{branch}")]).ok()
}

pub fn parent_of(git: &Git, commit: &str) -> Result<String> {
    git.text(["rev-parse", "--verify", &format!("{commit}^")])
}

pub fn has_file(git: &Git, commit: &str, path: &str) -> bool {
    git.text(["cat-file", "-e", &format!("{commit}:{path}")]).is_ok()
}

pub fn is_ancestor(git: &Git, earlier: &str, later: &str) -> bool {
    git.text(["merge-base", "--is-ancestor", earlier, later]).is_ok()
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
        signs.iter().any(says) || has_table && there.branch().as_deref() == Some(branch)
    })
}

/// The paths that differ between two commits or trees, from the top of the working tree.
pub fn differing(git: &Git, before: &str, after: &str) -> Result<Vec<String>> {
    Ok(names(&git.bytes([
        "diff-tree",
        "-r",
        "--name-only",
        "--no-renames",
        "-z",
        before,
        after,
    ])?))
}

/// The submodules that are at another commit than the recorded one. `is_wanted` gets a path in the
/// project.
pub fn moved_submodules(tree: &Tree, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let entries = Git::at(&tree.root).status(["--untracked-files=no"])?.entries;
    let moved = entries.iter().filter(|entry| entry.is_submodule);
    let moved = moved.map(|entry| entry.path.to_string_lossy().into_owned());
    Ok(moved.filter(|path| is_wanted(&tree.path_in_project(path))).collect())
}
