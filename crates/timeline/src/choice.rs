//! Which entries a person means by `last`, by `--turn` and by an id.

use crate::call::{Call, Purpose};
use crate::file::File;
use crate::history::Entry;
use crate::name::Name;
use crate::record::{FileChange, GitChange, GitPart};

/// All entries, oldest first, narrowed to some paths if any are given.
pub struct Choice<'a> {
    pub entries: &'a [Entry],
    pub paths: &'a [Name],
}

impl<'a> Choice<'a> {
    /// Whether the entry is a call that changed something worth showing. A live file changes
    /// during every call, and a file in a temp folder is nobody's work. Nor is an empty folder, such
    /// as a client's sandbox makes to mount over.
    pub fn counts(&self, entry: &Entry) -> bool {
        let counts = |change: &FileChange| {
            if !self.paths.is_empty() {
                return self.includes(change) && !change.is_void();
            }
            let is_scratch = change.name.is_outside()
                && change.before.is_none()
                && effects::is_scratch(change.name.path());
            change.lost || change.live.is_none() && !is_scratch && !change.is_of_folder()
        };
        let has_git_changes = self.paths.is_empty() && !entry.git.is_empty();
        entry.call.is_some() && (has_git_changes || entry.files.iter().any(counts))
    }

    /// Whether the entry changed anything at the paths, if there are any.
    pub fn is_touched_by(&self, entry: &Entry) -> bool {
        let is_there = |change: &GitChange| {
            let name = match &change.part {
                GitPart::Staged(name) => name.clone(),
                _ => change.repository.join(b".git"),
            };
            self.paths.iter().any(|path| name.is_within(path))
        };
        self.paths.is_empty()
            || entry.files.iter().any(|change| self.includes(change))
            || entry.git.iter().any(is_there)
    }

    /// Whether a word that could be an id or a path is the path that this choice is narrowed to.
    pub fn is_path(&self, word: &str) -> bool {
        let is_id =
            word.eq_ignore_ascii_case("last") || !self.by_id(&word.to_lowercase()).is_empty();
        !is_id && self.entries.iter().any(|entry| self.is_touched_by(entry))
    }

    fn includes(&self, change: &FileChange) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|path| change.name.is_within(path))
    }

    fn newest_first(&self) -> impl Iterator<Item = (usize, &'a Entry)> {
        self.entries.iter().enumerate().rev().filter(|(_, entry)| self.counts(entry))
    }

    /// The latest loss that has not been made good, or with none the latest change. Straight after
    /// an undo it is that undo, unless that left a part of its loss for a second try.
    pub fn last(&self) -> Option<&'a Entry> {
        let (_, latest) = self.newest_first().next()?;
        let mut losses = self.newest_first().filter(|(at, _)| self.has_standing_loss(*at));
        let is_meant = |entry: &Entry| {
            !is_undo(latest) || entry.files.iter().any(|change| brings_back(latest, change))
        };
        let loss = losses.next().map(|(_, entry)| entry).filter(|entry| is_meant(entry));
        Some(loss.unwrap_or(latest))
    }

    /// The agent's latest change, if that came after `entry`.
    pub fn latest_after(&self, entry: &Entry) -> Option<&'a Entry> {
        let (_, latest) = self.newest_first().next()?;
        (latest.time > entry.time && !is_undo(latest)).then_some(latest)
    }

    /// Whether the entry at this place lost something that no later one brought back.
    pub fn has_standing_loss(&self, at: usize) -> bool {
        let entry = &self.entries[at];
        let later = &self.entries[at + 1..];
        if is_undo(entry) {
            return false;
        }
        let file_is_back = |lost: &FileChange| later.iter().any(|entry| brings_back(entry, lost));
        let git_is_back = |lost: &GitChange| {
            let mut changes = later.iter().flat_map(|entry| &entry.git);
            changes.any(|change| {
                change.repository == lost.repository
                    && change.part == lost.part
                    && change.after == lost.before
            })
        };
        entry
            .files
            .iter()
            .any(|change| change.lost && self.includes(change) && !file_is_back(change))
            || self.paths.is_empty()
                && entry.git.iter().any(|change| change.lost && !git_is_back(change))
    }

    /// The calls of the last turn that changed something, oldest first.
    pub fn last_turn(&self) -> Vec<&'a Entry> {
        let call_of = |entry: &'a Entry| entry.call.as_ref().filter(|call| call.is_agents());
        let Some(last) = self.newest_first().find_map(|(_, entry)| call_of(entry)) else {
            return Vec::new();
        };
        self.calls_where(|call| share_a_turn(last, call))
    }

    /// The calls of the turn that the call with this whole id belongs to, oldest first. All of a
    /// routine's run is one turn.
    pub fn turn_of(&self, id: &str) -> Vec<&'a Entry> {
        let named = self.entries.iter().rfind(|entry| entry.id == id);
        match named.and_then(|entry| entry.call.as_ref()) {
            None => Vec::new(),
            Some(named) if named.by.run.is_empty() => {
                self.calls_where(|call| share_a_turn(named, call))
            }
            Some(named) => self.calls_where(|call| call.by.run == named.by.run),
        }
    }

    fn calls_where(&self, is_wanted: impl Fn(&Call) -> bool) -> Vec<&'a Entry> {
        self.entries.iter().filter(|entry| entry.call.as_ref().is_some_and(&is_wanted)).collect()
    }

    /// Those whose id starts so. Of several with one id, the latest.
    pub fn by_id(&self, start: &str) -> Vec<&'a Entry> {
        let mut found = Vec::<&Entry>::new();
        for entry in self.entries.iter().rev().filter(|entry| entry.id.starts_with(start)) {
            if found.iter().all(|later| later.id != entry.id) {
                found.push(entry);
            }
        }
        found
    }
}

/// The checks that ended a turn go back with it.
fn share_a_turn(one: &Call, other: &Call) -> bool {
    match &one.turn {
        Some(turn) => other.turn.as_ref() == Some(turn),
        None => other.is_agents() && other.turn.is_none() && other.by.session == one.by.session,
    }
}

fn is_undo(entry: &Entry) -> bool {
    entry.call.as_ref().is_some_and(|call| call.purpose == Purpose::Undo)
}

/// Whether `entry` left the path as it was before the `earlier` change.
fn brings_back(entry: &Entry, earlier: &FileChange) -> bool {
    let Ok(at) = entry.files.binary_search_by(|change| change.name.cmp(&earlier.name)) else {
        return false;
    };
    match (earlier.before, entry.files[at].after) {
        // A short id does not outlast being written back.
        (Some(was), Some(is)) if !was.id.is_of_content() || !is.id.is_of_content() => {
            is_undo(entry) && (was.kind, was.size) == (is.kind, is.size)
        }
        (was, is) => File::is_like(was.as_ref(), is.as_ref()),
    }
}
