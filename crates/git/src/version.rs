//! A file's content and mode, named as git names them.

use serde::{Deserialize, Serialize};

/// What a file holds at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    /// Git's id of the content, so that committing a file does not change it. A file that we did
    /// not read has a shorter one, made of its size and times.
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

impl Version {
    pub fn from_git(mode: &[u8], id: &[u8]) -> Option<Self> {
        let mode = match mode {
            b"100644" | b"100664" => Mode::File,
            b"100755" => Mode::Executable,
            b"120000" => Mode::Symlink,
            _ => return None,
        };
        Some(Self { id: String::from_utf8_lossy(id).into_owned(), mode })
    }

    /// False for a file that was too large to read, or one of too many.
    pub fn was_read(&self) -> bool {
        self.id.len() >= 40
    }
}
