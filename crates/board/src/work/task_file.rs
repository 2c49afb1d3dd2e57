//! A task's file in the person's checkout, and the text that its commits get.

use anyhow::{Context, Result};
use git::Git;

use crate::board::Board;
use crate::files::Edit;
use crate::repo::has_file;
use crate::task::Task;

/// What the person's index held of a task's file.
pub struct Staged {
    pub path: String,
    entry: Vec<u8>,
}

impl Staged {
    pub fn now(board: &Board, id: &str) -> Result<Self> {
        let path = path(board, id)?;
        let entry = board.git().bytes(["ls-files", "--stage", "-z", "--", &path])?;
        Ok(Self { path, entry })
    }

    /// If git cannot write the index, it could not change it before either.
    pub fn restore(&self, git: &Git) {
        let _ = if self.entry.is_empty() {
            git.bytes(["update-index", "--force-remove", "--", &self.path])
        } else {
            git.feed(&["update-index", "-z", "--index-info"], &self.entry)
        };
    }
}

/// From the top of the working tree, as git knows it.
pub fn path(board: &Board, id: &str) -> Result<String> {
    let top = fs_err::canonicalize(board.git().root)?;
    let file = board.files.path(id);
    let real = file.canonicalize().unwrap_or(file);
    let inside = real.strip_prefix(top).context("the task's file lies outside the repository")?;
    Ok(inside.to_string_lossy().into_owned())
}

/// Its text as it is now, with its own line ends.
pub fn read(board: &Board, id: &str) -> Option<String> {
    std::fs::read_to_string(board.files.path(id)).ok()
}

pub fn parse(board: &Board, id: &str, text: &str) -> Result<Task> {
    Ok(board.files.edited(id, plain(text), [])?.0)
}

/// The task as `commit` has it.
pub fn at(board: &Board, id: &str, commit: &str) -> Option<Task> {
    let path = path(board, id).ok()?;
    let text = board.git().text(["cat-file", "blob", &format!("{commit}:{path}")]).ok()?;
    parse(board, id, &text).ok()
}

/// With no secret in its notes, whoever wrote them.
pub fn edited(board: &Board, id: &str, text: &str, edits: Vec<Edit>) -> Result<String> {
    let (_, source) = board.files.edited(id, plain(text), edits)?;
    let source = board.files.without_secrets(id, &source)?;
    Ok(if text.contains("\r\n") { source.replace('\n', "\r\n") } else { source })
}

/// Whether git ignores it, so that no commit may hold it.
pub fn is_ignored(git: &Git, path: &str, base: &str) -> Result<bool> {
    Ok(!has_file(git, base, path) && !git.ignored(format!("{path}\0").as_bytes())?.is_empty())
}

fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}
