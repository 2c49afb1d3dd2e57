//! Telling, without a spawn, whether git's answers may have changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::command::Git;

/// Digests of the sizes and times of git's own files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamps {
    pub index: u64,
    /// Of `HEAD`, the branches, the tags, the stashes and the list of hooks.
    pub refs: u64,
    /// Of the files outside the working tree that say what is ignored.
    pub rules: u64,
}

impl Git {
    pub fn stamps(&self) -> Stamps {
        let own = self.git_dir();
        let common = self.common_dir();
        let mut refs = DefaultHasher::new();
        for file in ["HEAD", "reftable/tables.list"] {
            stamp(&own.join(file), &mut refs);
        }
        for file in ["packed-refs", "logs/refs/stash", "reftable/tables.list", "hooks"] {
            stamp(&common.join(file), &mut refs);
        }
        for folder in ["refs/heads", "refs/tags"] {
            stamp_refs(&common.join(folder), &mut refs);
        }
        let mut index = DefaultHasher::new();
        stamp(&own.join("index"), &mut index);
        let mut rules = DefaultHasher::new();
        for file in ["info/exclude", "config"]
            .map(|file| common.join(file))
            .into_iter()
            .chain(users_rules())
        {
            stamp(&file, &mut rules);
        }
        Stamps { index: index.finish(), refs: refs.finish(), rules: rules.finish() }
    }
}

/// Git replaces a file by renaming another over it, so the inode tells even within one tick.
fn stamp(path: &Path, hasher: &mut impl Hasher) {
    let found = path.metadata().ok();
    found.map(|found| (found.ino(), found.len(), found.mtime(), found.mtime_nsec())).hash(hasher);
}

fn stamp_refs(folder: &Path, hasher: &mut impl Hasher) {
    stamp(folder, hasher);
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        entry.ino().hash(hasher);
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            stamp_refs(&entry.path(), hasher);
        }
    }
}

fn users_rules() -> Vec<PathBuf> {
    let Some(home) = state::home() else { return Vec::new() };
    let config =
        std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    vec![config.join("git/ignore"), config.join("git/config"), home.join(".gitconfig")]
}
