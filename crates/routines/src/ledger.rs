//! The changes of a run, step by step, and who else has had a hand in those files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use state::time::Timestamp;
use timeline::{Actor, Call, Change, Purpose, Snapshot, Tree};

use crate::authorship::{Author, is_harmless};

/// One piece of work that changed files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// When `before` was taken.
    #[serde(default)]
    pub time: Timestamp,
    /// The ids of kept snapshots.
    pub before: String,
    pub after: String,
    pub authors: BTreeMap<String, Author>,
    /// The paths that the person was asked to see to, and that no rollback touches.
    #[serde(default)]
    pub left: BTreeSet<String>,
}

/// What the work since some mark has changed in one file.
pub struct Written {
    pub change: Change,
    pub ownership: Ownership,
    /// When the first work on it began.
    since: Timestamp,
    /// It also changed while none of the run's work was under way.
    has_gap: bool,
}

/// What a rollback may do with a file. The later ones outweigh the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ownership {
    /// It is taken back.
    Ours,
    /// It is taken back, and the person is told.
    ProbablyOurs,
    /// It may as well be someone else's, so the run stops.
    Doubtful,
    /// Someone else is known to have written it too, so the run stops.
    Shared,
}

impl From<Author> for Ownership {
    fn from(author: Author) -> Self {
        match author {
            Author::Step => Self::Ours,
            Author::Reworked | Author::Tool | Author::Probably => Self::ProbablyOurs,
            Author::Doubtful => Self::Doubtful,
            Author::Shared => Self::Shared,
        }
    }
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

    pub fn add(&mut self, entry: Entry) {
        if !entry.authors.is_empty() {
            self.0.push(entry);
        }
    }

    /// The paths that such authors changed since `mark`.
    pub fn paths(&self, mark: usize, by: impl Fn(Author) -> bool) -> BTreeSet<&str> {
        let authors = self.0.iter().skip(mark).flat_map(|entry| &entry.authors);
        authors.filter(|(_, author)| by(**author)).map(|(path, _)| path.as_str()).collect()
    }

    /// The net changes of the work since `mark`.
    pub fn changes(&self, tree: &Tree, mark: usize) -> Result<Vec<Change>> {
        Ok(self.since(tree, mark)?.into_iter().map(|file| file.change).collect())
    }

    fn since(&self, tree: &Tree, mark: usize) -> Result<Vec<Written>> {
        let mut files = BTreeMap::<String, Written>::new();
        for entry in self.0.iter().skip(mark) {
            for change in tree.changes(&kept(tree, &entry.before)?, &kept(tree, &entry.after)?)? {
                let Some(&author) = entry.authors.get(&change.path) else { continue };
                if entry.left.contains(&change.path) || !author.is_sure() && is_harmless(&change) {
                    continue;
                }
                let ownership = Ownership::from(author);
                if let Some(file) = files.get_mut(&change.path) {
                    file.has_gap |= file.change.after != change.before;
                    file.change.after = change.after;
                    file.ownership = file.ownership.max(ownership);
                } else {
                    let file = Written { change, ownership, since: entry.time, has_gap: false };
                    files.insert(file.change.path.clone(), file);
                }
            }
        }
        Ok(files.into_values().filter(|file| file.change.before != file.change.after).collect())
    }

    /// What a rollback of the `run` to `mark` would take back, with the tree as it is `now`.
    pub fn standing(
        &self,
        tree: &Tree,
        mark: usize,
        now: &Snapshot,
        run: &Actor,
    ) -> Result<Vec<Written>> {
        let Some(first) = self.0.get(mark) else {
            return Ok(Vec::new());
        };
        let now = tree.changes(&kept(tree, &first.before)?, now)?;
        let now: BTreeMap<_, _> =
            now.into_iter().map(|change| (change.path, change.after)).collect();
        let mut files = self.since(tree, mark)?;
        // The person, or a rollback that was killed, may have put one back already.
        files.retain(|file| now.contains_key(&file.change.path));
        for file in &mut files {
            if file.has_gap || now[&file.change.path] != file.change.after {
                file.ownership = file.ownership.max(file.between_steps(tree, run)?);
            }
        }
        Ok(files)
    }

    /// No later rollback touches these.
    pub fn leave(&mut self, paths: &[String]) {
        self.0.iter_mut().for_each(|entry| entry.left.extend(paths.iter().cloned()));
    }

    pub fn is_left(&self, path: &str) -> bool {
        self.0.iter().any(|entry| entry.left.contains(path))
    }

    /// The work since `mark` has been taken back.
    pub fn truncate(&mut self, mark: usize) {
        self.0.truncate(mark);
    }
}

impl Written {
    /// Whose the changes were that no step made. A check may format a file, or update a lock file.
    fn between_steps(&self, tree: &Tree, run: &Actor) -> Result<Ownership> {
        let name = self.change.name();
        let history = tree.history_of(std::slice::from_ref(&name), self.since)?;
        let is_ours = |call: &Call| call.by.works_with(run) || call.purpose == Purpose::Check;
        let is_only_ours = history.authors(&name, is_ours).are_only_us();
        Ok(if is_only_ours { Ownership::ProbablyOurs } else { Ownership::Shared })
    }
}
