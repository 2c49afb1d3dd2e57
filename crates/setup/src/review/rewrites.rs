//! The files that changed during a trial, and putting them back.

use std::collections::BTreeSet;

use anyhow::Result;
use config::test_code::is_code;
use state::time::Timestamp;
use timeline::{Actor, Entry, FileChange, Name, Purpose, Standing, Tree};

/// What was changed or deleted while a check ran, other than its own caches and reports.
#[derive(Default)]
pub struct Rewrites {
    pub names: BTreeSet<Name>,
    /// The entry of the timeline that put them back, and holds what it replaced.
    pub undo: Option<String>,
    /// Those that had no copy.
    pub left: Vec<String>,
    /// New files that git does not ignore. They stay, since the person may have made them.
    pub created: Vec<Name>,
}

impl Rewrites {
    /// Puts back what checks have rewritten since `began`.
    pub fn put_back(tree: &Tree, began: Timestamp) -> Result<Self> {
        tree.snapshot()?;
        let mut entries = tree.entries()?;
        entries.retain(|entry| entry.call.as_ref().is_some_and(|call| call.time >= began));
        let is_check =
            |entry: &&Entry| entry.call.as_ref().is_some_and(|call| call.purpose == Purpose::Check);
        let changes = entries.iter().filter(is_check).flat_map(|entry| &entry.files);
        let new = changes.clone().filter(|change| is_new_to_git(change));
        let created = new.map(|change| change.name.clone()).collect();
        let rewrites: Vec<_> = changes.filter(|change| is_of_work(change)).collect();
        if rewrites.iter().all(|change| may_be_report(change)) {
            return Ok(Self { created, ..Self::default() });
        }
        let names: BTreeSet<_> = rewrites.iter().map(|change| change.name.clone()).collect();
        let entries: Vec<_> = entries.iter().collect();
        let mut plan = tree.plan_undo(&entries, &Vec::from_iter(names.iter().cloned()))?;
        plan.git.clear();
        let undo = if plan.is_empty() {
            None
        } else {
            Some(tree.undo("putting back what a trial rewrote", Actor::default(), &mut plan)?)
        };
        let left = plan.left.into_iter().map(|left| left.what).collect();
        Ok(Self { names, undo, left, created })
    }

    /// Gives back the files that a second run left alone, since the person saved those. Returns
    /// them.
    pub fn give_back_all_but(&self, again: &Self, tree: &Tree) -> Result<Vec<Name>> {
        let saved: Vec<_> = self.names.difference(&again.names).cloned().collect();
        if saved.is_empty() {
            return Ok(saved);
        }
        let entries = tree.entries()?;
        if let Some(undo) = entries.iter().find(|entry| Some(&entry.id) == self.undo.as_ref()) {
            let mut plan = tree.plan_undo(&[undo], &saved)?;
            tree.undo("giving back what you saved during a trial", Actor::default(), &mut plan)?;
        }
        Ok(saved)
    }
}

fn is_of_work(change: &FileChange) -> bool {
    let is_file = change.before.is_some() && !change.is_of_folder();
    is_file && !change.is_void() && (is_tracked(change) || change.is_of_unsaved_work())
}

fn is_new_to_git(change: &FileChange) -> bool {
    let is_untracked = change.after.is_some_and(|file| file.standing == Standing::Untracked);
    change.before.is_none() && is_untracked && !change.is_of_folder()
}

/// A file that git does not track may well be the check's own.
fn may_be_report(change: &FileChange) -> bool {
    !is_tracked(change) && !change.lost && !is_code(&change.name.to_string())
}

fn is_tracked(change: &FileChange) -> bool {
    change
        .before
        .is_some_and(|file| matches!(file.standing, Standing::Committed | Standing::Edited))
}
