//! The part of a look that touches every file: one `lstat` each, on all cores.

use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::fs::{AtFlags, Mode, OFlags};

use crate::file::Found;
use crate::name::Name;
use crate::table::Folder;

/// A thread costs as much to start as a few hundred files do to compare.
const ROWS_PER_THREAD: u64 = 1_000;
const MAX_THREADS: usize = 8;
const FOLDERS_PER_TURN: usize = 16;

pub fn open_folder(parent: impl AsFd, path: &Path) -> rustix::io::Result<OwnedFd> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat(parent, path, flags, Mode::empty())
}

/// The folders whose rows are out of date.
pub fn stale_folders(root: &Path, folders: &[(&Name, &Folder)]) -> Vec<Name> {
    let Ok(root) = open_folder(rustix::fs::CWD, root) else { return vec![Name::default()] };
    let next = AtomicUsize::new(0);
    let work = || {
        let mut stale = Vec::new();
        while let Some(turn) =
            folders.chunks(FOLDERS_PER_TURN).nth(next.fetch_add(1, Ordering::Relaxed))
        {
            for (name, folder) in turn {
                compare(&root, name, folder, &mut stale);
            }
        }
        stale
    };
    let rows: u64 = folders.iter().map(|(_, folder)| folder.totals.rows).sum();
    let wanted = usize::try_from(rows / ROWS_PER_THREAD).unwrap_or(MAX_THREADS).min(MAX_THREADS);
    if wanted < 2 {
        return work();
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..wanted.min(cores)).map(|_| scope.spawn(work)).collect();
        let mut stale = work();
        for helper in helpers {
            stale.extend(helper.join().expect("comparing stamps does not panic"));
        }
        stale
    })
}

fn compare(root: &OwnedFd, name: &Name, folder: &Folder, stale: &mut Vec<Name>) {
    // A folder's own kind and mode are in the rows of the one above it, which may be gone too.
    let above = || name.ancestors().skip(usize::from(!name.is_top())).map(Name::new);
    let opened = open_folder(root, name.path());
    let Ok((found, opened)) = opened.and_then(|opened| Ok((rustix::fs::fstat(&opened)?, opened)))
    else {
        return stale.extend(above());
    };
    let found = Found(found);
    if found.stamp() != folder.stamp {
        if found.file().is_none_or(|file| file.permissions != folder.permissions) {
            stale.extend(above());
        }
        return stale.push(name.clone());
    }
    let has_changed = folder.rows().filter(|(_, row)| !row.file.is_folder()).any(|(entry, row)| {
        let found = rustix::fs::statat(&opened, entry, AtFlags::SYMLINK_NOFOLLOW);
        !found.is_ok_and(|found| Found(found).stamp() == row.stamp)
    });
    if has_changed {
        stale.push(name.clone());
    }
}
