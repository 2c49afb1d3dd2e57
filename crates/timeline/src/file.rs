//! What stands at a path at one moment.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use git::{Mode, Version};
use rustix::fs::{FileType, Stat};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use state::time::{self, Timestamp};

/// A file, a symlink or a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub kind: Kind,
    pub permissions: u16,
    /// Zero for a folder.
    pub size: u64,
    /// Empty for a folder.
    pub id: Id,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Regular,
    Symlink,
    Folder,
}

/// What git makes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// As the last commit has it. For a folder: it holds tracked files.
    Committed,
    /// Tracked, and not as the last commit has it.
    Edited,
    Untracked,
    Ignored,
    /// Git was not asked, as of a file outside the project.
    Unknown,
}

impl File {
    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    /// Whether the two hold the same, whatever git makes of them.
    pub fn is_like(one: Option<&Self>, other: Option<&Self>) -> bool {
        let likeness = |file: &Self| (file.kind, file.permissions, file.id);
        one.map(likeness) == other.map(likeness)
    }

    /// As git would name it.
    pub fn version(&self) -> Version {
        let mode = match self.kind {
            Kind::Symlink => Mode::Symlink,
            _ if self.permissions & 0o100 != 0 => Mode::Executable,
            _ => Mode::File,
        };
        Version { id: self.id.to_string(), mode }
    }
}

/// The name of some content. It is git's id, so that committing a file does not change it. A file
/// that was not read has a shorter one, made of its inode, size and time.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Id {
    length: u8,
    bytes: [u8; 32],
}

impl Id {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut id = Self { length: bytes.len().try_into().ok()?, ..Self::default() };
        id.bytes.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(id)
    }

    pub(crate) fn from_hex(digits: impl AsRef<[u8]>) -> Option<Self> {
        let digits = digits.as_ref();
        let mut id = Self { length: (digits.len() / 2).try_into().ok()?, ..Self::default() };
        hex::decode_to_slice(digits, id.bytes.get_mut(..digits.len() / 2)?).ok()?;
        Some(id)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    pub fn is_of_content(&self) -> bool {
        self.length >= 20
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.bytes()))
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_bytes(self.bytes())
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = if deserializer.is_human_readable() {
            Self::from_hex(String::deserialize(deserializer)?)
        } else {
            Self::from_bytes(<&[u8]>::deserialize(deserializer)?)
        };
        id.ok_or_else(|| serde::de::Error::custom("this is no id of content"))
    }
}

/// A digest of a file's inode, size, mode and times. While it stays the same, so does the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp(#[serde(with = "postcard::fixint::le")] u64);

/// What `lstat` says of a path.
pub(crate) struct Found(pub Stat);

// The types of these fields differ from one system to the next.
#[allow(clippy::unnecessary_cast)]
impl Found {
    pub fn at(path: &std::path::Path) -> Option<Self> {
        rustix::fs::lstat(path).ok().map(Self)
    }

    pub fn stamp(&self) -> Stamp {
        let stat = &self.0;
        let fields = [
            stat.st_ino as u64,
            stat.st_size as u64,
            stat.st_mode as u64,
            stat.st_mtime as u64,
            stat.st_mtime_nsec as u64,
            stat.st_ctime as u64,
            stat.st_ctime_nsec as u64,
        ];
        // This runs for every file at every look, where a general hasher would show.
        let mix = |state: u64, field: u64| {
            (state ^ field).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        };
        Stamp(fields.into_iter().fold(1, mix))
    }

    /// The stamp, if a later write would change it. One within the same tick of the file system's
    /// clock would not, so a file that changed just before `now` gets a stamp that matches nothing.
    pub fn settled_stamp(&self, now: Timestamp) -> Stamp {
        let changed = Timestamp::new(self.0.st_ctime as i64, self.0.st_ctime_nsec as i32);
        match changed {
            Ok(changed) if time::at_latest(changed) < now => self.stamp(),
            // The clock has been set back, so a write now would get another time as well.
            Ok(changed) if changed.duration_since(time::now()).as_secs() > 60 => self.stamp(),
            _ => Stamp::default(),
        }
    }

    /// Leaves out the time of the last change of status, which a rename or a new link moves.
    pub fn hash_content(&self, hasher: &mut impl Hasher) {
        let stat = &self.0;
        (stat.st_ino, stat.st_size, stat.st_mtime, stat.st_mtime_nsec).hash(hasher);
    }

    /// The file before it is read. `None` for a FIFO, a socket or a device.
    pub fn file(&self) -> Option<File> {
        let kind = match FileType::from_raw_mode(self.0.st_mode) {
            FileType::RegularFile => Kind::Regular,
            FileType::Symlink => Kind::Symlink,
            FileType::Directory => Kind::Folder,
            _ => return None,
        };
        let mut file = File {
            kind,
            permissions: (self.0.st_mode & 0o7777) as u16,
            size: 0,
            id: Id::default(),
            standing: Standing::Unknown,
        };
        if kind != Kind::Folder {
            let mut hasher = DefaultHasher::new();
            self.hash_content(&mut hasher);
            file.size = self.0.st_size as u64;
            file.id = Id::from_bytes(&hasher.finish().to_be_bytes())?;
        }
        Some(file)
    }
}
