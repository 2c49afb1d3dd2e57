//! The log read back: who changed a file, and what each call did.

use std::collections::{BTreeMap, HashMap};

use state::time::Timestamp;

use crate::call::{Call, Purpose};
use crate::file::{Id, Standing};
use crate::name::Name;
use crate::record::{Cause, FileChange, GitChange, GitPart, Record};

/// A stretch of the log.
#[derive(Default)]
pub struct History {
    records: Vec<Record>,
    /// For each path, the record and the change in it, oldest first.
    by_name: BTreeMap<Name, Vec<(usize, usize)>>,
    /// The unsaved files that went, by the time of their record and their content.
    departed: HashMap<(Timestamp, Id), Name>,
    /// Where and when each unsaved content was removed or reset, unless it has come back there.
    discarded: HashMap<Id, (Name, Timestamp)>,
}

/// Who had a hand in a file, seen from one piece of work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Authors {
    /// One of our calls named it, and changed it.
    pub us: bool,
    /// It changed during one of our calls that may write anywhere. The person or another session
    /// may have written then too, so each caller decides what this means to it.
    pub probably_us: bool,
    /// It changed between calls.
    pub person: bool,
    /// It changed during a call that is not ours.
    pub others: bool,
}

impl Authors {
    /// We named it or probably changed it, whoever else did too.
    pub fn include_us(self) -> bool {
        self.us || self.probably_us
    }

    /// Someone else is known to have changed it.
    pub fn include_someone_else(self) -> bool {
        self.person || self.others
    }

    pub fn are_only_us(self) -> bool {
        self.include_us() && !self.include_someone_else()
    }

    fn add(&mut self, cause: &Cause, is_ours: &impl Fn(&Call) -> bool) {
        let hand = match cause {
            Cause::Person => &mut self.person,
            Cause::Named(calls) if calls.iter().any(is_ours) => &mut self.us,
            Cause::During(calls) if calls.iter().any(is_ours) => &mut self.probably_us,
            Cause::Named(_) | Cause::During(_) => &mut self.others,
        };
        *hand = true;
    }
}

/// All that one call changed, or that changed between two calls.
#[derive(Clone, Debug)]
pub struct Entry {
    pub id: String,
    /// When its last change was seen.
    pub time: Timestamp,
    /// `None` for the person's own changes.
    pub call: Option<Call>,
    pub files: Vec<FileChange>,
    pub git: Vec<GitChange>,
}

