//! Telling, without a spawn, whether git's answers may have changed.

use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirEntryExt, FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};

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
        self.stamps_at(time::now())
    }

    fn stamps_at(&self, now: Timestamp) -> Stamps {
        let own = self.git_dir();
        let common = self.common_dir();
        let mut refs = Digest::at(now);
        for file in ["HEAD", "reftable/tables.list"] {
            refs.add(&own.join(file));
        }
        for file in ["packed-refs", "logs/refs/stash", "reftable/tables.list", "hooks"] {
            refs.add(&common.join(file));
        }
        for folder in ["refs/heads", "refs/tags"] {
            refs.add_refs(&common.join(folder));
        }
        let mut index = Digest::at(now);
        index.add_index(&own.join("index"));
        let mut rules = Digest::at(now);
        let own_rules = ["info/exclude", "config"].map(|file| common.join(file));
        own_rules.into_iter().chain(users_rules()).for_each(|file| rules.add(&file));
        Stamps { index: index.finish(), refs: refs.finish(), rules: rules.finish() }
    }
}

struct Digest {
    hasher: DefaultHasher,
    now: Timestamp,
}

impl Digest {
    fn at(now: Timestamp) -> Self {
        Self { hasher: DefaultHasher::new(), now }
    }

    fn finish(&self) -> u64 {
        self.hasher.finish()
    }

    /// A second change within the clock's tick may leave the same time, size and even inode. So a
    /// file that has only just changed gives a digest that no later one equals.
    fn add(&mut self, path: &Path) {
        let found = path.metadata().ok();
        found.as_ref().map(likeness).hash(&mut self.hasher);
        let modified = found.and_then(|found| found.modified().ok()?.try_into().ok());
        // A time that lies well ahead would never settle.
        let is_recent = |modified: Timestamp| {
            self.now <= time::at_latest(modified) && modified.duration_since(self.now).as_secs() < 2
        };
        if modified.is_some_and(is_recent) {
            self.now.hash(&mut self.hasher);
        }
    }

    fn add_refs(&mut self, folder: &Path) {
        self.add(folder);
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            entry.ino().hash(&mut self.hasher);
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.add_refs(&entry.path());
            }
        }
    }

    /// It is dear to read again, and ends in its own checksum unless `index.skipHash` is set.
    fn add_index(&mut self, path: &Path) {
        let checksum = || {
            let found = path.metadata().ok().filter(Metadata::is_file)?;
            let mut end = [0; 20];
            File::open(path).ok()?.read_exact_at(&mut end, found.len().checked_sub(20)?).ok()?;
            (end != [0; 20]).then(|| (likeness(&found), end))
        };
        match checksum() {
            Some(checksum) => checksum.hash(&mut self.hasher),
            None => self.add(path),
        }
    }
}

fn likeness(found: &Metadata) -> impl Hash + use<> {
    (found.ino(), found.len(), found.mtime(), found.mtime_nsec())
}

fn users_rules() -> Vec<PathBuf> {
    let Some(home) = state::home() else { return Vec::new() };
    let config =
        std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    vec![config.join("git/ignore"), config.join("git/config"), home.join(".gitconfig")]
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn a_second_change_within_one_tick_is_seen() {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::create_dir(scratch.path().join(".git")).unwrap();
        let modified = SystemTime::now() - Duration::from_secs(60);
        let tick = Timestamp::try_from(modified).unwrap();
        let write_both = |content: &str| {
            for name in [".git/HEAD", ".git/index"] {
                let path = scratch.path().join(name);
                std::fs::write(&path, content.repeat(40)).unwrap();
                File::open(path).unwrap().set_modified(modified).unwrap();
            }
        };
        let git = Git::at(scratch.path());
        write_both("a");
        let first = git.stamps_at(tick);
        write_both("b");
        let second = git.stamps();
        assert!(first.refs != second.refs && first.index != second.index);
        assert_eq!(git.stamps().refs, second.refs);
        assert_eq!(git.stamps_at(tick).index, second.index);
    }
}
