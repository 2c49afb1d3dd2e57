//! Where `git status` misleads about which files hold somebody's edits.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sha2::Digest;

use crate::{Git, Version};

/// A larger file is not read to find its id.
const LARGEST_FILE: u64 = 64 << 20;
const LARGEST_LFS_POINTER: u64 = 1024;

/// A merge, a rebase or the like that has stopped halfway.
pub struct Halt {
    /// The files that were in conflict. `None` in a rebase, whose end takes every edit with it.
    conflicted: Option<BTreeSet<PathBuf>>,
    /// The files that are no longer as git left them. An older git keeps no record of that.
    changed: Option<BTreeSet<PathBuf>>,
}

impl Halt {
    /// Whether the file is known to be just what git made of the two sides.
    pub fn is_untouched(&self, path: &Path) -> bool {
        self.changed.as_ref().is_some_and(|changed| !changed.contains(path))
    }

    /// Whether the file is work on the conflict, which giving up would throw away.
    pub fn is_resolution(&self, root: &Path, path: &Path) -> bool {
        let Some(changed) = &self.changed else {
            let text = std::fs::read_to_string(root.join(path)).unwrap_or_default();
            return self.conflicted.as_ref().is_some_and(|all| all.contains(path))
                && !text.lines().any(|line| line.starts_with("<<<<<<< "));
        };
        changed.contains(path) && self.conflicted.as_ref().is_none_or(|all| all.contains(path))
    }
}

impl Git {
    pub fn is_rebasing(&self) -> bool {
        ["rebase-merge", "rebase-apply"].iter().any(|name| self.git_dir().join(name).exists())
    }

    /// Spawns nothing unless something has stopped halfway.
    pub fn halt(&self) -> Option<Halt> {
        let marks = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
        if !self.is_rebasing() && !marks.iter().any(|name| self.git_dir().join(name).exists()) {
            return None;
        }
        let diff = "diff -z --name-only --no-renames --ignore-submodules AUTO_MERGE --";
        let changed = self.bytes(diff.split(' ')).ok();
        let changed = changed.map(|names| names.split(|&byte| byte == 0).map(path_of).collect());
        let conflicted = (changed.is_none() || !self.is_rebasing()).then(|| {
            let listed = self.bytes(["ls-files", "-z", "--unmerged", "--resolve-undo"]);
            staged_entries(&listed.unwrap_or_default()).map(|(_, path)| path).collect()
        });
        Some(Halt { conflicted, changed })
    }

    /// The edited files among `paths` that are marked skip-worktree or assume-unchanged.
    pub fn hidden_edits(&self, paths: &[&Path]) -> Vec<(PathBuf, Option<Version>)> {
        let query = ["ls-files", "-z", "--stage", "-v", "--"].map(Path::new);
        let listed = self.bytes(query.iter().chain(paths)).unwrap_or_default();
        let edit = |(fields, path): (&str, PathBuf)| {
            if fields.starts_with(['H', 'M']) {
                return None;
            }
            let [_, mode, id, _] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
            let is_edited = self.id_of_file(&path)? != id;
            is_edited.then(|| (path, Version::from_git(mode.as_bytes(), id.as_bytes())))
        };
        staged_entries(&listed).filter_map(edit).collect()
    }

    /// The id of a regular file's bytes. `None` if it is something else, or very large.
    pub fn id_of_file(&self, path: &Path) -> Option<String> {
        let path = self.root.join(path);
        path.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
        let content = state::read_regular(&path, LARGEST_FILE).ok()?;
        Some(hex::encode(self.object_format().blob_id(&content)))
    }

    /// Whether `version` is an LFS pointer to what the file holds. We run none of a repository's
    /// own filters, so to our `git status` such a file looks edited once it has been touched.
    pub fn is_stored_in_lfs(&self, path: &Path, version: &Version) -> bool {
        if !self.has_own_filters() {
            return false;
        }
        let blobs = self.blobs(std::slice::from_ref(&version.id), LARGEST_LFS_POINTER);
        let Some((_, pointer)) = blobs.unwrap_or_default().pop() else { return false };
        let pointer = String::from_utf8_lossy(&pointer);
        let field = |name: &str| pointer.lines().find_map(|line| line.strip_prefix(name));
        let path = self.root.join(path);
        let size = path.symlink_metadata().ok().filter(std::fs::Metadata::is_file);
        size.is_some_and(|found| field("size ") == Some(&found.len().to_string()))
            && sha256(&path).is_ok_and(|digest| field("oid sha256:") == Some(&digest))
    }
}

fn sha256(path: &Path) -> std::io::Result<String> {
    let mut file = std::fs::File::open(path)?;
    let mut hasher = sha2::Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// From records of `FIELDS\tPATH`, each ended by a NUL.
fn staged_entries(listed: &[u8]) -> impl Iterator<Item = (&str, PathBuf)> {
    listed.split(|&byte| byte == 0).filter_map(|record| {
        let tab = record.iter().position(|&byte| byte == b'\t')?;
        Some((str::from_utf8(&record[..tab]).ok()?, path_of(&record[tab + 1..])))
    })
}
