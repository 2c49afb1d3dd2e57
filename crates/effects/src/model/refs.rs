//! What a script does to the branches and the stash of each repository.

use std::collections::BTreeMap;
use std::path::PathBuf;

use shell::Command;

use crate::effect::{GitAction, GitEffect};

/// Each question is about the repository of `effect`, as it is when `command` starts.
#[derive(Default)]
pub struct Refs(BTreeMap<Option<PathBuf>, Repository>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StashChange {
    Pushed,
    Applied,
}

/// The numbers are ids of commands.
#[derive(Default)]
struct Repository {
    checked_out: BTreeMap<usize, String>,
    stash: BTreeMap<usize, StashChange>,
    /// When each branch was first merged, pushed or tagged.
    kept: BTreeMap<String, usize>,
}

impl Refs {
    pub(crate) fn apply(&mut self, by: usize, effect: &GitEffect) {
        let repository = self.0.entry(effect.repository.clone()).or_default();
        match &effect.action {
            GitAction::Switch(branch) => _ = repository.checked_out.insert(by, branch.clone()),
            GitAction::KeepBranch(branch) | GitAction::Push(branch) => {
                _ = repository.kept.entry(branch.clone()).or_insert(by)
            }
            GitAction::Stash => _ = repository.stash.insert(by, StashChange::Pushed),
            GitAction::Unstash => _ = repository.stash.insert(by, StashChange::Applied),
            _ => {}
        }
    }

    /// `None` if the script has not switched branches.
    pub fn checked_out(&self, effect: &GitEffect, command: &Command) -> Option<&str> {
        let (_, branch) =
            self.0.get(&effect.repository)?.checked_out.range(..command.id).next_back()?;
        Some(branch)
    }

    pub fn last_stash_change(&self, effect: &GitEffect, command: &Command) -> Option<StashChange> {
        let (_, change) = self.0.get(&effect.repository)?.stash.range(..command.id).next_back()?;
        Some(*change)
    }

    /// Whether `branch`, by this very name, was merged, pushed or tagged.
    pub fn is_kept(&self, branch: &str, effect: &GitEffect, command: &Command) -> bool {
        let kept =
            self.0.get(&effect.repository).and_then(|repository| repository.kept.get(branch));
        kept.is_some_and(|by| *by < command.id)
    }
}
