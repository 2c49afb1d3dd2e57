//! `git merge` of a waiting task's branch, for a person whose task files are not committed. Git
//! merges over no unsaved file, so those are set aside for as long as it takes.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use git::Git;

use super::branch::Branch;
use super::landing::Landing;
use super::task_file::{self, Staged};
use crate::board::Board;
use crate::repo::{self, run_without_hooks};
use crate::task::Task;
use crate::unmerged::Finished;

/// A task's file that lies beside its place, where a kill cannot lose it.
struct SetAside {
    place: PathBuf,
    copy: PathBuf,
    staged: Staged,
    /// Since the claim, so the branch may lack some of what it says.
    is_edited: bool,
}

/// Merges into what is checked out. Returns the copies of the task files that the person had edited.
pub fn merge(board: &Board, task: &Task) -> Result<Vec<PathBuf>> {
    let listing = board.list()?;
    let waiting = listing.waiting_here().find(|(waiting, _)| waiting.id == task.id);
    let (_, unmerged) = waiting.with_context(|| format!("{} waits on no branch here", task.id))?;
    let finished = &unmerged.task;
    let git = board.git();
    ensure!(!repo::is_under_way(&git), "a merge, rebase, cherry-pick or bisect is under way");
    let branch = Branch::of(&git, &task.id).name;
    let in_the_way = Landing::on(board, &finished.target).with_unsaved_files(finished)?;

    let mut aside = Vec::new();
    let mut set_aside_and_merge = || {
        for task in &in_the_way {
            let file = SetAside::take(board, task)?;
            let unstaged = file.unstage(&git);
            aside.push(file);
            unstaged?;
        }
        let mut merge = git.users_command();
        merge.args(["merge", "--quiet", "--no-edit", "--no-squash", "--commit", &branch]);
        repo::attended(merge)
    };
    match set_aside_and_merge() {
        Ok(()) => {}
        Err(error) if repo::is_under_way(&git) => {
            let copies: Vec<_> = aside.iter().map(|file| file.copy.display().to_string()).collect();
            let mut advice = format!("Finish the merge of {branch}, which `git status` shows.");
            if !copies.is_empty() {
                advice += &format!(" If you abort it, put back {}.", text::listing(&copies, 5));
            }
            bail!("{error:#}\n{advice}");
        }
        Err(error) => {
            aside.iter().try_for_each(|file| file.put_back(&git))?;
            return Err(error);
        }
    }
    for file in aside.iter().filter(|file| !file.is_edited) {
        fs_err::remove_file(&file.copy)?;
    }
    Ok(aside.into_iter().filter(|file| file.is_edited).map(|file| file.copy).collect())
}

impl SetAside {
    fn take(board: &Board, task: &Finished) -> Result<Self> {
        let place = board.files.path(&task.id);
        let copy = place.with_extension("md.orig");
        ensure!(!copy.exists(), "{} is in the way", copy.display());
        let staged = Staged::now(board, &task.id)?;
        let is_edited = task_file::read(board, &task.id).as_ref() != Some(&task.claimed);
        fs_err::rename(&place, &copy)?;
        Ok(Self { place, copy, staged, is_edited })
    }

    fn unstage(&self, git: &Git) -> Result<()> {
        let path = &self.staged.path;
        run_without_hooks(git, &["--literal-pathspecs", "reset", "--quiet", "HEAD", "--", path])
    }

    fn put_back(&self, git: &Git) -> Result<()> {
        fs_err::rename(&self.copy, &self.place)?;
        self.staged.restore(git);
        Ok(())
    }
}
