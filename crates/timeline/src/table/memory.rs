//! What a look remembers besides the files.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use git::Version;
use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};

use crate::call::Call;
use crate::file::{File, Stamp};
use crate::name::Name;
use crate::question::Question;
use crate::worth;

/// A call that nobody has closed by now never will be.
const LONGEST_CALL: Duration = Duration::from_secs(4 * 60 * 60);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// By the top of each one's working tree. The tree's own top is always there, git or no git.
    pub repositories: BTreeMap<Name, Repository>,
    /// By the name of the main file, which its journals go with.
    pub live: BTreeMap<Name, Live>,
    /// The linked worktrees inside the tree, by their tops.
    #[serde(default)]
    pub worktrees: BTreeMap<Name, Worktree>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    /// Of its `.git` file, which tells it from another in the same place.
    pub identity: Option<String>,
    /// Its folder in the repository's `.git`.
    pub git_dir: Name,
    /// Only that folder is left of it.
    pub is_gone: bool,
    /// When we last had its own timeline take a look, and what that took.
    pub last_look: Option<(Timestamp, Duration)>,
}

/// A hook, the config or the excludes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub stamp: Stamp,
    pub file: File,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    /// Tells its `.git` from another in the same place. `None` for a top that has no repository.
    pub identity: Option<String>,
    /// Where that is. A submodule's lies in the `.git` of the repository around it.
    pub git_dir: Option<Name>,
    /// Of git's own files when it was last asked. `None` until it has answered.
    pub stamps: Option<git::Stamps>,
    /// Of the entries of its index, which a mere refresh of the index leaves as they are.
    pub index_digest: u64,
    /// Why git could not be asked.
    pub fault: Option<String>,
    pub head: Option<String>,
    /// The tracked paths that may not be as the last commit has them, each with that version.
    pub committed: BTreeMap<Name, Option<Version>>,
    #[serde(default)]
    pub settings: BTreeMap<Name, Setting>,
}

/// An ignored file that changes between calls, such as a running server's database.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub last_change: Timestamp,
    pub changes: u32,
    /// Oldest first.
    pub versions: Vec<LiveVersion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveVersion {
    pub time: Timestamp,
    /// The main file and its journals, copied together.
    pub files: BTreeMap<Name, File>,
}

/// Kept apart from [`Memory`], since it changes at every call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    pub open: Vec<OpenCall>,
    /// The ids of the last calls that a guard denied. It may do so before they are opened.
    pub denied: Vec<String>,
    /// In a tree that is too large for a look at every call: when the last ended, and what it took.
    pub last_look: Option<(Timestamp, Duration)>,
    /// The time of the log's last record. Later ones are later still, even if the clock is set
    /// back.
    pub last_record: Option<Timestamp>,
    /// What the store has grown by since it was last pruned.
    pub bytes_added: u64,
}

/// A call whose changes may not all have been seen yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenCall {
    pub call: Call,
    pub named: BTreeSet<Name>,
    pub anywhere: bool,
    /// Those of `named` that the table does not cover.
    pub uncovered: BTreeSet<Name>,
    /// What stood at and below the uncovered paths before the call.
    pub outside: BTreeMap<Name, File>,
    /// The process that would close it, if it is known.
    pub owner: Option<u32>,
    pub in_background: bool,
    /// It has returned, but no look has been taken since.
    pub ended: bool,
    pub lost_something: bool,
    /// A guard has put it to the person, and the log does not yet say when it began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<Question>,
}

impl OpenCall {
    /// It has no reach yet.
    pub fn new(call: &Call) -> Self {
        Self {
            call: call.clone(),
            named: BTreeSet::new(),
            anywhere: false,
            uncovered: BTreeSet::new(),
            outside: BTreeMap::new(),
            owner: if call.is_agents() {
                clients::calling_process()
            } else {
                Some(std::process::id())
            },
            in_background: false,
            ended: false,
            lost_something: false,
            question: None,
        }
    }

    pub fn is_abandoned(&self) -> bool {
        time::since(self.call.time) > LONGEST_CALL
            || self.owner.is_some_and(|pid| !process::exists(pid))
    }

    /// Whether the path is compared with `outside` when the call ends.
    pub fn has_read(&self, name: &Name) -> bool {
        self.outside.contains_key(name) || name.ancestors().any(|up| self.uncovered.contains(up))
    }

    pub fn names(&self, name: &Name) -> bool {
        name.ancestors().any(|above| self.named.contains(above))
    }
}

impl Memory {
    pub fn is_live(&self, name: &Name) -> bool {
        let group = || self.live.get(&worth::database_of(name));
        !self.live.is_empty() && group().is_some_and(|live| !live.versions.is_empty())
    }

    /// Every version of every live file.
    pub fn live_files(&self) -> impl Iterator<Item = &File> {
        let versions = self.live.values().flat_map(|live| &live.versions);
        versions.flat_map(|version| version.files.values())
    }

    /// Whether `name` is the whole of a repository's own folder, which its mirror stands for.
    pub fn is_git_folder(&self, name: &Name) -> bool {
        self.repositories.values().any(|known| known.git_dir.as_ref() == Some(name))
    }

    /// Has the next look at everything ask git all about the repository around `folder`.
    pub fn distrust(&mut self, folder: &Name) {
        let top = self.repository_of(folder);
        if let Some(repository) = self.repositories.get_mut(&top) {
            repository.index_digest = 0;
            repository.stamps.iter_mut().for_each(|stamps| stamps.rules = 0);
        }
    }

    /// The top of the innermost repository around `folder`.
    pub fn repository_of(&self, folder: &Name) -> Name {
        let top = folder.ancestors().find(|above| self.repositories.contains_key(*above));
        Name::new(top.unwrap_or_default())
    }
}
