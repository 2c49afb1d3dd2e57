//! A mirror of each `.git` folder. We keep no copy of what git has, so git's own files must outlive
//! an `rm -rf`. Git never rewrites an object, so hard links serve for those, and cost no space
//! while the repository is there.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use state::State;

use crate::location::{self, Location};

/// On another file system than the state directory, files are copied, up to this much at a time.
const MAX_COPIED: u64 = 256 << 20;

/// Beside a `.git`, while it is being put back or removed. No look enters it.
pub(crate) const PARTIAL: &str = ".tenter-undo.git";
const OF_WORKTREE: &str = "worktree";
/// In place of an identity: a linked worktree's mirror of the commits that it shares with others.
pub(crate) const SHARED: &str = "shared";
/// What that mirror leaves to the main checkout's.
const NOT_SHARED: &str = "index worktrees modules lfs annex logs hooks";
const PARTIAL_FILE: &str = "mirroring.lock";

/// Tells a repository from any other that has been in its place. It is that of the `objects`
/// folder, so a `.git` that was emptied is gone too. `None` if it is no repository.
pub(crate) fn identity(git_dir: &Path) -> Option<String> {
    let objects = git_dir.join("objects");
    let found = objects.metadata().ok()?;
    if !found.is_dir() || !git_dir.join("HEAD").exists() {
        return None;
    }
    Some(location::identity(&objects).unwrap_or_else(|| format!("{:x}", found.ino())))
}

pub(crate) fn all(place: &Location) -> State {
    place.home.folder("mirrors")
}

/// The mirror's `.git`, if it is complete.
pub(crate) fn find(place: &Location, identity: &str) -> Option<PathBuf> {
    let mirror = all(place).folder(&text::file_name(identity));
    mirror.path("complete").exists().then(|| mirror.path("git"))
}

/// Holds folders of objects that the repository no longer has.
pub(crate) fn pruned(place: &Location, identity: &str) -> State {
    all(place).folder(&text::file_name(identity)).folder("pruned")
}

pub(crate) fn pruned_objects(place: &Location, identity: &str) -> Vec<PathBuf> {
    let pruned = pruned(place, identity);
    pruned.list().iter().map(|name| pruned.path(name)).collect()
}

/// For a tree that is a linked worktree: the mirror of its folder in the repository's `.git`.
pub(crate) fn of_worktree(place: &Location) -> PathBuf {
    place.home.path(OF_WORKTREE)
}

pub(crate) fn update_of_worktree(place: &Location, git_dir: &Path) -> Result<()> {
    match Linker::new(MAX_COPIED).folder(git_dir, &place.home.prepare(OF_WORKTREE)?) {
        // Git is still at work, so the next look comes here again.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        linked => linked.with_context(|| format!("cannot mirror {}", git_dir.display())),
    }
}

/// Whether an update that failed so is worth trying again.
pub(crate) fn lacked_room(error: &anyhow::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let kind = error.downcast_ref().map(io::Error::kind);
    matches!(kind, Some(StorageFull | QuotaExceeded | FileTooLarge))
}

/// Returns whether objects have left the mirror. They are then among the [`pruned`].
pub(crate) fn update(place: &Location, identity: &str, git_dir: &Path) -> Result<bool> {
    let mirror = all(place).folder(&text::file_name(identity));
    if mirror.path("too-large").exists() {
        return Ok(false);
    }
    let to = mirror.prepare("git")?;
    let aside = Aside { from: to.join("objects"), to: pruned(place, identity).path("all") };
    let mut linker = Linker { aside: Some(aside), ..Linker::new(MAX_COPIED) };
    if identity == SHARED {
        linker.left_out = NOT_SHARED.split(' ').map(|name| git_dir.join(name)).collect();
    }
    let mut linked = linker.folder(git_dir, &to);
    if linked.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        // Git has removed a file meanwhile, as its `gc` does in the background.
        linked = linker.folder(git_dir, &to);
    }
    let updated = match linked {
        Ok(()) if mirror.path("complete").exists() => Ok(()),
        Ok(()) => mirror.write("complete", ""),
        Err(_) if linker.may_copy == 0 => {
            mirror.remove("")?;
            mirror.write("too-large", "")
        }
        // Git is still at work, so the next look comes here again.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => {
            mirror.remove("complete")?;
            Err(error).with_context(|| format!("cannot mirror {}", git_dir.display()))
        }
    };
    updated.map(|()| linker.has_set_aside)
}