impl History {
    pub(crate) fn new(records: Vec<Record>) -> Self {
        let mut by_name = BTreeMap::<Name, Vec<_>>::new();
        let mut departed = HashMap::new();
        for (record_at, record) in records.iter().enumerate() {
            for (change_at, change) in record.files.iter().enumerate() {
                by_name.entry(change.name.clone()).or_default().push((record_at, change_at));
                if let (Some(before), None) = (change.before, change.after)
                    && before.size > 0
                    && before.standing != Standing::Committed
                {
                    departed.insert((record.time, before.id), change.name.clone());
                }
            }
        }
        let discarded = discarded(&records);
        Self { records, by_name, departed, discarded }
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Oldest first.
    pub fn changes_of(
        &self,
        name: &Name,
    ) -> impl DoubleEndedIterator<Item = (&Record, &FileChange)> {
        let places = self.by_name.get(name).into_iter().flatten();
        places.map(|&(record, change)| (&self.records[record], &self.records[record].files[change]))
    }

    pub(crate) fn was_renamed(&self, name: &Name) -> bool {
        let arrivals = self
            .changes_of(name)
            .filter_map(|(record, change)| Some((record.time, change.after?.id)));
        arrivals.into_iter().any(|arrival| self.departed.contains_key(&arrival))
    }

    /// Who changed the file in this stretch. If nobody is named, no change of it was seen.
    pub fn authors(&self, name: &Name, is_ours: impl Fn(&Call) -> bool) -> Authors {
        let mut authors = Authors::default();
        self.changes_of(name).for_each(|(record, _)| authors.add(&record.cause, &is_ours));
        authors
    }

    /// Who wrote what was unsaved in the file just before `time`: all who changed it since it was
    /// last committed or absent, other than for a while in a stash or the like. What it held before
    /// this stretch is the person's.
    pub fn authors_of_unsaved(
        &self,
        name: &Name,
        time: Timestamp,
        is_ours: impl Fn(&Call) -> bool,
    ) -> Authors {
        self.authors_back_to(name, time, is_ours, |_| false)
    }

    /// Also stops at a change that `starts_afresh`.
    fn authors_back_to(
        &self,
        name: &Name,
        time: Timestamp,
        is_ours: impl Fn(&Call) -> bool,
        starts_afresh: fn(&FileChange) -> bool,
    ) -> Authors {
        let mut authors = Authors::default();
        let mut trail = (name, time);
        loop {
            let (name, time) = trail;
            let mut earlier = self.changes_of(name).rev().filter(|(record, _)| record.time < time);
            let origin = earlier.find(|(record, change)| {
                if self.restored_by(record, change).is_some() {
                    return true;
                }
                authors.add(&record.cause, &is_ours);
                // The person works on while a server runs.
                authors.person |= matches!(&record.cause, Cause::During(calls)
                    if calls.iter().all(|call| call.in_background));
                // What an undo brings back from before this stretch may be anyone's.
                authors.person |=
                    record.cause.calls().iter().any(|call| call.purpose == Purpose::Undo);
                starts_afresh(change)
                    || change.before.is_none_or(|before| before.standing == Standing::Committed)
            });
            let Some((record, change)) = origin else { return Authors { person: true, ..authors } };
            // What an undo brings back belongs to those who first wrote it.
            match self.restored_by(record, change) {
                Some((_, Standing::Committed)) => return authors,
                Some((replaced, _)) => {
                    trail = (name, replaced);
                    continue;
                }
                None => {}
            }
            let former = change.after.and_then(|after| self.departed.get(&(record.time, after.id)));
            if let Some(former) = former {
                // A new name does not make a file the mover's.
                trail = (former, record.time);
            } else if let Some(left) = self.set_aside_at(record, change) {
                trail = (name, left);
            } else {
                // A stash from before this stretch may be anyone's.
                authors.person |= dropped_stashes(record).next().is_some();
                return authors;
            }
        }
    }

    /// If the change brought unsaved work back from a stash, a patch or a copy: when that had left.
    fn set_aside_at(&self, record: &Record, change: &FileChange) -> Option<Timestamp> {
        let after = change.after.filter(|after| after.size > 0)?;
        // A stash may be merged on its way back, so its content does not tell.
        let makes_the_stash = |earlier: &Record| {
            let mut made = earlier.git.iter().filter(|made| made.before.is_none());
            made.any(|made| dropped_stashes(record).any(|stash| *stash == made.part))
        };
        let is_typed =
            |record: &Record| record.cause.calls().iter().any(|call| call.purpose == Purpose::Edit);
        // An agent typed it from scratch before, so another has only come to the same edit.
        let is_retyped = is_typed(record)
            && self.changes_of(&change.name).any(|(earlier, first)| {
                let is_same = first.after.is_some_and(|typed| typed.id == after.id);
                let is_from_scratch =
                    first.before.is_none_or(|before| before.standing == Standing::Committed);
                earlier.time < record.time && is_typed(earlier) && is_same && is_from_scratch
            });
        let changes = self.changes_of(&change.name).rev();
        changes.filter(|(earlier, _)| earlier.time < record.time).find_map(|(earlier, change)| {
            let left = change.before.filter(|before| before.standing != Standing::Committed)?;
            // What git ignores is not stashed, and a build makes the same bytes again.
            let is_back = left.id == after.id && left.standing != Standing::Ignored;
            (is_back && !is_retyped || makes_the_stash(earlier)).then_some(earlier.time)
        })
    }

    /// If an undo made the change: when the version that it brought back had been replaced, and how
    /// it stood with git.
    fn restored_by(&self, record: &Record, change: &FileChange) -> Option<(Timestamp, Standing)> {
        if !record.cause.calls().iter().any(|call| call.purpose == Purpose::Undo) {
            return None;
        }
        let restored = change.after?.id;
        let changes = self.changes_of(&change.name).rev();
        changes.filter(|(earlier, _)| earlier.time < record.time).find_map(|(earlier, change)| {
            let before = change.before.filter(|before| before.id == restored)?;
            Some((earlier.time, before.standing))
        })
    }

    /// What the file held when it was last created before `time`.
    pub(crate) fn first_content(&self, name: &Name, time: Timestamp) -> Option<Id> {
        let mut changes = self.changes_of(name).rev();
        let (_, creation) =
            changes.find(|(record, change)| record.time < time && change.before.is_none())?;
        creation.after.filter(|after| after.size > 0).map(|after| after.id)
    }

    /// What only the entry's own session, or our checks, had written is no loss of the person's.
    pub(crate) fn excuse_own_losses(&self, entry: &mut Entry) {
        let Some(call) = &entry.call else { return };
        let is_ours =
            |other: &Call| other.by.works_with(&call.by) || other.purpose == Purpose::Check;
        for change in entry.files.iter_mut().filter(|change| change.lost) {
            let mut changes = self.changes_of(&change.name);
            let went = changes.find(|(record, _)| record.cause.calls().contains(call));
            let went = went.map_or(entry.time, |(record, _)| record.time);
            // What an earlier call wrote over cannot be lost a second time.
            let is_of_others = |name, time| {
                self.authors_back_to(name, time, is_ours, |earlier| earlier.lost)
                    .include_someone_else()
            };
            // A copy stands for its original once that is gone.
            let original = self.original_of(&change.name, went);
            change.lost = is_of_others(&change.name, went)
                || original.is_some_and(|(name, gone)| is_of_others(name, *gone));
        }
        for change in entry.git.iter_mut().filter(|change| change.lost) {
            let ours =
                self.records.iter().filter(|record| record.cause.calls().iter().any(is_ours));
            let is_its_making = |made: &GitChange| {
                made.part == change.part && made.before.is_none() && made.after == change.before
            };
            change.lost = !ours.flat_map(|record| &record.git).any(is_its_making);
        }
    }

    /// An agent's work becomes the person's when the gate passes it. Before that, another agent
    /// that names the file is taking an edit back, and the person has lost nothing.
    pub(crate) fn excuse_taking_back(&self, entry: &mut Entry, unverified_since: Timestamp) {
        let Some(call) = &entry.call else { return };
        // A routine runs the gate by itself, and leaves the baseline as it is.
        let is_unverified = |other: &Call| {
            let is_gated = other.is_agents() && other.by.run.is_empty();
            is_gated && other.time > unverified_since || other.purpose == Purpose::Check
        };
        for change in entry.files.iter_mut().filter(|change| change.lost) {
            let mut changes = self.changes_of(&change.name);
            let went = changes.find(|(record, _)| record.cause.calls().contains(call));
            if let Some((record, _)) = went
                && matches!(record.cause, Cause::Named(_))
            {
                let authors = self.authors_of_unsaved(&change.name, record.time, is_unverified);
                let has_original = self
                    .original_of(&change.name, record.time)
                    .is_some_and(|(name, _)| *name != change.name);
                change.lost = has_original || !authors.are_only_us();
            }
        }
    }

    /// The unsaved file of which this one was a copy, if that had gone by `time`, and when it went.
    fn original_of(&self, name: &Name, time: Timestamp) -> Option<&(Name, Timestamp)> {
        let original = self.discarded.get(&self.first_content(name, time)?)?;
        (original.1 <= time).then_some(original)
    }

    /// Oldest first. A change that several calls may have made is in the entry of each.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::<Entry>::new();
        let mut by_id = BTreeMap::new();
        for record in &self.records {
            let persons = (record.cause == Cause::Person).then_some(None);
            for call in record.cause.calls().iter().map(Some).chain(persons) {
                let id = call
                    .map_or_else(|| Call::id_of(&record.time.to_string()), |call| call.id.clone());
                let at =
                    *by_id.entry((id.clone(), call.map(|call| call.time))).or_insert(entries.len());
                if at == entries.len() {
                    entries.push(Entry {
                        id,
                        time: record.time,
                        call: call.cloned(),
                        files: Vec::new(),
                        git: Vec::new(),
                    });
                }
                entries[at].time = record.time;
                entries[at].files.extend(record.files.iter().cloned());
                entries[at].git.extend(record.git.iter().cloned());
            }
        }
        for entry in &mut entries {
            entry.files = net_files(std::mem::take(&mut entry.files));
            entry.git = net_git(std::mem::take(&mut entry.git));
        }
        entries.retain(|entry| !entry.files.is_empty() || !entry.git.is_empty());
        entries.sort_by_key(|entry| entry.time);
        entries
    }
}

