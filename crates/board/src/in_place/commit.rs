//! One commit for a task: its own changes and its file, whatever else is staged or unsaved.

use std::ffi::OsStr;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use done::Gate;
use git::Git;
use project::Project;
use serde::Serialize;

use super::patch::{Patch, diff};
use crate::files::TaskFiles;
use crate::proof;
use crate::repo::{Index, attended, differing, head, is_under_way, names, repository, supervised};
use crate::task::Task;

/// A commit, as it was read back from git.
#[derive(Clone, Debug, Serialize)]
pub struct Commit {
    pub id: String,
    /// From the top of the working tree.
    pub paths: Vec<String>,
}

pub struct Committer<'a> {
    pub project: &'a Project,
    pub files: &'a TaskFiles,
}

/// The commit as we gave it to git, before the user's hooks had their say.
struct Meant<'a> {
    parent: Option<String>,
    tree: String,
    /// The files that have other changes too.
    held_back: Vec<String>,
    index: &'a Index<'a>,
}

impl Committer<'_> {
    /// Commit `patch` with the task's file as it is now.
    pub(crate) fn commit(&self, task: &Task, patch: &Patch) -> Result<Commit> {
        let git = repository(self.project)?;
        ensure!(
            !is_under_way(&git),
            "a merge, rebase, cherry-pick or bisect is under way; finish it first"
        );
        let file = self.path_in(&git, task);
        let parent = head(&git);
        let index = Index::of_head(&git)?;
        index.apply(&patch.bytes)?;
        index.add(&[&patch.submodules, std::slice::from_ref(&file)].concat())?;
        let tree = index.tree()?;
        let held_back = index.unstaged()?;
        let mut commit = index.command();
        commit
            .args(["commit", "--quiet", "--cleanup=whitespace", "--file"])
            .arg(index.keep(task.commit_message().as_bytes())?);
        attended(commit)?;

        // Someone else's commit may be on top by now, and is not ours to take back.
        let since = parent.as_ref().map_or("HEAD".into(), |parent| format!("{parent}..HEAD"));
        let id = git.text(["log", "-1", "--format=%H", &since, "--", &file])?;
        ensure!(!id.is_empty(), "git made no commit that holds {file}");
        let base = base_of(&git, &id)?;
        let meant = Meant { parent, tree, held_back, index: &index };
        let fault = self.fault_in(&git, task, &id, &meant)?;
        if let Some(fault) = fault {
            // Everyone's work stays in the working tree.
            let is_root = git.text(["cat-file", "-t", &base])? == "tree";
            git.text(if is_root {
                ["update-ref", "-d", "HEAD", &id]
            } else {
                ["update-ref", "HEAD", &base, &id]
            })?;
            bail!("the commit came back {fault}, so it was taken back; see the git hooks");
        }
        settle_index(&git, id)
    }

    /// How the commit `id` differs from what was `meant`, if the git hooks went too far.
    fn fault_in(&self, git: &Git, task: &Task, id: &str, meant: &Meant) -> Result<Option<String>> {
        let expected = differing(git, &base_or_empty(git, meant.parent.clone())?, &meant.tree)?;
        let paths = differing(git, &base_of(git, id)?, id)?;
        if paths != expected {
            // A hook added files, or someone else committed meanwhile.
            let expected = text::listing(&expected, 10);
            return Ok(Some(format!("with {} in place of {expected}", text::listing(&paths, 10))));
        }
        let mut rewritten = differing(git, &meant.tree, id)?;
        rewritten.retain(|path| *path != self.path_in(git, task));
        if rewritten.is_empty() {
            return Ok(None);
        }
        let unstaged = meant.index.unstaged()?;
        let is_swallowed =
            |path: &&String| meant.held_back.contains(path) && !unstaged.contains(path);
        if let Some(path) = rewritten.iter().find(is_swallowed) {
            return Ok(Some(format!(
                "with all of {path}, which also has changes that are not the task's"
            )));
        }
        let verify = || proof::run_verifier(&Gate::open(self.project)?, task);
        if task.overridden.is_some() || verify().is_ok_and(|run| run.passed()) {
            return Ok(None);
        }
        Ok(Some(format!(
            "with changes to {} that fail the verifier",
            text::listing(&rewritten, 10)
        )))
    }

    /// The commit that holds the task's file as it is now, if there is one. It finishes what a
    /// crash cut short.
    pub(crate) fn committed(&self, task: &Task) -> Result<Option<Commit>> {
        let git = repository(self.project)?;
        let file = self.path_in(&git, task);
        if git.text(["rev-parse", &format!("HEAD:{file}")]).ok()
            != Some(git.text(["hash-object", "--", &file])?)
        {
            return Ok(None);
        }
        let id = git.text(["log", "-1", "--format=%H", "--", &file])?;
        let unsettled =
            !git.bytes(["diff-index", "--cached", "--name-only", "HEAD", "--", &file])?.is_empty();
        if unsettled {
            return settle_index(&git, id).map(Some);
        }
        Ok(Some(Commit { paths: differing(&git, &base_of(&git, &id)?, &id)?, id }))
    }

    fn path_in(&self, git: &Git, task: &Task) -> String {
        let path = self.files.path(&task.id);
        path.strip_prefix(&git.root).unwrap_or(&path).to_string_lossy().into_owned()
    }
}

