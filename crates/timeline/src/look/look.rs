//! The steps of a look put together.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use state::Lock;
use state::time::{self, Timestamp};

use super::cause::{self, Findings};
use super::classify::{Classifier, Indexes};
use super::copy::Copier;
use super::parts::Parts;
use super::scope::{self, Scope};
use super::walk::{Touched, Walk, Walked};
use super::{learn, live, loss, outside, scan, worktrees};
use crate::call::Call;
use crate::file::Standing;
use crate::location::Location;
use crate::name::Name;
use crate::question::Question;
use crate::record::{Cause, FileChange, Record};
use crate::table::{Finder, Row, Storage, Table};

/// The table, held against every other process until this is dropped.
pub struct Look<'a> {
    place: &'a Location,
    pub table: Table,
    storage: Storage,
    /// What git said of each repository. It is stored only once the log has how that changed.
    parts: Vec<(Name, Parts)>,
    _lock: Option<Lock>,
}

impl<'a> Look<'a> {
    /// Where nothing can be written, a look still says what the files are.
    pub fn open(place: &'a Location) -> Self {
        let lock = place.home.lock("table").ok();
        let (storage, table) = Storage::load(&place.home);
        Self { place, table, storage, parts: Vec::new(), _lock: lock }
    }

    pub fn save(&mut self) -> Result<()> {
        self.place.claim()?;
        self.storage.save(&mut self.table)
    }

    /// Brings the table up to date and logs the changes. `next` is what the call that is about to
    /// open names, if one is. After an error the table must not be saved, so that the next look
    /// finds the same changes.
    pub fn take(&mut self, scope: Scope, next: Option<&BTreeSet<Name>>) -> Result<()> {
        let began = Instant::now();
        let now = time::now();
        let no_names = BTreeSet::new();
        let named = next.unwrap_or(&no_names);
        let is_whole = scope.is_whole(self.place, &self.table, named);
        let mut indexes = Indexes::new();
        let walked = self.walk(&mut indexes, is_whole, named, now);
        let mut findings = self.learn(&mut indexes, is_whole, &walked, now);
        let tops = Vec::from_iter(self.table.memory.worktrees.keys().cloned());
        findings.files.extend(worktrees::departures(self.place, &mut self.table));
        // A call that names such a file has read it itself.
        let open = &self.table.calls.open;
        findings.files.retain(|change| !open.iter().any(|open| open.has_read(&change.name)));
        findings.files.extend(self.copy(walked.touched, named, now));
        findings.files.extend(self.outside_changes());
        loss::mark(self.place, &self.table, &mut findings.files, &mut findings.git);
        for top in &tops {
            let open = &self.table.calls.open;
            worktrees::excuse_own_losses(self.place, top, open, &mut findings.files);
        }
        if let Some(named) = next {
            live::take_versions(self.place, &mut self.table, named, now);
        }
        self.log(findings, now)?;
        self.settle_questions()?;
        self.settle_calls(is_whole);
        if is_whole && scope::is_large(self.place, &self.table) {
            self.table.calls.last_look = Some((time::now(), began.elapsed()));
        }
        Ok(())
    }

    fn walk(
        &mut self,
        indexes: &mut Indexes,
        is_whole: bool,
        next: &BTreeSet<Name>,
        now: Timestamp,
    ) -> Walked {
        let in_scope =
            if is_whole { BTreeSet::new() } else { scope::named_folders(&self.table, next) };
        let folders = self.table.folders().filter(|(name, _)| is_whole || in_scope.contains(*name));
        let folders: Vec<_> = folders.collect();
        let waiting = folders.iter().filter(|(_, folder)| folder.totals.waiting > 0);
        let waiting: Vec<_> = waiting.map(|(name, _)| (*name).clone()).collect();
        let mut stale = BTreeSet::from_iter(scan::stale_folders(&self.place.root, &folders));
        if is_whole && folders.is_empty() {
            stale.insert(Name::default());
        }
        Walk::new(self.place, &mut self.table, indexes, now).run(stale, waiting)
    }

    /// Git's word is of use only where all the rows are fresh: after a look at everything, or in a
    /// repository that has just appeared.
    fn learn(
        &mut self,
        indexes: &mut Indexes,
        is_whole: bool,
        walked: &Walked,
        now: Timestamp,
    ) -> Findings {
        let place = self.place;
        let gone = walked.gone.iter();
        let mut changes: Vec<_> =
            gone.filter_map(|(top, known)| learn::departure(place, top, known)).collect();
        let repositories = self.table.memory.repositories.iter();
        let fresh = repositories.filter(|(top, _)| is_whole || walked.appeared.contains(*top));
        let due: Vec<_> = fresh.filter_map(|(top, known)| learn::due(place, top, known)).collect();
        let mut files = Vec::new();
        for due in due {
            let has_appeared = walked.appeared.contains(&due.top);
            let learnt = learn::learn(place, &mut self.table, indexes, &due, has_appeared);
            changes.extend(learnt.changes);
            files.extend(learnt.settings);
            self.parts.extend(learnt.parts.map(|parts| (due.top.clone(), parts)));
            if !due.has_new_rules && !learnt.has_new_standings {
                continue;
            }
            let mut folders = self.table.folders_of(&due.top);
            let mut classifier = Classifier::new(place, &mut self.table, indexes);
            if due.has_new_rules {
                classifier.classify_again(&folders);
            } else {
                classifier.classify(&folders);
            }
            folders.retain(|folder| {
                self.table.folder(folder.bytes()).is_some_and(|known| known.totals.waiting > 0)
            });
            Walk::new(place, &mut self.table, indexes, now).run(BTreeSet::new(), folders);
        }
        Findings { files, git: changes }
    }

