//! Where things lie in a worktree, and what they stand for in the person's checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use project::Project;
use toolchain::redirect::Redirect;

/// In the project's state folder.
pub const OWN_FOLDER: &str = "prepared";

pub struct Places {
    /// From the top of the checkout to the top of the worktree.
    pub redirect: Redirect,
    /// The project's folder in the worktree.
    pub root: PathBuf,
    /// For what the person keeps outside the checkout, and a worktree must not share.
    pub own: PathBuf,
}

impl Places {
    pub fn new(main: &Project, top: &Path) -> Result<Self> {
        let real = git::root_around(&main.root).unwrap_or(&main.root).to_owned();
        let redirect = Redirect { real, root: top.to_owned() };
        let root = redirect.in_copy(&main.root).context("the project is not in its repository")?;
        let own = root.join(state::STATE_FOLDER).join(OWN_FOLDER);
        Ok(Self { redirect, root, own })
    }

    /// The top of the person's checkout.
    pub fn checkout(&self) -> &Path {
        &self.redirect.real
    }

    /// The top of the worktree.
    pub fn top(&self) -> &Path {
        &self.redirect.root
    }

    /// The worktree's like of a virtual environment of the person's.
    pub fn twin_of(&self, venv: &Path) -> PathBuf {
        self.redirect.in_copy(venv).unwrap_or_else(|| self.own.join("venv"))
    }

    pub fn python_hook(&self) -> PathBuf {
        self.own.join("python")
    }

    /// The place in the worktree for a file at `path` from its top, with its folder made.
    pub fn room_for(&self, path: &Path) -> Result<PathBuf> {
        let file = self.top().join(path);
        let folder = file.parent().context("a file has no folder")?;
        // Through a committed symlink, the file would be the person's own.
        project::ensure_inside(self.top(), folder)?;
        fs_err::create_dir_all(folder)?;
        Ok(file)
    }

    /// A path from the top of either tree, as the project's settings spell it.
    pub fn in_project(&self, path: &Path) -> String {
        let path = self.top().join(path);
        let mut above = self.root.ancestors().enumerate();
        let way = above.find_map(|(steps, above)| Some((steps, path.strip_prefix(above).ok()?)));
        way.map_or_else(String::new, |(steps, down)| "../".repeat(steps) + &down.to_string_lossy())
    }
}

/// Removes a file, a link or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs_err::remove_dir_all(path)?,
        Ok(_) => fs_err::remove_file(path)?,
        Err(_) => {}
    }
    Ok(())
}

/// What a folder holds, or nothing if it cannot be read.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