/// Bring the user's index up to a commit that was made beside it. What they staged stays staged, in
/// these files too.
fn settle_index(git: &Git, id: String) -> Result<Commit> {
    let base = base_of(git, &id)?;
    let staged_against =
        |commit: &str| git.bytes(["diff-index", "--cached", "--name-only", "-z", commit]);
    let staged = names(&staged_against(&base)?);
    let behind = names(&staged_against(&id)?);
    let paths = differing(git, &base, &id)?;
    let mut plain = Vec::new();
    for path in paths.iter().filter(|path| behind.binary_search(path).is_ok()) {
        if staged.binary_search(path).is_ok() {
            let trial = Index::copy(git)?;
            let patch = diff(git, &base, &id, &[path])?;
            if trial.apply(&patch).is_ok() {
                let apply = ["apply", "--cached", "--3way", "--whitespace=nowarn"].map(OsStr::new);
                change_index(git, &[&apply[..], &[trial.keep(&patch)?.as_os_str()]].concat(), "")?;
                continue;
            }
        }
        plain.push(path.clone());
    }
    unstage(git, &plain).map(|()| Commit { id, paths })
}

/// Give these files, in the user's index, what the last commit has.
pub(crate) fn unstage(git: &Git, paths: &[String]) -> Result<()> {
    let reset = [
        "--literal-pathspecs",
        "reset",
        "--quiet",
        "--pathspec-from-file=-",
        "--pathspec-file-nul",
    ];
    if paths.is_empty() {
        Ok(())
    } else {
        change_index(git, &reset.map(OsStr::new), &paths.join("\0"))
    }
}

/// An editor's `git status` holds the index's lock for a moment now and then.
fn change_index(git: &Git, arguments: &[&OsStr], input: &str) -> Result<()> {
    let attempt = || {
        let mut command = git.users_command();
        command.args(arguments);
        supervised(command, input)
    };
    (0..10).fold(attempt(), |result, _| {
        result.or_else(|_| {
            std::thread::sleep(Duration::from_millis(100));
            attempt()
        })
    })
}

fn base_of(git: &Git, commit: &str) -> Result<String> {
    base_or_empty(git, git.text(["rev-parse", "--verify", "--quiet", &format!("{commit}^")]).ok())
}

fn base_or_empty(git: &Git, parent: Option<String>) -> Result<String> {
    parent.map_or_else(|| git.text(["hash-object", "-t", "tree", "/dev/null"]), Ok)
}
