//! Copies of the paths at risk, and putting them back. Whatever a restore overwrites is saved first.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use git::{Mode, Version};
use serde::{Deserialize, Serialize};
use state::time;
use state::time::Timestamp;
use text::redact;

use crate::{Change, Tree};

const MOST_BYTES: u64 = 100 << 20;
const MOST_FILES: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: String,
    pub time: Timestamp,
    /// The command or step that it was saved before.
    pub label: String,
    /// By path from the top of the tree. `None` is a file that was not there, which a restore removes.
    files: BTreeMap<String, Option<Saved>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Saved {
    #[serde(flatten)]
    version: Version,
    permissions: u32,
}

/// The error of a checkpoint that is past the limits; nothing was saved.
#[derive(Debug, thiserror::Error)]
#[error("the files are too large to save (over {} MB or {MOST_FILES} files)", MOST_BYTES >> 20)]
pub struct TooLarge;

impl Checkpoint {
    /// Relative to the top of the tree.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = String> {
        self.files.values().flatten().map(|saved| saved.version.id.clone())
    }
}

impl Tree {
    /// Save files, or folders with all that they hold, ignored or not. Paths are absolute or relative to `root`, and
    /// inside it. Saving the same files under the same label again, as a hook wired twice does, adds nothing.
    pub fn checkpoint(&self, label: &str, paths: &[PathBuf]) -> Result<Checkpoint> {
        let (mut pending, mut found, mut bytes) = (Vec::new(), Vec::new(), 0);
        pending.extend(paths.iter().map(|path| self.root.join(path)));
        while let Some(path) = pending.pop() {
            match path.symlink_metadata() {
                Ok(meta) if meta.is_dir() => {
                    pending.extend(fs_err::read_dir(path)?.flatten().map(|entry| entry.path()))
                }
                meta => {
                    bytes += meta.as_ref().map_or(0, |meta| meta.len());
                    found.push((path, meta.ok()));
                }
            }
            ensure!(bytes <= MOST_BYTES && found.len() <= MOST_FILES, TooLarge);
        }
        let mut files = BTreeMap::new();
        for (path, meta) in found {
            let name = path
                .strip_prefix(&self.root)
                .with_context(|| format!("{} is outside the project", path.display()))?;
            let saved = match meta.map(|meta| (Mode::of(&meta), meta.mode() & 0o7777)) {
                Some((Some(mode), permissions)) => {
                    let (version, content) = Version::read_file(&path, mode)?;
                    self.store.put(&version, &content)?;
                    Some(Saved { version, permissions })
                }
                Some((None, _)) => continue,
                None => None,
            };
            files.insert(name.to_string_lossy().into_owned(), saved);
        }
        let label = text::clip(&redact(label), 500).into_owned();
        let id = text::digest(format!("{label}{files:?}"))[..8].to_owned();
        let checkpoint = Checkpoint { id, time: time::now(), label, files };
        self.home.write_json(&format!("checkpoints/{}", checkpoint.id), &checkpoint)?;
        if bytes > MOST_BYTES / 10 {
            self.prune()
        } else {
            self.prune_now_and_then()
        }
        Ok(checkpoint)
    }

    /// Newest first.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        let names = self.home.folder("checkpoints").list();
        let read = names
            .iter()
            .filter(|name| !name.contains('.'))
            .filter_map(|id| self.checkpoint_named(id).transpose());
        let mut all = read.collect::<Result<Vec<_>>>()?;
        all.sort_by_key(|checkpoint| std::cmp::Reverse(checkpoint.time));
        Ok(all)
    }

    pub(crate) fn checkpoint_named(&self, id: &str) -> Result<Option<Checkpoint>> {
        self.home.read_json(&format!("checkpoints/{id}"))
    }

    /// Put the files back, modes and symlinks included. Returns the checkpoint of what stood in their place.
    pub fn restore(&self, checkpoint: &Checkpoint) -> Result<Checkpoint> {
        let mut files = Vec::new();
        for (path, saved) in &checkpoint.files {
            let content = |saved: &Saved| {
                self.store
                    .get(&saved.version)
                    .with_context(|| format!("the copy of {path} is gone"))
            };
            files.push((
                path.into(),
                saved
                    .as_ref()
                    .map(|saved| content(saved).map(|bytes| (saved.clone(), bytes)))
                    .transpose()?,
            ));
        }
        self.replace(&format!("tenter undo {}", checkpoint.id), files)
    }

    /// Take changes back, all or none. Returns the checkpoint of what stood in their place.
    pub fn revert(&self, label: &str, changes: &[Change]) -> Result<Checkpoint> {
        let mut files = Vec::new();
        for change in changes {
            change.ensure_named()?;
            let path = change.path_in_tree();
            let Some(version) = change.before.clone() else {
                files.push((path, None));
                continue;
            };
            ensure!(
                version.was_read(),
                "{} was too large to keep, so it cannot be put back",
                change.path
            );
            let content = self.content_before(change, &version)?;
            let current =
                self.root.join(&path).symlink_metadata().ok().filter(|meta| meta.is_file());
            let plain = current.map_or(0o644, |meta| meta.mode() & 0o666);
            let permissions =
                if version.mode == Mode::Executable { plain | (plain & 0o444) >> 2 } else { plain };
            let permissions = change.permissions_before.unwrap_or(permissions);
            files.push((path, Some((Saved { version, permissions }, content))));
        }
        self.replace(label, files)
    }

    /// What the file held before `change`, as it stood in the working tree. `version` is that side of it.
    pub(crate) fn content_before(&self, change: &Change, version: &Version) -> Result<Vec<u8>> {
        let committed = || self.git_at(&change.prefix)?.checked_out(&change.inner, version);
        // A copy with a committed file's id holds what git stores, which is not always what it checks out.
        match self.store.get(version) {
            Some(copy) if change.permissions_before.is_some() => Ok(copy),
            copy => committed().or_else(|error| copy.ok_or(error)),
        }
    }

    fn replace(&self, label: &str, files: Vec<Replacement>) -> Result<Checkpoint> {
        let in_the_way: Vec<_> = files.iter().map(|(path, _)| self.obstacle(path)).collect();
        let before = self
            .checkpoint(label, &in_the_way)
            .context("what would be overwritten cannot be saved")?;
        for path in in_the_way.iter().map(|path| self.root.join(path)) {
            match path.symlink_metadata() {
                Ok(meta) if meta.is_dir() => fs_err::remove_dir_all(path)?,
                Ok(_) => fs_err::remove_file(path)?,
                Err(_) => {}
            }
        }
        for (path, (saved, content)) in
            files.into_iter().filter_map(|(path, file)| Some((self.root.join(path), file?)))
        {
            fs_err::create_dir_all(path.parent().unwrap_or(&self.root))?;
            match saved.version.mode {
                Mode::Symlink => fs_err::os::unix::fs::symlink(OsStr::from_bytes(&content), path)?,
                _ => state::write_atomically(&path, &content, saved.permissions)?,
            }
        }
        Ok(before)
    }

    /// `path` itself, or the file or symlink that now stands where one of its folders was.
    fn obstacle(&self, path: &Path) -> PathBuf {
        let blocks = |above: &&Path| {
            self.root.join(above).symlink_metadata().is_ok_and(|meta| !meta.is_dir())
        };
        path.ancestors().filter(blocks).last().unwrap_or(path).to_owned()
    }
}

/// A path from the top of the tree, and what to put there.
type Replacement = (PathBuf, Option<(Saved, Vec<u8>)>);