fn discarded(records: &[Record]) -> HashMap<Id, (Name, Timestamp)> {
    let mut discarded = HashMap::<Id, (Name, Timestamp)>::new();
    for record in records {
        for change in &record.files {
            if let Some(after) = change.after
                && discarded.get(&after.id).is_some_and(|(name, _)| *name == change.name)
            {
                discarded.remove(&after.id);
            }
            if let Some(before) = change.before
                && change.after.is_none_or(|after| after.standing == Standing::Committed)
                && change.is_of_unsaved_work()
            {
                discarded.entry(before.id).or_insert_with(|| (change.name.clone(), record.time));
            }
        }
    }
    discarded
}

fn dropped_stashes(record: &Record) -> impl Iterator<Item = &GitPart> {
    let gone = record.git.iter().filter(|change| change.after.is_none());
    gone.map(|change| &change.part).filter(|part| matches!(part, GitPart::Stash(_)))
}

/// From each path's first state to its last.
pub(crate) fn net_files(changes: impl IntoIterator<Item = FileChange>) -> Vec<FileChange> {
    let mut net = BTreeMap::<Name, FileChange>::new();
    for change in changes {
        match net.get_mut(&change.name) {
            Some(whole) => {
                whole.after = change.after;
                whole.lost |= change.lost && whole.before.is_some();
            }
            None => drop(net.insert(change.name.clone(), change)),
        }
    }
    // A database's journals go back with it, whether or not they changed.
    net.into_values().filter(|change| !change.is_void() || change.live.is_some()).collect()
}

pub(crate) fn net_git(changes: impl IntoIterator<Item = GitChange>) -> Vec<GitChange> {
    let mut net = BTreeMap::<_, GitChange>::new();
    for change in changes {
        let key = (change.repository.clone(), change.part.clone());
        let whole = net.entry(key).or_insert_with(|| change.clone());
        whole.after = change.after;
        whole.lost = change.lost;
    }
    net.into_values().filter(|change| change.before != change.after).collect()
}