/// Makes `git_dir` from a mirror, in place of whatever is there.
pub(crate) fn restore(mirror: &Path, git_dir: &Path) -> Result<()> {
    let partial = git_dir.with_file_name(PARTIAL);
    let _ = fs::remove_dir_all(&partial);
    fs_err::create_dir_all(&partial)?;
    let new = partial.join("new");
    let restored = Linker::new(u64::MAX).folder(mirror, &new).and_then(|()| {
        if git_dir.exists() {
            fs_err::rename(git_dir, partial.join("old"))?;
        }
        fs_err::rename(&new, git_dir)
    });
    fs_err::remove_dir_all(&partial)?;
    Ok(restored?)
}

/// Removes `git_dir` at one stroke, if it is a folder.
pub(crate) fn discard(git_dir: &Path) -> Result<()> {
    if !git_dir.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Ok(());
    }
    let partial = git_dir.with_file_name(PARTIAL);
    let _ = fs::remove_dir_all(&partial);
    fs_err::rename(git_dir, &partial)?;
    Ok(fs_err::remove_dir_all(partial)?)
}

struct Linker {
    may_copy: u64,
    aside: Option<Aside>,
    has_set_aside: bool,
    left_out: Vec<PathBuf>,
}

/// The objects in `from` are moved, not removed.
struct Aside {
    from: PathBuf,
    to: PathBuf,
}

impl Linker {
    fn new(may_copy: u64) -> Self {
        Self { may_copy, aside: None, has_set_aside: false, left_out: Vec::new() }
    }

    fn discard(&mut self, path: &Path) -> io::Result<()> {
        let place_aside = |aside: &Aside| {
            let below = path.strip_prefix(&aside.from).ok()?;
            let folder = below.iter().next()?;
            (folder == "pack" || folder.len() == 2).then(|| aside.to.join(below))
        };
        let Some(to) = self.aside.as_ref().and_then(place_aside) else { return remove(path) };
        if path.is_dir() {
            entries(path)?.keys().try_for_each(|name| self.discard(&path.join(name)))?;
            return remove(path);
        }
        self.has_set_aside = true;
        fs::create_dir_all(to.parent().unwrap_or(&to))?;
        fs::rename(path, to)?;
        // A rename does nothing if both are names of one file.
        let _ = fs::remove_file(path);
        Ok(())
    }

    /// Adds before it removes, so that the mirror is whole at every moment.
    fn folder(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let source = fs::symlink_metadata(from)?;
        // Loose objects are only ever added and removed, which shows in their folder's time.
        let holds_objects = from.parent().is_some_and(|above| above.ends_with("objects"))
            && from.file_name().is_some_and(|name| name.len() == 2);
        match fs::symlink_metadata(to) {
            Ok(ours) if holds_objects && ours.modified()? == source.modified()? => return Ok(()),
            Ok(_) => {}
            // A `.git` that was closed to others must come back so.
            Err(_) => fs::DirBuilder::new().mode(source.mode() & 0o777 | 0o700).create(to)?,
        }
        // A run that was killed, or had no room, may have left it.
        let _ = fs::remove_file(to.join(PARTIAL_FILE));
        let mut surplus = entries(to)?;
        // By name, `objects` comes before the refs that point into it.
        for (name, found) in entries(from)? {
            let is_lock = Path::new(&name).extension().is_some_and(|ending| ending == "lock");
            if is_lock || self.left_out.iter().any(|path| *path == from.join(&name)) {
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
        surplus.keys().try_for_each(|name| self.discard(&to.join(name)))?;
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
        let partial = to.with_file_name(PARTIAL_FILE);
        if found.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(from)?, &partial)?;
        } else if !link(from, &partial) {
            self.may_copy = self.may_copy.saturating_sub(found.len());
            if self.may_copy == 0 {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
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
    // Git has its objects two steps below their folder, LFS three and git-annex four.
    let ends_search =
        |name: &&OsStr| ["objects", "info", "refs", ".git"].iter().any(|end| name == end);
    let nearest = from.iter().rev().take(5).find(ends_search);
    nearest.is_some_and(|name| name == "objects") && fs::hard_link(from, to).is_ok()
}

fn entries(folder: &Path) -> io::Result<BTreeMap<OsString, Metadata>> {
    let entries = fs::read_dir(folder)?.flatten();
    Ok(entries.filter_map(|entry| Some((entry.file_name(), entry.metadata().ok()?))).collect())
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}
