//! The work at one moment, as git would see it: a commit, plus the files that differ from it. It is
//! made from a look, and the content of those files is in the store.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use formats::task_file;
use git::Version;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use crate::file::Standing;
use crate::history::History;
use crate::name::Name;
use crate::record::Record;
use crate::table::{Finder, Table};

/// One file that differs between two snapshots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Relative to the project; a neighbour in the same repository starts with `../`.
    pub path: String,
    /// `None` if the file is new.
    pub before: Option<Version>,
    /// `None` if the file was deleted.
    pub after: Option<Version>,
    /// Known if the file was unsaved.
    pub(crate) permissions_before: Option<u32>,
    /// The repository that holds it, and its path in there.
    pub(crate) prefix: String,
    pub(crate) inner: String,
}

impl Change {
    pub fn is_in_submodule(&self) -> bool {
        !self.prefix.is_empty()
    }

    /// A name that is not UTF-8 has lost bytes on its way here, and would lead to another file.
    pub fn ensure_named(&self) -> Result<()> {
        ensure!(
            !self.path.contains(char::REPLACEMENT_CHARACTER),
            "the name of {} is not UTF-8; rename it",
            self.path
        );
        Ok(())
    }

    /// As the log has it.
    pub fn name(&self) -> Name {
        Name::new(format!("{}{}", self.prefix, self.inner))
    }

    /// From the top of the working tree.
    pub fn path_in_tree(&self) -> PathBuf {
        format!("{}{}", self.prefix, self.inner).into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// By prefix: empty for the tree itself, else the path of a submodule or nested repository with
    /// a final `/`.
    pub(crate) repos: BTreeMap<String, Repo>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Repo {
    pub head: Option<String>,
    pub files: BTreeMap<String, Unsaved>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unsaved {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub committed: Option<Version>,
    pub now: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permissions: Option<u32>,
}

impl Snapshot {
    pub(crate) fn of(table: &Table) -> Result<Self> {
        let mut finder = Finder::new(table);
        let mut repos = BTreeMap::new();
        for (top, repository) in &table.memory.repositories {
            let mut on_the_way = top.ancestors().filter_map(|above| finder.row(&Name::new(above)));
            if on_the_way.any(|row| row.file.standing == Standing::Ignored) {
                continue;
            }
            if let Some(fault) = &repository.fault {
                bail!("{fault}");
            }
            let path = |name: &Name| String::from_utf8_lossy(name.below(top)).into_owned();
            let mut files = BTreeMap::new();
            for (name, committed) in &repository.committed {
                files.insert(
                    path(name),
                    Unsaved { committed: committed.clone(), now: None, permissions: None },
                );
            }
            let folders = table.folders_within(top).filter(|(_, folder)| folder.totals.unsaved > 0);
            for (folder, known) in
                folders.filter(|(folder, _)| table.memory.repository_of(folder) == *top)
            {
                for (entry, row) in known.rows().filter(|(_, row)| !row.file.is_folder()) {
                    let path = path(&folder.join(entry));
                    let is_work = match row.file.standing {
                        Standing::Edited => true,
                        Standing::Untracked => !effects::generated::is_in_cache(&path),
                        _ => false,
                    };
                    if is_work {
                        let file = files.entry(path).or_insert(Unsaved {
                            committed: None,
                            now: None,
                            permissions: None,
                        });
                        file.now = Some(row.file.version());
                        file.permissions = Some(row.file.permissions.into());
                    }
                }
            }
            files.retain(|path, file| {
                file.committed != file.now && !task_file::is_bookkeeping(path)
            });
            let prefix = String::from_utf8_lossy(&top.prefix()).into_owned();
            repos.insert(prefix, Repo { head: repository.head.clone(), files });
        }
        if repos.is_empty() {
            bail!(
                "this folder holds too much besides a project; start in the project's own folder"
            );
        }
        Ok(Self { repos })
    }

    /// The tree as a commit has it, given the commit's full id.
    pub fn of_commit(commit: &str) -> Self {
        Self {
            repos: [(String::new(), Repo { head: Some(commit.into()), ..Repo::default() })].into(),
        }
    }

    /// A tree with no files, against which every file is new.
    pub fn empty() -> Self {
        Self { repos: [(String::new(), Repo::default())].into() }
    }

    /// This snapshot with some of the changes that lead away from it made.
    pub fn with<'a>(mut self, changes: impl IntoIterator<Item = &'a Change>) -> Self {
        for Change { before, after, prefix, inner, .. } in changes {
            let Some(repo) = self.repos.get_mut(prefix) else {
                continue;
            };
            let file = repo.files.entry(inner.clone()).or_insert(Unsaved {
                committed: before.clone(),
                now: None,
                permissions: None,
            });
            file.now.clone_from(after);
        }
        self
    }

    /// This snapshot as it was before those records of `history` that are `chosen`.
    pub fn without(mut self, history: &History, chosen: impl Fn(&Record) -> bool) -> Self {
        let records = history.records().iter().rev().filter(|record| chosen(record));
        for change in records.flat_map(|record| &record.files) {
            let path = change.name.to_string();
            let mut versions = change.before.iter().chain(&change.after);
            let is_work =
                versions.all(|file| !file.is_folder() && file.standing != Standing::Ignored);
            let holder = self.repos.iter_mut().rfind(|(prefix, _)| path.starts_with(*prefix));
            if let Some((prefix, repo)) = holder
                && is_work
                && !path.starts_with('/')
                && !effects::generated::is_in_cache(&path)
            {
                let committed = change.after.map(|file| file.version());
                let unchanged = Unsaved { committed, now: None, permissions: None };
                let file = repo.files.entry(path[prefix.len()..].to_owned()).or_insert(unchanged);
                file.now = change.before.map(|file| file.version());
                let unsaved = change.before.filter(|file| file.standing != Standing::Committed);
                file.permissions = unsaved.map(|file| file.permissions.into());
            }
        }
        self
    }

    /// The same commits with nothing unsaved.
    pub fn committed(&self) -> Self {
        let bare = |(prefix, repo): (&String, &Repo)| {
            (prefix.clone(), Repo { head: repo.head.clone(), ..Repo::default() })
        };
        Self { repos: self.repos.iter().map(bare).collect() }
    }

    pub fn head(&self) -> Option<&str> {
        self.repos.get("")?.head.as_deref()
    }

    pub(crate) fn id(&self) -> String {
        let mut hash = Sha1::new();
        for (prefix, repo) in &self.repos {
            hash.update(format!("{prefix}\0{:?}{:x}", repo.head, repo.shift(prefix)).as_bytes());
        }
        hex::encode(hash.finalize())
    }
}

impl Repo {
    /// What the unsaved files add to the fingerprint of the commit.
    pub fn shift(&self, prefix: &str) -> u128 {
        self.files.iter().fold(0, |sum, (path, file)| {
            let [old, new] = [&file.committed, &file.now]
                .map(|version| version.as_ref().map_or(0, |v| term(prefix, path, v)));
            sum ^ old ^ new
        })
    }
}

/// A fingerprint is the exclusive-or of one term for each file, so it does not matter which are
/// committed. The board's files add nothing, or recording a proof would make it stale.
pub(crate) fn term(prefix: &str, path: &str, version: &Version) -> u128 {
    if task_file::is_bookkeeping(path) {
        return 0;
    }
    let mut hash = Sha1::new();
    for part in
        [prefix.as_bytes(), path.as_bytes(), &[0, version.mode as u8], version.id.as_bytes()]
    {
        hash.update(part);
    }
    hash.finalize().iter().take(16).fold(0, |term, &byte| term << 8 | u128::from(byte))
}
