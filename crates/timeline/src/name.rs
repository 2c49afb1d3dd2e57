//! Paths as the timeline keeps them.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A path from the top of the tree, or an absolute one outside it. The top itself is empty. It is
/// kept as bytes, since a name need not be UTF-8.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Vec<u8>);

impl Name {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    /// `path` and `root` are absolute, with their symlinks resolved.
    pub fn within(root: &Path, path: &Path) -> Self {
        let path = path.strip_prefix(root).unwrap_or(path).components().as_path();
        Self::new(path.as_os_str().as_bytes())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_outside(&self) -> bool {
        self.0.starts_with(b"/")
    }

    pub fn join(&self, below: &[u8]) -> Self {
        Self([&self.prefix(), below].concat())
    }

    /// What the name of everything below it starts with.
    pub fn prefix(&self) -> Vec<u8> {
        if self.is_top() { Vec::new() } else { [self.bytes(), b"/"].concat() }
    }

    /// Its folder and its last part.
    pub fn split(&self) -> (Self, &[u8]) {
        match memchr::memrchr(b'/', &self.0) {
            Some(slash) => (Self::new(&self.0[..slash]), &self.0[slash + 1..]),
            None => (Self::default(), &self.0),
        }
    }

    pub fn last_part(&self) -> &[u8] {
        &self.0[memchr::memrchr(b'/', &self.0).map_or(0, |slash| slash + 1)..]
    }

    /// Itself, then each folder above it. The last is the top, unless it lies outside.
    pub fn ancestors(&self) -> impl Iterator<Item = &[u8]> {
        self.path().ancestors().map(|path| path.as_os_str().as_bytes())
    }

    /// Whether it is `folder` or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        self.ancestors().any(|above| above == folder.bytes())
    }

    /// The part below `folder`, which it must lie in.
    pub fn below(&self, folder: &Self) -> &[u8] {
        &self.0[folder.0.len() + usize::from(!folder.is_top())..]
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().display().fmt(formatter)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(formatter)
    }
}

/// Stored as text. A name that is not UTF-8 is a NUL, which no name can hold, and then its bytes
/// in hexadecimal.
impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(&self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.serialize_str(&format!("\0{}", hex::encode(&self.0))),
        }
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        match text.strip_prefix('\0') {
            Some(digits) => hex::decode(digits).map(Self).map_err(serde::de::Error::custom),
            None => Ok(Self(text.into_bytes())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_not_utf_8_is_stored_whole() {
        for name in [Name::new(b"caf\xe9.txt"), Name::new("文档/a b")] {
            let stored = serde_json::to_string(&name).unwrap();
            assert_eq!(serde_json::from_str::<Name>(&stored).unwrap(), name);
        }
    }

    #[test]
    fn a_folder_holds_only_what_is_below_it() {
        let file = Name::new("src/a.rs");
        assert!(file.is_within(&Name::new("src")) && file.is_within(&Name::default()));
        assert!(!file.is_within(&Name::new("sr")));
        assert!(!Name::new("/etc/hosts").is_within(&Name::default()));
    }
}
