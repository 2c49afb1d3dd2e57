//! The entries of the index, packed so that half a million take little memory.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use anyhow::Result;

use crate::command::Git;
use crate::version::Version;

#[derive(Default)]
pub struct Index {
    /// As [`Git::stamps`] had it before the index was read.
    pub stamp: u64,
    /// Each entry is a byte for its flags, four for its mode, its id, and the last part of its path.
    packed: Vec<u8>,
    /// Where each entry ends, in the order of their paths.
    ends: Vec<u32>,
    runs: Vec<Run>,
    id_length: usize,
}

/// Entries that follow one another in one folder, which is stored once for them all.
#[derive(Hash)]
struct Run {
    first_path: Vec<u8>,
    entries: Range<usize>,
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
        self.each_record(&["ls-files", "-z", "--stage", "-v"], |record| {
            index.push(record);
        })?;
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
        let (folder, last_part) = split(path);
        self.packed.extend(last_part);
        self.ends.push(self.packed.len().try_into().ok()?);
        let count = self.ends.len();
        match self.runs.last_mut() {
            Some(run) if split(&run.first_path).0 == folder => run.entries.end = count,
            _ => self.runs.push(Run { first_path: path.to_vec(), entries: count - 1..count }),
        }
        Some(())
    }

    /// With the last part of its path.
    fn entry(&self, at: usize) -> Option<(&[u8], IndexEntry<'_>)> {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        let (flags, rest) =
            self.packed[start as usize..*self.ends.get(at)? as usize].split_first()?;
        let (mode, rest) = rest.split_first_chunk()?;
        let (id, path) = rest.split_at(self.id_length);
        Some((path, IndexEntry { mode: u32::from_le_bytes(*mode), id, is_hidden: *flags == 1 }))
    }

    pub fn get(&self, path: &[u8]) -> Option<IndexEntry<'_>> {
        let runs_before = self.runs.partition_point(|run| run.first_path.as_slice() <= path);
        let run = self.runs[..runs_before].last()?;
        let (folder, last_part) = split(path);
        if split(&run.first_path).0 != folder {
            return None;
        }
        let mut range = run.entries.clone();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let (found, entry) = self.entry(middle)?;
            match found.cmp(last_part) {
                Ordering::Less => range.start = middle + 1,
                Ordering::Greater => range.end = middle,
                Ordering::Equal => return Some(entry),
            }
        }
        None
    }

    /// Whether a file below `folder` is tracked, or `folder` is a submodule.
    pub fn holds_folder(&self, folder: &[u8]) -> bool {
        let prefix = [folder, b"/"].concat();
        let is_submodule = || self.get(folder).is_some_and(|entry| entry.version().is_none());
        let next = self.runs.get(self.runs.partition_point(|run| run.first_path < prefix));
        next.is_some_and(|run| run.first_path.starts_with(&prefix)) || is_submodule()
    }

    /// Never zero.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.packed);
        self.runs.hash(&mut hasher);
        hasher.finish() | 1
    }
}

/// A path's folder with its final slash, and the rest.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_files_are_found_on_both_sides_of_its_subfolders() {
        let paths = ["a.txt", "src.rs", "src/a", "src/m/x", "src/z", "z"];
        let mut index = Index::default();
        for path in paths {
            index.push(format!("H 100644 {} 0\t{path}", "ab".repeat(20)).as_bytes());
        }
        assert!(paths.iter().all(|path| index.get(path.as_bytes()).is_some()));
        assert!(
            ["", "src", "src/m", "src/x", "x"]
                .iter()
                .all(|path| index.get(path.as_bytes()).is_none())
        );
        assert!(index.holds_folder(b"src") && index.holds_folder(b"src/m"));
        assert!(!index.holds_folder(b"sr") && !index.holds_folder(b"z"));
    }
}
