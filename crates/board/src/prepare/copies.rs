//! The ignored files that `[work] copy` lists. They are copied, so that nothing that is done to them
//! in a worktree reaches the person's.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use config::Globs;
use effects::generated::{is_in_cache, is_package_folder};
use effects::names::{any_part, file_name};
use git::Git;

use super::places::{self, Places, entries};
use super::products;

/// Links to folders may form a loop.
const DEEPEST: usize = 64;

/// The files of the checkout that `patterns` choose, from its top.
pub fn listed(places: &Places, patterns: &Globs) -> Result<Vec<PathBuf>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let reaches_up = patterns.written().iter().any(|pattern| pattern.starts_with("../"));
    let is_chosen = |path: &Path| {
        let name = places.in_project(path);
        // `.env` means the project's and those above it, but not its neighbours'.
        let is_neighbours = name.starts_with("../") && name.trim_start_matches("../").contains('/');
        patterns.matches(&name) && (reaches_up || !is_neighbours)
    };
    // Not only the ignored ones, since a task that has landed may have rewritten `.gitignore`.
    let untracked = products::untracked(&Git::at(places.checkout()))?;
    let mut pending: Vec<_> = untracked.iter().map(PathBuf::from).collect();
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        let real = places.checkout().join(&path);
        if any_part(&path, |name| name == state::STATE_FOLDER) || path.iter().count() > DEEPEST {
            continue;
        }
        if !real.is_dir() || stays_a_link(places, &path) {
            if is_chosen(&path) && (real.is_file() || real.is_dir()) {
                files.push(path);
            }
        } else if is_chosen(&path) || is_worth_searching(&real) {
            let names = entries(&real);
            pending.extend(names.iter().filter_map(|entry| Some(path.join(entry.file_name()?))));
        }
    }
    Ok(files)
}

/// Copies the file at `path` from the top of the checkout, unless the worktree has it as it is.
pub fn copy(places: &Places, path: &Path) -> Result<()> {
    let from = places.checkout().join(path);
    let to = places.room_for(path)?;
    if stays_a_link(places, path) {
        places::remove(&to)?;
        let target = places.redirect.link_target(path, &fs_err::read_link(&from)?);
        return Ok(fs_err::os::unix::fs::symlink(target, to)?);
    }
    let original = fs_err::metadata(&from)?;
    let modified = original.modified()?;
    let is_same = to.symlink_metadata().is_ok_and(|copy| {
        copy.len() == original.len() && copy.modified().is_ok_and(|time| time == modified)
    });
    if !is_same {
        places::remove(&to)?;
        fs_err::copy(&from, &to)?;
        File::open(&to)?.set_modified(modified)?;
    }
    Ok(())
}

/// A link from one place in the tree to another, as among packages, leads to the worktree's own.
fn stays_a_link(places: &Places, path: &Path) -> bool {
    let real = places.checkout().join(path);
    real.is_symlink()
        && (real.is_dir() || any_part(path, is_package_folder))
        && real.canonicalize().is_ok_and(|target| target.starts_with(places.checkout()))
}

/// A pattern such as `.env` is not meant for what lies among packages, or in another checkout.
fn is_worth_searching(folder: &Path) -> bool {
    let is_foreign = [".git", "pyvenv.cfg"].iter().any(|marker| folder.join(marker).exists());
    !is_foreign && !folder.is_symlink() && !is_in_cache(file_name(folder))
}
