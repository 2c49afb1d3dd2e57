//! The table of stamps: what the last look knew of every file. It is a cache. Without it the next
//! look starts afresh, and the log loses only the changes since the last one.

mod folder;
mod memory;
mod storage;
#[expect(clippy::module_inception, reason = "it holds the type that the folder is about")]
mod table;

pub(crate) use folder::{Folder, Keeping, Row, Rows};
pub(crate) use memory::{Live, LiveVersion, OpenCall, Repository, Setting, Worktree};
pub(crate) use storage::Storage;
pub(crate) use table::{Finder, Table};
