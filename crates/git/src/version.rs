//! A file's content and mode, named as git names them.

use std::fs::Metadata;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// What a file holds at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Git's id of the content, so that committing a file does not change it. A file that we did not read has a
    /// shorter one, made of its size and times.
    pub id: String,
    pub mode: Mode,
}

/// As much of a mode as git keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    File,
    Executable,
    Symlink,
}

impl Mode {
    /// `None` for a folder, a FIFO or a device.
    pub fn of(found: &Metadata) -> Option<Self> {
        let file = if found.mode() & 0o100 == 0 { Self::File } else { Self::Executable };
        if found.is_symlink() { Some(Self::Symlink) } else { found.is_file().then_some(file) }
    }
}

impl Version {
    /// The id of a file's content, or a symlink's target, and the content itself.
    pub fn read_file(path: &Path, mode: Mode) -> Result<(Version, Vec<u8>)> {
        let content = match mode {
            Mode::Symlink => fs_err::read_link(path)?.into_os_string().into_vec(),
            _ => fs_err::read(path)?,
        };
        let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", content.len()));
        hash.update(&content);
        Ok((Version { id: hash.hexdigest(), mode }, content))
    }

    /// What a regular file holds now.
    pub fn of_file(path: &Path) -> Option<Self> {
        let (version, _content) = Self::read_file(path, Mode::File).ok()?;
        Some(version)
    }

    pub fn from_git(mode: &[u8], id: &[u8]) -> Option<Self> {
        let mode = match mode {
            b"100644" | b"100664" => Mode::File,
            b"100755" => Mode::Executable,
            b"120000" => Mode::Symlink,
            _ => return None,
        };
        Some(Self { id: String::from_utf8_lossy(id).into_owned(), mode })
    }

    pub fn unread(stamp: &str, mode: Mode) -> Self {
        Self { id: text::digest(stamp), mode }
    }

    /// False for a file that was too large to read, or one of too many.
    pub fn was_read(&self) -> bool {
        self.id.len() >= 40
    }
}
