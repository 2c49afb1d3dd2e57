//! The changes of a run, step by step, and taking them back without touching the person's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use effects::generated::is_tool_metadata;
use serde::{Deserialize, Serialize};
use timeline::{Actor, Change, Reverted, Snapshot, Tree};

use crate::Cause;
use crate::authorship::{Author, is_harmless};

/// One piece of work that changed files.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    /// The ids of kept snapshots.
    before: String,
    after: String,
    authors: BTreeMap<String, Author>,
    /// The paths that the person was asked to see to, and that no rollback touches.
    #[serde(default)]
    left: BTreeSet<String>,
}

/// What the work since some mark has changed in all.
#[derive(Default)]
pub struct Net {
    pub changes: Vec<Change>,
    /// Paths that the person may have had a hand in.
    unsure: BTreeSet<String>,
    /// Paths that they surely had.
    pub shared: BTreeSet<String>,
}

/// Oldest first. Its length at some moment is a mark to roll back to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger(Vec<Entry>);

pub fn kept(tree: &Tree, id: &str) -> Result<Snapshot> {
    tree.kept(id)?.context("the copies of this run's files are no longer kept; start a new run")
}

impl Ledger {
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, before: String, after: String, authors: BTreeMap<String, Author>) {
        if !authors.is_empty() {
            self.0.push(Entry { before, after, authors, left: BTreeSet::new() });
        }
    }

    /// The paths that such authors changed since `mark`.
    pub fn paths(&self, mark: usize, by: impl Fn(Author) -> bool) -> BTreeSet<&str> {
        let authors = self.0.iter().skip(mark).flat_map(|entry| &entry.authors);
        authors.filter(|(_, author)| by(**author)).map(|(path, _)| path.as_str()).collect()
    }

    pub fn since(&self, tree: &Tree, mark: usize) -> Result<Net> {
        let (mut net, mut wholes) = (Net::default(), BTreeMap::<String, Change>::new());
        for Entry { before, after, authors, left } in self.0.iter().skip(mark) {
            for change in tree.changes(&kept(tree, before)?, &kept(tree, after)?)? {
                match authors.get(&change.path).filter(|_| !left.contains(&change.path)) {
                    None => continue,
                    Some(Author::Unknown) if is_harmless(&change) => continue,
                    Some(Author::Unknown | Author::Reworked) => {
                        net.unsure.insert(change.path.clone());
                    }
                    Some(Author::Shared) => drop(net.shared.insert(change.path.clone())),
                    Some(_) => {}
                }
                match wholes.get_mut(&change.path) {
                    None => drop(wholes.insert(change.path.clone(), change)),
                    Some(whole) => {
                        net.shared.extend((whole.after != change.before).then_some(change.path));
                        whole.after = change.after;
                    }
                }
            }
        }
        Ok(Net {
            changes: wholes.into_values().filter(|change| change.before != change.after).collect(),
            ..net
        })
    }

    /// Like `since`, and held against the tree as it is now.
    pub fn standing(&self, tree: &Tree, mark: usize) -> Result<Net> {
        let mut net = self.since(tree, mark)?;
        let Some(first) = self.0.get(mark) else {
            return Ok(net);
        };
        let now = tree.changes(&kept(tree, &first.before)?, &tree.snapshot()?)?;
        let now: BTreeMap<_, _> =
            now.into_iter().map(|change| (change.path, change.after)).collect();
        // One that is as it was needs nothing: the person, or a rollback that was killed, has put it back.
        net.changes.retain(|change| now.contains_key(&change.path));
        let edited = net.changes.iter().filter(|change| now[&change.path] != change.after);
        net.shared.extend(edited.map(|change| change.path.clone()));
        net.unsure.retain(|path| now.contains_key(path));
        // The checks themselves bring lock files up to date.
        net.shared.retain(|path| now.contains_key(path) && !is_tool_metadata(path));
        Ok(net)
    }

    /// All or nothing. Returns the checkpoint of what was taken back, if anything was.
    pub fn roll_back(
        &mut self,
        tree: &Tree,
        mark: usize,
        label: &str,
        by: Actor,
    ) -> Result<Option<Reverted>> {
        let Net { changes, unsure, shared } = self.standing(tree, mark)?;
        let doubtful: Vec<_> = unsure.union(&shared).cloned().collect();
        if !doubtful.is_empty() {
            self.0.iter_mut().for_each(|entry| entry.left.extend(doubtful.clone()));
            let files = text::listing(&doubtful, 10);
            let reason = format!(
                "A rollback is due, but {files} may hold edits of yours, and is left as it is."
            );
            return Err(Cause::Unsure.because(reason).into());
        }
        let saved = (!changes.is_empty()).then(|| tree.revert(label, by, &changes)).transpose()?;
        self.0.truncate(mark);
        Ok(saved)
    }
}
