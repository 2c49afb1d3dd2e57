//! Copies of files, each content once, named by its id.

use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use anyhow::Result;
use git::ObjectFormat;
use state::State;

use crate::file::{File, Id, Kind};

/// A larger file is kept only where the file system can clone it.
pub const LARGEST_COPY: u64 = 32 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Store(pub State);

/// A file's content, or a symlink's target, and its id.
pub(crate) fn read(path: &Path, kind: Kind, format: ObjectFormat) -> Result<(Id, Vec<u8>)> {
    let content = match kind {
        Kind::Symlink => fs_err::read_link(path)?.into_os_string().into_vec(),
        _ => state::read_regular(path, 2 * LARGEST_COPY)?,
    };
    Ok((id_of(&content, format), content))
}

pub(crate) fn id_of(content: &[u8], format: ObjectFormat) -> Id {
    Id::from_bytes(&format.blob_id(content)).expect("no id of git's is over 32 bytes")
}

impl Store {
    pub fn has(&self, id: Id) -> bool {
        self.0.path(&id.to_string()).exists()
    }

    /// Returns how many bytes the store grew by.
    pub fn put(&self, id: Id, content: &[u8]) -> Result<u64> {
        if self.has(id) {
            return Ok(0);
        }
        self.0.write(&id.to_string(), content)?;
        Ok(content.len() as u64)
    }

    /// Makes what `from` has under the id `known` ours under `id`, without a second copy.
    pub fn link(&self, id: Id, from: &Self, known: Id) -> Result<()> {
        if self.has(id) {
            return Ok(());
        }
        let link = self.0.prepare(&id.to_string())?;
        Ok(fs_err::hard_link(from.0.path(&known.to_string()), link)?)
    }

    /// Keeps a large file by sharing its blocks. False where the file system cannot.
    pub fn clone_file(&self, path: &Path, file: &File) -> bool {
        // Under another name first, or a process that is killed would leave an empty copy.
        let clone = || -> Result<()> {
            let partial = self.0.prepare(".tmp-clone")?;
            let _ = std::fs::remove_file(&partial);
            reflink_copy::reflink(path, &partial)?;
            Ok(std::fs::rename(partial, self.0.path(&file.id.to_string()))?)
        };
        self.has(file.id) || clone().is_ok()
    }

    pub fn get(&self, id: &str) -> Option<Vec<u8>> {
        self.0.read(id).ok()?
    }

    pub fn size(&self, id: &str) -> u64 {
        self.0.path(id).metadata().map_or(0, |copy| copy.len())
    }
}
