//! A temporary folder that takes the writes for a user's state directory that is read-only, as in a
//! client's sandbox. What is there can still be read, and nothing new is kept.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use tempfile::TempDir;

use crate::locations::{state_home, user_folder};

static LAYERS: OnceLock<Layers> = OnceLock::new();

/// The temporary folder goes when this is dropped.
pub struct StandIn(#[expect(dead_code, reason = "held for its folder")] TempDir);

/// Paths in here are relative to both folders.
#[derive(Debug)]
pub(crate) struct Layers {
    pub writable: PathBuf,
    read_only: PathBuf,
    /// What counts as gone from the read-only folder.
    removed: Mutex<Vec<PathBuf>>,
}

impl StandIn {
    /// Holds for the rest of the process. `None` if the state directory can be written.
    pub fn if_read_only() -> Result<Option<Self>> {
        let folder = user_folder()?;
        let nearest = folder.ancestors().find(|above| above.exists()).unwrap_or(&folder);
        let is_refusal = |error: io::Error| {
            matches!(error.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied)
        };
        if !tempfile::tempfile_in(nearest).is_err_and(is_refusal) {
            return Ok(None);
        }
        let temporary = TempDir::with_prefix("tenter-state-")?;
        let writable = temporary.path().to_owned();
        let read_only = state_home()?;
        LAYERS.get_or_init(|| Layers { writable, read_only, removed: Mutex::default() });
        Ok(Some(Self(temporary)))
    }

    pub fn is_in_use() -> bool {
        LAYERS.get().is_some()
    }
}

impl Layers {
    pub fn in_use() -> Option<&'static Self> {
        LAYERS.get()
    }

    /// The entry in the read-only folder, if it is there.
    fn original(&self, path: &Path) -> Option<PathBuf> {
        let removed = self.removed.lock().unwrap_or_else(PoisonError::into_inner);
        let original = self.read_only.join(path);
        let is_there = original.exists() && !removed.iter().any(|gone| path.starts_with(gone));
        is_there.then_some(original)
    }

    pub fn originals_in(&self, folder: &Path) -> Vec<String> {
        let entries = self.read_only.join(folder).read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| self.original(&folder.join(name)).is_some()).collect()
    }

    /// The original, unless it has been written since.
    pub fn unwritten(&self, path: &Path) -> Option<PathBuf> {
        if self.writable.join(path).exists() { None } else { self.original(path) }
    }

    /// Before a file is added to. Its folder must be there.
    pub fn copy_up(&self, path: &Path) -> io::Result<()> {
        match self.unwritten(path) {
            Some(original) if original.is_file() => {
                std::fs::write(self.writable.join(path), std::fs::read(original)?)
            }
            _ => Ok(()),
        }
    }

    pub fn hide(&self, path: &Path) {
        self.removed.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
    }
}
