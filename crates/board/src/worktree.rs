//! A scratch worktree of the repository, in which one task cannot disturb another.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use config::CONFIG_FILE;
use formats::task_file::LESSONS;
use git::Git;
use project::Project;
use state::State;
use state::time::DAY;
use timeline::{Actor, Call, Purpose, Tree};

use crate::commit::{repository, supervised};
use crate::prepare::{self, Preparation};
use crate::watch::watched;

pub struct Worktree<'a> {
    /// The person's own checkout.
    main: &'a Project,
    pub top: PathBuf,
    /// The project's folder in there, under the settings of the board's own.
    pub project: Project,
}

impl<'a> Worktree<'a> {
    /// Where the worktree of this name is, or would be: outside the repository, whose test runners
    /// would find it.
    pub fn named(main: &'a Project, name: &str) -> Result<Self> {
        let root = &main.root;
        let all = state::user_folder()?.with_file_name("tenterhooks-worktrees");
        DirBuilder::new().recursive(true).mode(0o700).create(&all)?;
        let digest = text::digest(root.as_os_str().as_encoded_bytes());
        let top = all.canonicalize()?.join(format!("{}-{}", &digest[..6], text::file_name(name)));
        Ok(Self { main, project: prepare::project_in(main, &top)?, top })
    }

    /// Check out the last commit afresh, on no branch.
    pub fn create(&self) -> Result<()> {
        self.remove()?;
        // Those of runs that nobody carried on with. Git forgets them by itself.
        self.top
            .parent()
            .inspect(|all| State::new(all, "", &self.project.notices).prune(90 * DAY, usize::MAX));
        let mut add = repository(self.main)?.users_command();
        add.args(["worktree", "add", "--quiet", "--force", "--force", "--detach"])
            .arg(&self.top)
            .arg("HEAD");
        supervised(add, "").context("cannot make a worktree, which needs a first commit")?;
        Ok(fs_err::create_dir_all(&self.project.root)?)
    }

    /// What `work` puts here is a copy or a product, so it is no loss of the person's if it goes.
    pub fn furnish(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let call = Call::own("preparing the worktree", Purpose::Check, Actor::caller());
        Tree::open(&self.project.root, &self.project.notices)?.watch(&call, work)?.0
    }

    /// Copy the user's unsaved files in, so that a worker sees what it would see in place.
    pub fn copy_unsaved(&self, tree: &Tree) -> Result<()> {
        let now = tree.snapshot()?;
        let unsaved = tree.changes(&now.committed(), &now)?;
        let small = unsaved.iter().filter(|change| {
            !change.is_in_submodule() && change.after.iter().all(|file| file.was_read())
        });
        for path in small.map(|change| change.path.as_str()).chain([CONFIG_FILE, LESSONS]) {
            let to = self.project.root.join(path);
            // Through a committed symlink, the copy would be the user's own file.
            if project::ensure_inside(&self.top, to.parent().unwrap_or(&to)).is_ok() {
                copy(&tree.project.join(path), &to)?;
            }
        }
        Ok(())
    }

    pub fn set_up(&self) -> Result<()> {
        Preparation { main: self.main, project: &self.project }.set_up()
    }

    /// A command that runs here can still reach the person's files, as through a link that the
    /// set-up made.
    pub fn watching_main<T>(&self, what: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        watched(self.main, &format!("{what} in a worktree"), work)
    }

    pub fn remove(&self) -> Result<()> {
        if self.top.exists() {
            if self.top.join(".git").exists() {
                Tree::open(&self.top, &self.project.notices)?.forget()?;
            }
            fs_err::remove_dir_all(&self.top)?;
            // Git forgets this one alone; `prune` would also forget the user's on a disk that is
            // not mounted.
            let mut forget = Git::at(&self.main.root).users_command();
            let _ =
                forget.args(["worktree", "remove", "--force", "--force"]).arg(&self.top).output();
        }
        Ok(())
    }
}

/// A file, a symlink, or the absence of either.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let _ = std::fs::remove_file(to);
    let Some(found) = from.symlink_metadata().ok().filter(|found| !found.is_dir()) else {
        return Ok(());
    };
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    if found.is_symlink() {
        fs_err::os::unix::fs::symlink(fs_err::read_link(from)?, to)?;
    } else {
        fs_err::copy(from, to)?;
    }
    Ok(())
}