    /// Reads what was touched, and returns what of it has really changed.
    fn copy(
        &mut self,
        mut touched: Touched,
        next: &BTreeSet<Name>,
        now: Timestamp,
    ) -> Vec<FileChange> {
        let open = &self.table.calls.open.clone();
        let is_between_calls = |name: &Name| cause::is_between_calls(open, name);
        let groups = live::set_aside(&mut self.table, &mut touched, is_between_calls, now);
        let mut folders = scope::named_folders(&self.table, next);
        let unread = self.table.folders().filter(|(_, folder)| folder.totals.waiting > 0);
        folders.extend(unread.map(|(name, _)| name.clone()));
        Copier::new(self.place, &mut self.table, &touched, next).run(&folders);
        let mut changes = file_changes(&self.table, touched);
        for main in groups {
            let of_group = live::changes(self.place, &mut self.table, &main);
            if !is_between_calls(&main) || !self.table.memory.is_live(&main) {
                changes.extend(of_group);
            }
        }
        changes
    }

    /// Clears a call of what changed while it waited: up to a time, or for good if it never ran.
    pub fn note_wait(&mut self, call: Call, until: Option<Timestamp>) -> Result<()> {
        let time = self.next_time(time::now());
        self.table.calls.last_record = Some(time);
        self.place.log().append(&Record {
            time,
            cause: Cause::Person,
            files: Vec::new(),
            git: Vec::new(),
            refused: Some(call),
            waited_until: until,
        })
    }

    /// A call in the background may never end, so its harm is taken for the sign that it has run.
    fn settle_questions(&mut self) -> Result<()> {
        let mut starts = Vec::new();
        for open in &mut self.table.calls.open {
            let has_run =
                |asked: &mut Question| open.ended || open.in_background && asked.has_removed();
            let start = open.question.take_if(has_run).and_then(|question| question.start());
            starts.extend(start.map(|start| (open.call.clone(), start)));
        }
        starts.into_iter().try_for_each(|(call, start)| self.note_wait(call, Some(start)))
    }

    fn next_time(&self, now: Timestamp) -> Timestamp {
        let after_last = self.table.calls.last_record.map(|last| last + Duration::from_nanos(1));
        after_last.map_or(now, |after_last| after_last.max(now))
    }

    fn log(&mut self, findings: Findings, now: Timestamp) -> Result<()> {
        let time = self.next_time(now);
        let calls = &mut self.table.calls;
        for record in cause::attribute(&mut calls.open, findings, time) {
            self.place.log().append(&record)?;
            calls.last_record = Some(time);
        }
        self.parts.drain(..).try_for_each(|(top, parts)| parts.save(self.place, &top))
    }

    /// Paths that the table does not cover are compared when their call has ended, and while it
    /// waits at a question.
    fn outside_changes(&mut self) -> Vec<FileChange> {
        let mut all = Vec::new();
        let calls = self.table.calls.open.iter_mut();
        for open in calls.filter(|open| open.ended || open.question.is_some()) {
            let mut changes = outside::changes(self.place, &open.uncovered, &open.outside);
            if !open.ended {
                outside::catch_up(self.place, &mut changes, &mut open.outside);
            }
            all.extend(changes);
        }
        all
    }

    /// A call that has ended, and whose changes have been seen, explains no later change.
    fn settle_calls(&mut self, is_whole: bool) {
        let is_whole = is_whole || !self.place.is_watched();
        for open in self.table.calls.open.iter_mut().filter(|open| open.ended) {
            open.anywhere &= !is_whole;
            open.named.clear();
            open.uncovered.clear();
            open.outside.clear();
        }
        if is_whole {
            self.table.calls.open.retain(|open| !open.is_abandoned());
        }
    }
}

fn file_changes(table: &Table, touched: Touched) -> Vec<FileChange> {
    let mut changes = Vec::new();
    let mut finder = Finder::new(table);
    for (name, before) in touched {
        let after = finder.row(&name);
        let counts = |row: &Row| row.is_recorded(&name);
        // A file that was not read has not changed just because git now gives its id.
        let is_same_file = before.zip(after).is_some_and(|(before, after)| {
            let is_unread = !before.file.id.is_of_content() && before.file.id == after.unread_id;
            is_unread
                && before.file.permissions == after.file.permissions
                && after.file.standing == Standing::Committed
        });
        let [before, after] = [before, after].map(|row| row.filter(counts).map(|row| row.file));
        let change = FileChange::new(name, before, after);
        if !change.is_void() && !is_same_file {
            changes.push(change);
        }
    }

    changes
}

#[cfg(test)]
mod tests {
    use state::State;
    use state::time::DAY;

    use super::*;

    #[test]
    fn the_log_stays_in_order_when_the_clock_is_set_back() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("project");
        fs_err::create_dir(&root).unwrap();
        let state = State::new(scratch.path(), "state", &Default::default());
        let place = Location::find(root.clone(), root.clone(), &state);
        let mut look = Look::open(&place);
        look.take(Scope::Everything, None).unwrap();
        let first = FileChange::new(Name::new("first"), None, None);
        look.log(Findings { files: vec![first], git: Vec::new() }, time::now() + DAY).unwrap();
        fs_err::write(root.join("second"), "").unwrap();
        look.take(Scope::Everything, None).unwrap();

        let records = place.log().since(Timestamp::MIN, |_| true).unwrap();
        let names: Vec<_> = records.iter().map(|record| record.files[0].name.to_string()).collect();
        assert_eq!(names, ["first", "second"]);
        assert!(records[0].time < records[1].time);
    }
}
