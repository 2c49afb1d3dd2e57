//! Bringing a finished task to the branch that the work started from, or saying why it must wait.

use std::os::unix::process::CommandExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use git::{Git, Standing};
use timeline::{Actor, Call, Purpose, Tree};

use super::branch::Branch;
use super::task_file::{self, Staged};
use crate::board::Board;
use crate::files::{Edit, write_tracked};
use crate::repo::{self, differing, head, is_under_way, run_without_hooks, without_hooks};
use crate::task::Status;
use crate::unmerged::{Delivery, Finished, Target};

pub struct Landing<'a> {
    board: &'a Board,
    git: Git,
    target: &'a Target,
}

/// What is checked out now.
pub fn target(git: &Git) -> Result<Target> {
    let commit = head(git).context("`tenter work` needs a first commit to build on")?;
    Ok(Target { branch: git.branch(), commit })
}

impl<'a> Landing<'a> {
    pub fn on(board: &'a Board, target: &'a Target) -> Self {
        Self { board, git: board.git(), target }
    }

    /// The commit that a task builds on: the last that waits before it, or else the target's.
    pub fn base_for(&self, id: &str) -> Result<String> {
        Ok(self.waiting_before(id)?.pop().map_or_else(|| self.tip(), |last| last.commit))
    }

    /// Whether the target has the commit already.
    pub fn has(&self, commit: &str) -> bool {
        repo::is_ancestor(&self.git, commit, &self.tip())
    }

    /// `task` must be built on `base_for`. Safe to repeat.
    pub fn land(&self, task: &Finished) -> Result<Delivery> {
        if !self.has(&task.commit) {
            let obstacle = match self.waiting_before(&task.id)?.last() {
                Some(earlier) => Some(format!("it builds on {}, which waits too", earlier.id)),
                None => self.advance(task).err().map(|error| format!("{error:#}")),
            };
            if let Some(reason) = obstacle {
                return self.wait(task, &reason);
            }
        }
        self.close_ignored_file(task)?;
        Ok(Delivery::Landed)
    }

    /// A task's file that git ignores is in no commit, so no merge has closed it.
    pub fn close_ignored_file(&self, task: &Finished) -> Result<()> {
        if self.commit_holds_file(task)? {
            return Ok(());
        }
        let Some(text) = task_file::read(self.board, &task.id) else { return Ok(()) };
        if text == task.claimed {
            return self.write_file(task, &task.closed);
        }
        if task_file::parse(self.board, &task.id, &text)?.status != Status::Open {
            return Ok(());
        }
        let closed = task_file::parse(self.board, &task.id, &task.closed)?;
        let mut edits = vec![
            Edit::Set("verify", formats::task_file::quoted(&closed.verify)),
            Edit::record("red", &closed.red)?,
            Edit::record("proof", &closed.proof)?,
            Edit::status(Status::Done),
        ];
        edits.extend(task.notes.iter().cloned().map(|(by, note)| Edit::Note(by, note)));
        self.board.files.edit(&task.id, edits).map(drop)
    }

    pub fn wait(&self, task: &Finished, reason: &str) -> Result<Delivery> {
        let branch = Branch::of(&self.git, &task.id).name;
        let mut steps = Vec::new();
        if let (Some(target), false) = (&self.target.branch, self.is_checked_out()) {
            steps.push(format!("git switch {}", text::quote(target)));
        }
        steps.push(if self.with_unsaved_files(task)?.is_empty() {
            format!("git merge {}", text::quote(&branch))
        } else {
            format!("tenter task merge {}", text::quote(&task.id))
        });
        if !self.commit_holds_file(task)? {
            steps.push(format!("tenter work -- {}", text::quote(&task.id)));
        }
        let reason = text::one_line(reason, 300).trim_end_matches('.').into();
        Ok(Delivery::Waiting { branch, reason, merge_command: steps.join(" && ") })
    }

    /// Of `task` and those that it builds on, the ones whose files git would not merge over.
    pub fn with_unsaved_files(&self, task: &Finished) -> Result<Vec<Finished>> {
        let unsaved = self.unsaved()?;
        let mut found = Vec::new();
        for task in self.waiting_before(&task.id)?.into_iter().chain([task.clone()]) {
            let path = task_file::path(self.board, &task.id)?;
            if unsaved.contains(&path) && self.board.files.path(&task.id).exists() {
                found.push(task);
            }
        }
        Ok(found)
    }

    fn tip(&self) -> String {
        let now = self.target.branch.as_ref().and_then(|name| repo::tip_of(&self.git, name));
        now.unwrap_or_else(|| self.target.commit.clone())
    }

    fn waiting_before(&self, id: &str) -> Result<Vec<Finished>> {
        let all = self.board.unmerged().all()?.into_iter();
        let earlier = all.take_while(|other| other.task.id != id);
        let waiting = earlier.filter(|other| other.waits_here()).map(|other| other.task);
        // One that was merged by a squash or a cherry-pick is known by its file.
        let is_closed =
            |id: &str| self.board.files.get(id).is_ok_and(|filed| filed.status != Status::Open);
        Ok(waiting
            .filter(|other| other.target.is_same(self.target))
            .filter(|other| !self.has(&other.commit) && !is_closed(&other.id))
            .collect())
    }

