//! What reading a command needs to know of the disk.

use std::ffi::OsString;
use std::fs::Metadata;
use std::io;
use std::path::{Component, Path, PathBuf};

use git::Git;

const MAX_PATH_BYTES: usize = 4096;
const MAX_SYMLINKS: usize = 40;

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Missing,
    File {
        len: u64,
    },
    Folder,
    /// A device, a pipe, a socket or a symlink that was not followed.
    Other,
}

/// The files as they are before a script runs. Tests put one in memory in place of [`RealDisk`].
pub trait Disk {
    /// Follows symlinks.
    fn entry(&self, path: &Path) -> Entry;
    /// Does not follow a symlink in the last part.
    fn own_entry(&self, path: &Path) -> Entry;
    /// The path that the kernel would reach. A last part that is a symlink is followed only if
    /// `follow` is set or the path ends in `/`. What does not exist is kept as written.
    fn resolve(&self, path: &Path, follow: bool) -> PathBuf;
    /// The top of the working tree that holds `folder`.
    fn repository_around(&self, folder: &Path) -> Option<PathBuf>;
    fn has_branch(&self, repository: &Path, name: &str) -> bool;
    /// Their paths from the top of `repository`.
    fn submodules(&self, repository: &Path) -> Vec<String>;
    /// Where `PATH` leads for this name.
    fn find_program(&self, name: &str) -> Option<String>;

    fn exists(&self, path: &Path) -> bool {
        self.entry(path) != Entry::Missing
    }

    fn is_file(&self, path: &Path) -> bool {
        matches!(self.entry(path), Entry::File { .. })
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.entry(path) == Entry::Folder
    }
}

pub struct RealDisk;

impl Disk for RealDisk {
    fn entry(&self, path: &Path) -> Entry {
        entry_of(path.metadata())
    }

    fn own_entry(&self, path: &Path) -> Entry {
        entry_of(path.symlink_metadata())
    }

    fn resolve(&self, path: &Path, follow: bool) -> PathBuf {
        let written = path.as_os_str().as_encoded_bytes();
        // `/dev/stdout` would lead to this hook's own pipe.
        if path.starts_with("/dev") || path.starts_with("/proc") || written.len() > MAX_PATH_BYTES {
            return shell::normalize(path);
        }
        let follow = follow || written.ends_with(b"/") || written.ends_with(b"/.");
        let real = through_symlinks(path, follow);
        // macOS ignores letter case by default, and git does not; this gives the case on disk.
        if cfg!(target_os = "macos") && !real.is_symlink() {
            return real.canonicalize().unwrap_or(real);
        }
        // So do a Mac's or Windows' folders that Linux has mounted, where only a listing gives it.
        if ignores_case(&real) { as_listed(&real) } else { real }
    }

    fn repository_around(&self, folder: &Path) -> Option<PathBuf> {
        git::root_around(folder).map(PathBuf::from)
    }

    fn has_branch(&self, repository: &Path, name: &str) -> bool {
        Git::at(repository).common_dir().join("refs/heads").join(name).is_file()
    }

    fn submodules(&self, repository: &Path) -> Vec<String> {
        Git::at(repository).submodules()
    }

    fn find_program(&self, name: &str) -> Option<String> {
        let path = std::env::var("PATH").ok()?;
        let mut files = path.split(':').map(|folder| format!("{folder}/{name}"));
        files.find(|file| shell::is_known(file) && Path::new(file).is_file())
    }
}

fn entry_of(found: io::Result<Metadata>) -> Entry {
    match found {
        Ok(found) if found.is_dir() => Entry::Folder,
        Ok(found) if found.is_file() => Entry::File { len: found.len() },
        Ok(_) => Entry::Other,
        Err(_) => Entry::Missing,
    }
}

fn through_symlinks(path: &Path, follow_last: bool) -> PathBuf {
    let parts_reversed = |path: &Path| -> Vec<OsString> {
        path.components().rev().map(|part| part.as_os_str().to_owned()).collect()
    };
    let mut real = PathBuf::new();
    let mut pending = parts_reversed(path);
    let mut links = 0;
    while let Some(part) = pending.pop() {
        match Path::new(&part).components().next() {
            Some(Component::ParentDir) => _ = real.pop(),
            Some(Component::Normal(_)) => {
                real.push(part);
                let follows = links < MAX_SYMLINKS && (follow_last || !pending.is_empty());
                if follows && let Ok(target) = real.read_link() {
                    real.pop();
                    pending.extend(parts_reversed(&target));
                    links += 1;
                }
            }
            Some(Component::RootDir) => real = "/".into(),
            _ => {}
        }
    }
    real
}

/// Whether the path is also there with the letters of its name in the other case.
fn ignores_case(path: &Path) -> bool {
    let name = crate::names::file_name(path);
    let upper = name.to_ascii_uppercase();
    let other = if upper == name { name.to_ascii_lowercase() } else { upper };
    other != name && path.with_file_name(other).symlink_metadata().is_ok()
}

/// Each part as its folder spells it.
fn as_listed(path: &Path) -> PathBuf {
    path.iter().fold(PathBuf::new(), |folder, part| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name());
        let alike: Vec<_> = names.filter(|name| name.eq_ignore_ascii_case(part)).collect();
        folder.join(if let [only] = &alike[..] { only } else { part })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_takes_the_letter_case_that_its_folders_list() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        std::fs::create_dir_all(root.join("src/Views")).unwrap();
        assert_eq!(as_listed(&root.join("SRC/views/New")), root.join("src/Views/New"));
    }
}
