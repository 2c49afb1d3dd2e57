//! A mirror of each `.git` folder. We keep no copy of what git has, so git's own files must outlive
//! an `rm -rf`. Git never rewrites an object, so for those hard links serve, and cost no
//! space while the repository is there.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use state::State;

use crate::location::Location;

/// On another file system than the state directory, files are copied, and only this much at a time.
const MAX_COPIED: u64 = 256 << 20;

pub(crate) fn all(place: &Location) -> State {
    place.home.folder("mirrors")
}

/// The mirror's `.git`, if it is complete.
pub(crate) fn find(place: &Location, identity: &str) -> Option<PathBuf> {
    let mirror = all(place).folder(&text::file_name(identity));
    mirror.path("complete").exists().then(|| mirror.path("git"))
}

pub(crate) fn update(place: &Location, identity: &str, git_dir: &Path) -> Result<()> {
    let mirror = all(place).folder(&text::file_name(identity));
    let mut linker = Linker { may_copy: MAX_COPIED };
    match linker.folder(git_dir, &mirror.prepare("git")?) {
        Ok(()) if mirror.path("complete").exists() => Ok(()),
        Ok(()) => mirror.write("complete", ""),
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => mirror.remove(""),
        // Git has removed a file meanwhile. It is at work, so the next look comes here again.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => {
            mirror.remove("complete")?;
            Err(error).with_context(|| format!("cannot mirror {}", git_dir.display()))
        }
    }
}

/// Makes `git_dir`, which is not there, from a mirror.
pub(crate) fn restore(mirror: &Path, git_dir: &Path) -> Result<()> {
    let parent = git_dir.parent().context("a repository has a working tree")?;
    fs_err::create_dir_all(parent)?;
    let partial = tempfile::tempdir_in(parent)?;
    Linker { may_copy: u64::MAX }.folder(mirror, &partial.path().join(".git"))?;
    Ok(fs_err::rename(partial.path().join(".git"), git_dir)?)
}

struct Linker {
    may_copy: u64,
}

impl Linker {
    /// Adds before it removes, so that the mirror is whole at every moment.
    fn folder(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let source = fs::symlink_metadata(from)?;
        // Loose objects are only ever added and removed, which shows in their folder's time.
        let holds_objects = from.parent().is_some_and(|above| above.ends_with("objects"))
            && from.file_name().is_some_and(|name| name.len() == 2);
        match fs::symlink_metadata(to) {
            Ok(ours) if holds_objects && ours.modified()? == source.modified()? => return Ok(()),
            Ok(_) => {}
            Err(_) => fs::create_dir(to)?,
        }
        let mut surplus = entries(to)?;
        // By name, `objects` comes before the refs that point into it.
        for (name, found) in entries(from)? {
            if Path::new(&name).extension().is_some_and(|ending| ending == "lock") {
                continue;
            }
            let ours = surplus.remove(&name);
            if ours.as_ref().is_some_and(|ours| ours.is_dir() != found.is_dir()) {
                remove(&to.join(&name))?;
            }
            if found.is_dir() {
                self.folder(&from.join(&name), &to.join(&name))?;
            } else if (found.is_file() || found.is_symlink()) && !is_same(ours.as_ref(), &found) {
                self.file(&from.join(&name), &to.join(&name), &found, ours.is_some())?;
            }
        }
        surplus.keys().try_for_each(|name| remove(&to.join(name)))?;
        let is_settled = source.modified()?.elapsed().is_ok_and(|age| age.as_secs() >= 2);
        if holds_objects && is_settled {
            fs::File::open(to)?.set_modified(source.modified()?)?;
        }
        Ok(())
    }

    fn file(&mut self, from: &Path, to: &Path, found: &Metadata, replaces: bool) -> io::Result<()> {
        if !replaces && link(from, to) {
            return Ok(());
        }
        let partial = to.with_file_name("mirroring.lock");
        let _ = fs::remove_file(&partial);
        if !link(from, &partial) {
            self.may_copy =
                self.may_copy.checked_sub(found.len()).ok_or(io::ErrorKind::FileTooLarge)?;
            fs::copy(from, &partial)?;
            fs::File::open(&partial)?.set_modified(found.modified()?)?;
        }
        fs::rename(partial, to)
    }
}

fn is_same(ours: Option<&Metadata>, theirs: &Metadata) -> bool {
    let likeness = |found: &Metadata| (found.len(), found.mtime(), found.mtime_nsec());
    ours.is_some_and(|ours| {
        let is_link = ours.dev() == theirs.dev() && ours.nlink() > 1;
        if is_link { ours.ino() == theirs.ino() } else { likeness(ours) == likeness(theirs) }
    })
}

/// Only objects are linked. Git appends to its logs in place, and the client will not make a
/// worktree of a repository whose other files have a second name.
fn link(from: &Path, to: &Path) -> bool {
    let is_object = from.ancestors().take(4).any(|above| above.ends_with("objects"))
        && !from
            .ancestors()
            .take(3)
            .any(|above| above.ends_with("info") || above.ends_with(".git"));
    is_object && fs::hard_link(from, to).is_ok()
}

fn entries(folder: &Path) -> io::Result<BTreeMap<std::ffi::OsString, Metadata>> {
    let entries = fs::read_dir(folder)?.flatten();
    Ok(entries.filter_map(|entry| Some((entry.file_name(), entry.metadata().ok()?))).collect())
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}
