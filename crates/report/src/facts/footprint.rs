//! What the calls of a turn or a run left behind, as the timeline has it: edits and commits.

use std::collections::HashSet;

use state::time::Timestamp;
use timeline::{Call, File, FileChange, GitChange, GitPart, History, Purpose, Record, Standing};

use super::commits::Commits;
use super::edits;
use super::piece::Piece;
use super::sources::Sources;
use crate::model;

/// One look's changes, and the call that they are put down to.
#[derive(Clone, Copy)]
pub struct Deed<'a> {
    pub record: &'a Record,
    pub call: &'a Call,
}

/// A stretch of the timeline, with the commits that were made in it.
pub struct Past {
    pub history: History,
    commits: Commits,
}

impl Past {
    pub fn since(sources: &Sources, since: Timestamp) -> Self {
        let history = sources.history(since);
        let moves = history.records().iter().flat_map(moves);
        let tips: Vec<_> = moves.filter_map(commit_after).collect();
        let began = deeds(&history).map(|deed| deed.call.time).min().unwrap_or(since);
        let commits = sources.git.as_ref().map(|git| Commits::read(git, &tips, began));
        let commits = commits.and_then(|commits| sources.or_gap(commits)).unwrap_or_default();
        Self { history, commits }
    }

    /// Gives the piece its edits, commits and undo command. `head` is the commit that it began on,
    /// if that is known. Returns when it last changed a file.
    pub fn fill(
        &self,
        sources: &Sources,
        piece: &mut Piece,
        deeds: &[Deed],
        head: Option<&str>,
    ) -> Option<Timestamp> {
        let mut known: HashSet<_> = head.into_iter().collect();
        let mut changes = Vec::new();
        let mut last_change = None;
        for Deed { record, call } in deeds {
            let commits = &mut piece.work.commits;
            let made_before = commits.len();
            known.extend(moves(record).filter_map(|moved| moved.before.as_deref()));
            for tip in moves(record).filter_map(commit_after) {
                let is_known = |id: &str| known.contains(id) || commits.iter().any(|c| c.id == id);
                let made = self.commits.line(tip, call.time, is_known);
                commits.extend(made);
            }
            // What a switch or a pull brings in is nobody's edit.
            let takes_in = commits.len() == made_before && changes_checkout(record);
            let own = record.files.iter().filter(|change| edits::is_work(change));
            piece.took_in_commits |= takes_in && own.clone().any(is_between_commits);
            for change in own.filter(|change| !(takes_in && is_between_commits(change))) {
                changes.push((*call, change));
                last_change = Some(record.time);
            }
        }
        piece.edits = edits::of_changes(&sources.tree, changes.iter().map(|(_, change)| *change));
        if !piece.edits.is_empty() && !self.is_undone(&changes) {
            let call = changes.iter().rfind(|(call, _)| call.purpose != Purpose::Undo);
            piece.work.undo = call.map(|(call, _)| format!("tenter undo --turn {}", call.id));
        }
        last_change
    }

    /// Whether every file is as it was before its first change.
    fn is_undone(&self, changes: &[(&Call, &FileChange)]) -> bool {
        let mut seen = HashSet::new();
        let mut firsts = changes.iter().filter(|(_, change)| seen.insert(&change.name));
        firsts.all(|(_, first)| {
            let last = self.history.changes_of(&first.name).next_back();
            last.is_some_and(|(_, last)| File::is_like(last.after.as_ref(), first.before.as_ref()))
        })
    }
}

/// Oldest first. What changed while a check ran is the check's, and a change that several agents
/// may have made is a deed of each.
pub fn deeds(history: &History) -> impl Iterator<Item = Deed<'_>> {
    let is_checks =
        |record: &&Record| record.cause.calls().iter().any(|call| call.purpose == Purpose::Check);
    history.records().iter().filter(move |record| !is_checks(record)).flat_map(|record| {
        let calls = record.cause.calls();
        let is_first_of_its_owner = move |(at, call): &(usize, &Call)| {
            let has_same_owner = |other: &Call| match call.by.run.as_str() {
                "" => other.by.run.is_empty() && other.by.session == call.by.session,
                run => other.by.run == run,
            };
            !calls[..*at].iter().any(has_same_owner)
        };
        let own = calls.iter().enumerate().filter(is_first_of_its_owner);
        own.map(move |(_, call)| Deed { record, call })
    })
}

/// The changes of `HEAD` and of branches in the tree's own repository.
fn moves(record: &Record) -> impl Iterator<Item = &GitChange> {
    record.git.iter().filter(|change| {
        let is_branch =
            matches!(&change.part, GitPart::Ref(name) if name.starts_with("refs/heads/"));
        change.repository.is_top() && (is_branch || change.part == GitPart::Head)
    })
}

fn commit_after(moved: &GitChange) -> Option<&str> {
    moved.after.as_deref().filter(|after| !after.starts_with("refs/"))
}

/// Starting a branch moves `HEAD` too, and leaves the files as they are.
fn changes_checkout(record: &Record) -> bool {
    let starts_branch = moves(record).any(|moved| moved.before.is_none());
    moves(record).next().is_some() && !starts_branch
}

fn is_between_commits(change: &FileChange) -> bool {
    change.before.iter().chain(&change.after).all(|file| file.standing == Standing::Committed)
}

/// How work stands of which the timeline has nothing, though it may have changed files.
pub fn unknown_changes(sources: &Sources) -> (model::Standing, Option<String>) {
    sources.gap(
        "The timeline does not cover all of this work, so some of its files are not listed. \
         It keeps 30 days, on the machine where the work was done.",
    );
    (model::Standing::Unverified, Some("what it changed is not on record".into()))
}
