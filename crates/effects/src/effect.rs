//! What commands do, as a small set of typed effects.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::destination::Resource;
use crate::disk::Disk;
use crate::places::Places;
use crate::target::Target;

#[derive(Clone, Debug)]
pub enum Effect {
    Delete(Target),
    /// Replace the content, or create the file.
    Overwrite(Target),
    /// Append, change in place or create: what was there stays.
    Edit(Target),
    /// Have git throw changes away.
    Discard(Target),
    /// Have git keep changes, in a commit, a stash or a patch.
    Save(Target),
    Copy {
        from: PathBuf,
        to: PathBuf,
        moves: bool,
    },
    /// Change mode or owner.
    Permit {
        target: Target,
        to: String,
        recursive: bool,
    },
    /// Put the content on standard output.
    Read(Target),
    /// Put the content on the network.
    Send(Target),
    Git(GitEffect),
    /// Run a statement that empties or drops data, in this file if the database is one.
    WipeData {
        statement: String,
        file: Option<Target>,
        /// The table or database, if the statement names just one.
        object: Option<Resource>,
    },
    /// Run a statement that changes as many rows as its condition finds.
    Sweep(String),
}

impl Effect {
    /// What it removes or replaces.
    pub fn destroys(&self) -> Option<&Target> {
        match self {
            Self::Delete(target) | Self::Overwrite(target) | Self::Discard(target) => Some(target),
            Self::WipeData { file, .. } => file.as_ref(),
            _ => None,
        }
    }

    /// What it changes in any way, apart from the source of a move.
    pub fn changes(&self) -> Option<&Target> {
        match self {
            Self::Edit(target) | Self::Permit { target, .. } => Some(target),
            _ => self.destroys(),
        }
    }

    /// The path at and below which it changes anything, the source of a move included.
    pub fn changed_path(&self) -> Option<&Path> {
        self.changes().and_then(Target::root).or(self.moves_away())
    }

    pub fn moves_away(&self) -> Option<&Path> {
        if let Self::Copy { from, moves: true, .. } = self { Some(from) } else { None }
    }

    pub fn show(&self, places: &Places, disk: &dyn Disk) -> String {
        let (verb, target) = match self {
            Self::Delete(target) => ("delete", target),
            Self::Overwrite(target) => ("overwrite", target),
            Self::Edit(target) => ("edit", target),
            Self::Discard(target) => ("discard changes to", target),
            Self::Save(target) => ("save changes to", target),
            Self::Permit { target, .. } => ("change permissions of", target),
            Self::Read(target) => ("read", target),
            Self::Send(target) => ("send", target),
            Self::Copy { from, to, moves } => {
                return format!(
                    "{} {} to {}",
                    if *moves { "move" } else { "copy" },
                    places.show(from),
                    places.show(to)
                );
            }
            Self::Git(effect) => return effect.action.to_string(),
            Self::WipeData { statement, .. } | Self::Sweep(statement) => {
                return format!("run `{statement}`");
            }
        };
        format!("{verb} {}", target.show(places, disk))
    }
}

/// The remote branch that the current one follows.
pub const UPSTREAM: &str = "@{u}";

#[derive(Clone, Debug)]
pub struct GitEffect {
    /// The top of the working tree, if it is there already.
    pub repository: Option<PathBuf>,
    pub action: GitAction,
}

/// Where a branch is named, `HEAD` is the current one and `*` is any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitAction {
    Switch(String),
    /// Delete these branches, or point them at `to`.
    DropBranches {
        names: Vec<String>,
        to: Option<String>,
    },
    /// Merge or tag this branch, so that its commits outlive it.
    KeepBranch(String),
    /// Send the commits of this branch or tag to a remote.
    Push(String),
    Stash,
    Unstash,
    /// Drop the stash of this name, or any.
    DropStash(Option<String>),
    /// Drop the commits that a rebase has made so far.
    AbortRebase,
    /// Put `source` in the place of a remote's branch, or with no source delete it.
    ForcePush {
        remote: String,
        branch: String,
        source: Option<String>,
    },
    SkipHooks,
}

impl fmt::Display for GitAction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(branch) => write!(out, "switch to {branch}"),
            Self::DropBranches { names, to: None } => {
                write!(out, "delete the branch {}", names.join(", "))
            }
            Self::DropBranches { names, to: Some(to) } => {
                write!(out, "point {} at {to}", names.join(", "))
            }
            Self::KeepBranch(branch) => write!(out, "keep the commits of {branch}"),
            Self::Push(branch) => write!(out, "push {branch}"),
            Self::Stash => write!(out, "add a stash"),
            Self::Unstash => write!(out, "apply a stash"),
            Self::DropStash(_) => write!(out, "drop a stash"),
            Self::AbortRebase => write!(out, "give up the rebase"),
            Self::ForcePush { remote, branch, source } => {
                write!(
                    out,
                    "{} {branch} on {remote}",
                    if source.is_none() { "delete" } else { "overwrite" }
                )
            }
            Self::SkipHooks => write!(out, "skip the repository's hooks"),
        }
    }
}