    fn is_checked_out(&self) -> bool {
        self.target.branch.is_some() && self.git.branch() == self.target.branch
    }

    fn commit_holds_file(&self, task: &Finished) -> Result<bool> {
        Ok(repo::has_file(&self.git, &task.commit, &task_file::path(self.board, &task.id)?))
    }

    /// Moves the target to the task's commit. The error says what stands in the way.
    fn advance(&self, task: &Finished) -> Result<()> {
        let name = self.target.branch.as_ref().context("the work started on no branch")?;
        let tip = repo::tip_of(&self.git, name).with_context(|| format!("{name} is gone"))?;
        ensure!(repo::parent_of(&self.git, &task.commit)? == tip, "{name} has moved");
        let file = task_file::path(self.board, &task.id)?;
        let unsaved = self.unsaved()?;
        if !self.is_checked_out() {
            if let Some(top) = repo::checkout_of(&self.git, name) {
                ensure!(top != self.git.root, "you are rebasing or bisecting {name}");
                anyhow::bail!("{name} is checked out in {}", top.display());
            }
            // The unsaved file would keep git from switching back.
            ensure!(!unsaved.contains(&file), "you have left {name}");
            let reference = format!("refs/heads/{name}");
            return run_without_hooks(&self.git, &["update-ref", &reference, &task.commit, &tip]);
        }
        ensure!(!is_under_way(&self.git), "a merge, rebase, cherry-pick or bisect is under way");
        let text = task_file::read(self.board, &task.id);
        let is_unedited =
            [&task.claimed, &task.closed].iter().any(|own| text.as_ref() == Some(own));
        let mut changed = differing(&self.git, &tip, &task.commit)?;
        let is_committed = changed.contains(&file);
        let replaces_file = is_committed && unsaved.contains(&file);
        ensure!(
            is_unedited || is_committed && !replaces_file,
            "you have edited its file since it was claimed"
        );
        changed.retain(|path| *path != file);
        let mut in_the_way: Vec<_> = unsaved.into_iter().collect();
        in_the_way.retain(|path| changed.iter().any(|other| overlap(path, other)));
        ensure!(
            in_the_way.is_empty(),
            "you have unsaved work in {}",
            text::listing(&in_the_way, 5)
        );
        // On the timeline as our own, so that no session takes it for its agent's work.
        let project = &self.board.project;
        let label = format!("landing the task {}", task.id);
        let call = Call::own(&label, Purpose::Step, Actor::caller());
        let merge = || {
            if replaces_file { self.replace_and_merge(task, &file) } else { self.merge(task) }
        };
        Tree::open(&project.root, &project.notices)?.watch(&call, merge)?.0
    }

    /// Git lets a file be that is staged just as the commit has it.
    fn replace_and_merge(&self, task: &Finished, file: &str) -> Result<()> {
        let staged = Staged::now(self.board, &task.id)?;
        self.write_file(task, &task.closed)?;
        let merged = run_without_hooks(&self.git, &["update-index", "--add", "--", file])
            .and_then(|()| self.merge(task));
        if merged.is_err() && !self.has(&task.commit) {
            self.write_file(task, &task.claimed)?;
            staged.restore(&self.git);
        }
        merged
    }

    /// Git itself refuses to touch what `advance` cannot see, such as an ignored file.
    fn merge(&self, task: &Finished) -> Result<()> {
        let mut merge = without_hooks(&self.git);
        merge.args(["merge", "--quiet", "--ff-only", "--no-squash", "--no-verify-signatures"]);
        merge.args(["--no-autostash", "--no-overwrite-ignore", &task.commit]);
        // In a group of its own it outlives us, and never leaves the person's files half merged.
        let ran = merge.process_group(0).output().context("cannot run git")?;
        ensure!(ran.status.success(), "git says: {}", String::from_utf8_lossy(&ran.stderr));
        Ok(())
    }

    fn write_file(&self, task: &Finished, text: &str) -> Result<()> {
        let path = self.board.files.path(&task.id);
        write_tracked(&self.board.project.root, &path, &text.replace("\r\n", "\n"))
    }

    /// The paths that are changed, staged or untracked.
    fn unsaved(&self) -> Result<Vec<String>> {
        let entries = self.git.status(["--untracked-files=all"])?.entries.into_iter();
        let entries = entries.filter(|entry| entry.standing != Standing::Ignored);
        Ok(entries.map(|entry| entry.path.to_string_lossy().into_owned()).collect())
    }
}

/// Whether two paths are the same, or one lies in the other.
fn overlap(one: &str, other: &str) -> bool {
    Path::new(one).starts_with(other) || Path::new(other).starts_with(one)
}
