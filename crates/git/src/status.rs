//! `git status`: which paths differ from the last commit.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;

use crate::{Git, Version};

#[derive(Debug, Default)]
pub struct Status {
    /// The commit checked out; `None` before the first, or without `--branch`.
    pub head: Option<String>,
    pub entries: Vec<StatusEntry>,
}

#[derive(Debug)]
pub struct StatusEntry {
    /// Relative to the top of the working tree. A folder that git did not enter ends in `/`.
    pub path: PathBuf,
    pub standing: Standing,
    /// The file as the last commit has it.
    pub committed: Option<Version>,
    pub is_submodule: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Git's two letters, `.` for unchanged: the index against the commit, and the file against the
    /// index.
    Tracked {
        staged: char,
        unstaged: char,
    },
    Unmerged,
    Untracked,
    Ignored,
}

impl Git {
    /// `arguments` are further flags, then `--` and paths. Submodules are not entered, as git would
    /// run their helpers: ask each of `submodules` itself.
    pub fn status<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Status> {
        let fixed = [
            "status",
            "--porcelain=v2",
            "-z",
            "--no-renames",
            "--no-ahead-behind",
            "--ignore-submodules=dirty",
        ];
        let arguments: Vec<_> = arguments.into_iter().collect();
        let output =
            self.bytes(fixed.iter().map(OsStr::new).chain(arguments.iter().map(S::as_ref)))?;
        let mut status = Status::default();
        for record in output.split(|&byte| byte == 0) {
            match record.strip_prefix(b"# branch.oid ") {
                Some(b"(initial)") => {}
                Some(commit) => status.head = Some(String::from_utf8_lossy(commit).into_owned()),
                None => status.entries.extend(entry(record)),
            }
        }
        Ok(status)
    }

    /// The submodules that are checked out, relative to the top of the working tree.
    pub fn submodules(&self) -> Vec<String> {
        if !self.root.join(".gitmodules").exists() {
            return Vec::new();
        }
        let listed = self
            .text(["config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$"])
            .unwrap_or_default();
        let paths = listed
            .split('\0')
            .filter_map(|pair| Some(pair.split_once('\n')?.1.trim_end_matches('/')));
        let inside = |path: &&str| path.split('/').all(|part| !["", ".", ".."].contains(&part));
        paths
            .filter(inside)
            .filter(|path| self.root.join(path).join(".git").exists())
            .map(str::to_owned)
            .collect()
    }
}

fn entry(record: &[u8]) -> Option<StatusEntry> {
    // How many fields come before the path, and which of them hold the committed mode and id.
    let (leading, committed) = match record.first()? {
        b'1' => (8, Some((3, 6))),
        b'u' => (10, Some((4, 8))),
        b'?' | b'!' => (1, None),
        _ => return None,
    };
    let fields: Vec<_> = record.splitn(leading + 1, |&byte| byte == b' ').collect();
    let path = OsStr::from_bytes(fields.get(leading)?).into();
    let standing = match (record[0], fields[1]) {
        (b'1', &[staged, unstaged]) => {
            Standing::Tracked { staged: staged.into(), unstaged: unstaged.into() }
        }
        (b'?', _) => Standing::Untracked,
        (b'!', _) => Standing::Ignored,
        _ => Standing::Unmerged,
    };
    Some(StatusEntry {
        path,
        standing,
        is_submodule: committed.is_some() && fields[2].starts_with(b"S"),
        committed: committed.and_then(|(mode, id)| Version::from_git(fields[mode], fields[id])),
    })
}
