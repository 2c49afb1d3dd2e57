//! What taking some changes back would do.

use state::time::Timestamp;

use crate::file::{File, Kind};
use crate::name::Name;
use crate::record::GitChange;

#[derive(Debug, Default)]
pub struct Plan {
    /// Sorted by name.
    pub files: Vec<FileStep>,
    pub git: Vec<GitStep>,
    pub left: Vec<LeftAlone>,
}

#[derive(Clone, Debug)]
pub struct FileStep {
    pub name: Name,
    pub now: Option<File>,
    pub to: Option<File>,
    /// What stands there is not what the call left. It is saved first, like all that is replaced.
    pub changed_since: bool,
    /// For a live file, the time that the version is from.
    pub as_of: Option<Timestamp>,
    /// The file has no copy, but was only moved, and stands here now.
    pub moved_to: Option<Name>,
}

impl FileStep {
    pub(super) fn new(name: Name, now: Option<File>, to: Option<File>) -> Self {
        Self { name, now, to, changed_since: false, as_of: None, moved_to: None }
    }

    /// Such a step needs no copy, either to restore from or to save first.
    pub(super) fn changes_only_mode(&self) -> bool {
        let is_same = |(now, to): (File, File)| {
            now.kind == Kind::Regular && to.kind == Kind::Regular && now.id == to.id
        };
        self.now.zip(self.to).is_some_and(is_same)
    }
}

/// `after` is how it is now, and `before` how it will be.
pub type GitStep = GitChange;

#[derive(Clone, Debug)]
pub struct LeftAlone {
    /// A path, or words such as "the branch spike".
    pub what: String,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It was too large to copy, or the copy has been pruned.
    NoCopy,
    /// What stands there now cannot be saved first.
    CannotSave,
    /// It changes by itself, and was neither lost nor named.
    Live,
    Open,
    /// A ref has moved on. This is the commit that it was at.
    MovedOn(String),
    Failed(String),
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.git.is_empty()
    }

    pub(super) fn leave(&mut self, what: impl ToString, reason: Reason) {
        self.left.push(LeftAlone { what: what.to_string(), reason });
    }
}
