//! The entries of the index, packed so that half a million take little memory.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::command::{Git, succeed};
use crate::version::Version;

#[derive(Default)]
pub struct Index {
    /// As [`Git::stamps`] had it before the index was read.
    pub stamp: u64,
    /// Each entry is a byte for its flags, four for its mode, its id, and its path.
    packed: Vec<u8>,
    /// Where each entry ends, in the order of their paths.
    ends: Vec<u32>,
    id_length: usize,
}

pub struct IndexEntry<'a> {
    pub mode: u32,
    pub id: &'a [u8],
    /// It is marked skip-worktree or assume-unchanged, so git does not look at its file.
    pub is_hidden: bool,
}

impl Git {
    pub fn index(&self) -> Result<Index> {
        let mut index = Index { stamp: self.stamps().index, ..Index::default() };
        let mut command = self.command();
        command.args(["ls-files", "-z", "--stage", "-v"]);
        let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            spawned.with_context(|| format!("cannot run git in {}", self.root.display()))?;
        let listing =
            BufReader::with_capacity(64 << 10, child.stdout.take().context("git has no output")?);
        for record in listing.split(0) {
            index.push(&record?);
        }
        succeed(child.wait_with_output(), &self.root)?;
        index.packed.shrink_to_fit();
        Ok(index)
    }
}

impl Index {
    /// From `TAG MODE ID STAGE\tPATH`.
    fn push(&mut self, record: &[u8]) -> Option<()> {
        let mut fields = record.splitn(5, |byte| b" \t".contains(byte));
        let tag = *fields.next()?.first()?;
        let mode = u32::from_str_radix(str::from_utf8(fields.next()?).ok()?, 8).ok()?;
        let id = hex::decode(fields.next()?).ok()?;
        let path = fields.nth(1)?;
        self.id_length = id.len();
        self.packed.push(u8::from(tag == b'S' || tag.is_ascii_lowercase()));
        self.packed.extend(mode.to_le_bytes());
        self.packed.extend(id);
        self.packed.extend(path);
        self.ends.push(self.packed.len().try_into().ok()?);
        Some(())
    }

    fn entry(&self, at: usize) -> Option<(&[u8], IndexEntry<'_>)> {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        let (flags, rest) =
            self.packed[start as usize..*self.ends.get(at)? as usize].split_first()?;
        let (mode, rest) = rest.split_first_chunk()?;
        let (id, path) = rest.split_at(self.id_length);
        Some((path, IndexEntry { mode: u32::from_le_bytes(*mode), id, is_hidden: *flags == 1 }))
    }

    /// The first entry whose path is not before `path`.
    fn seek(&self, path: &[u8]) -> Option<(&[u8], IndexEntry<'_>)> {
        let mut range = 0..self.ends.len();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            if self.entry(middle)?.0 < path {
                range.start = middle + 1;
            } else {
                range.end = middle;
            }
        }
        self.entry(range.start)
    }

    pub fn get(&self, path: &[u8]) -> Option<IndexEntry<'_>> {
        self.seek(path).filter(|(found, _)| *found == path).map(|(_, entry)| entry)
    }

    /// Whether a file below `folder` is tracked, or `folder` is a submodule.
    pub fn holds_folder(&self, folder: &[u8]) -> bool {
        let prefix = [folder, b"/"].concat();
        let is_submodule = || self.get(folder).is_some_and(|entry| entry.version().is_none());
        self.seek(&prefix).is_some_and(|(path, _)| path.starts_with(&prefix)) || is_submodule()
    }

    /// Never zero.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.packed);
        hasher.finish() | 1
    }
}

impl IndexEntry<'_> {
    /// `None` for a submodule.
    pub fn version(&self) -> Option<Version> {
        Version::from_git(format!("{:o}", self.mode).as_bytes(), hex::encode(self.id).as_bytes())
    }
}

/// As `git update-index --index-info` takes it.
impl fmt::Display for IndexEntry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:o} {}", self.mode, hex::encode(self.id))
    }
}
