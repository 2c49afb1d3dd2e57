//! The steps of a look put together, and who is taken to have made each change.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use state::Lock;
use state::time::{self, Timestamp};

use super::copy::Copier;
use super::walk::{Indexes, Touched, Walk};
use super::{learn, live, loss, outside, scan};
use crate::file::Standing;
use crate::location::Location;
use crate::name::Name;
use crate::record::{Cause, FileChange, GitChange, GitPart, Record};
use crate::table::{Finder, Keeping, OpenCall, Row, Storage, Table};
use crate::worth::Worth;

/// Up to here no look is skipped.
const LARGE_TREE: u64 = 200_000;
/// In a larger tree, looks take at most one part in this many of the time.
const SHARE_OF_TIME: u32 = 20;
/// A call that nobody has closed by now never will be.
const LONGEST_CALL: Duration = Duration::from_secs(4 * 60 * 60);

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Everything,
    /// Everything, unless the tree is so large that it is too soon for that.
    EverythingIfAffordable,
    /// Only what the open calls name, and the one that is about to open.
    Named,
}

/// The table, held against every other process until this is dropped.
pub struct Look<'a> {
    place: &'a Location,
    pub table: Table,
    storage: Storage,
    _lock: Option<Lock>,
}

#[derive(Default)]
struct Findings {
    files: Vec<FileChange>,
    git: Vec<GitChange>,
}

impl<'a> Look<'a> {
    /// Where nothing can be written, a look still says what the files are.
    pub fn open(place: &'a Location) -> Self {
        let lock = place.home.lock("table").ok();
        let (storage, table) = Storage::load(&place.home);
        Self { place, table, storage, _lock: lock }
    }

    pub fn save(&mut self) -> Result<()> {
        self.place.claim()?;
        self.storage.save(&mut self.table)
    }

    /// Brings the table up to date and logs the changes. `next` is what the call that is about to
    /// open names, if one is. After an error the table must not be saved, so that the next look finds
    /// the same changes.
    pub fn take(&mut self, scope: Scope, next: Option<&BTreeSet<Name>>) -> Result<()> {
        let began = Instant::now();
        let now = time::now();
        let is_whole = self.is_whole(scope);
        let mut findings = self.observe(is_whole, next, now);
        findings.files.extend(self.outside_changes());
        loss::mark(self.place, &self.table, &mut findings.files, &mut findings.git);
        if let Some(named) = next {
            live::take_versions(self.place, &mut self.table, named, now);
        }
        let records = attribute(&mut self.table.calls.open, findings, now);
        self.settle_calls(is_whole);
        if is_whole && self.is_large() {
            self.table.calls.last_look = Some((time::now(), began.elapsed()));
        }
        records.iter().try_for_each(|record| self.place.log().append(record))
    }

    fn is_large(&self) -> bool {
        self.table.total(|totals| totals.rows) > LARGE_TREE || state::is_home(&self.place.root)
    }

    fn is_whole(&self, scope: Scope) -> bool {
        let is_too_soon =
            |(ended, took): (Timestamp, Duration)| time::since(ended) < took * SHARE_OF_TIME;
        match scope {
            _ if !self.place.is_watched() => false,
            _ if self.table.folder(b"").is_none() => true,
            Scope::Everything => true,
            Scope::Named => false,
            Scope::EverythingIfAffordable if self.is_large() => {
                self.place.home.notices().add(format!(
                    "{} is too large for a look at every call. Files that a call names are always \
                     copied first. Others are copied now and then, so `tenter undo` may lack what \
                     was saved in the last moments, and may take back several calls as one.",
                    self.place.root.display()
                ));
                !self.table.calls.last_look.is_some_and(is_too_soon)
            }
            Scope::EverythingIfAffordable => true,
        }
    }

    fn observe(
        &mut self,
        is_whole: bool,
        next: Option<&BTreeSet<Name>>,
        now: Timestamp,
    ) -> Findings {
        let place = self.place;
        let no_names = BTreeSet::new();
        let next = next.unwrap_or(&no_names);
        let in_scope = if is_whole { BTreeSet::new() } else { self.named_folders(next) };
        let folders = self.table.folders().filter(|(name, _)| is_whole || in_scope.contains(*name));
        let folders: Vec<_> = folders.collect();
        let waiting = folders.iter().filter(|(_, folder)| folder.totals.waiting > 0);
        let waiting: Vec<_> = waiting.map(|(name, _)| (*name).clone()).collect();
        let mut stale = BTreeSet::from_iter(scan::stale_folders(&place.root, &folders));
        if is_whole && folders.is_empty() {
            stale.insert(Name::default());
        }

        let mut indexes = Indexes::new();
        let mut walk = Walk::new(place, &mut self.table, &mut indexes, now);
        walk.run(stale, waiting);
        let Walk { mut touched, gone, .. } = walk;
        let mut findings = Findings::default();
        for (top, repository) in gone.into_iter().filter(|(_, gone)| gone.identity.is_some()) {
            findings.git.push(GitChange::new(&top, GitPart::Folder, repository.identity, None));
        }

        if is_whole {
            findings.git.extend(self.learn(&mut indexes, &mut touched, now));
        }

        let open = &self.table.calls.open.clone();
        let is_between_calls = |name: &Name| {
            open.iter().all(|open| open.in_background || !open.anywhere && !open.names(name))
        };
        let groups = live::set_aside(&mut self.table, &mut touched, is_between_calls, now);
        let named_folders = self.named_folders(next);
        let unread = self.table.folders().filter(|(_, folder)| folder.totals.waiting > 0);
        let unread = unread.map(|(name, _)| name.clone()).chain(named_folders).collect();
        Copier::new(place, &mut self.table, &touched, next).run(&unread);
        findings.files = file_changes(&self.table, touched);
        for main in groups {
            let changes = live::changes(place, &mut self.table, &main);
            if !is_between_calls(&main) || !self.table.memory.is_live(&main) {
                findings.files.extend(changes);
            }
        }
        findings
    }

    /// The folders that hold, or lie below, what `next` and the open calls name.
    fn named_folders(&self, next: &BTreeSet<Name>) -> BTreeSet<Name> {
        let open = self.table.calls.open.iter().flat_map(|open| &open.named);
        let mut folders = BTreeSet::new();
        for name in open.chain(next).filter(|name| !name.is_outside()) {
            let above = name.ancestors().skip(1).find(|above| self.table.folder(above).is_some());
            folders.extend(above.map(Name::new));
            folders.extend(self.table.folders_within(name).map(|(folder, _)| folder.clone()));
        }
        folders
    }

    fn learn(
        &mut self,
        indexes: &mut Indexes,
        touched: &mut Touched,
        now: Timestamp,
    ) -> Vec<GitChange> {
        let place = self.place;
        let repositories = self.table.memory.repositories.iter();
        let due: Vec<_> =
            repositories.filter_map(|(top, known)| learn::due(place, top, known)).collect();
        let mut changes = Vec::new();
        for due in due {
            let digest = |table: &Table| {
                table.memory.repositories.get(&due.top).map(|known| known.index_digest)
            };
            let digest_before = digest(&self.table);
            changes.extend(learn::learn(place, &mut self.table, indexes, touched, &due));
            if due.has_new_rules || digest(&self.table) != digest_before {
                let mut walk = Walk::new(place, &mut self.table, indexes, now);
                walk.classify_again(&due.top, due.has_new_rules);
            }
        }
        changes
    }

    /// Paths that the table does not cover are compared once, when their call has ended.
    fn outside_changes(&self) -> Vec<FileChange> {
        let ended = self.table.calls.open.iter().filter(|open| open.ended);
        let changes =
            ended.flat_map(|open| outside::changes(self.place, &open.uncovered, &open.outside));
        changes.collect()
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
        let is_abandoned = |open: &OpenCall| {
            time::since(open.call.time) > LONGEST_CALL
                || open.owner.is_some_and(|pid| !process::exists(pid))
        };
        self.table.calls.open.retain(|open| !(is_whole && is_abandoned(open)));
    }
}

fn file_changes(table: &Table, touched: Touched) -> Vec<FileChange> {
    let mut changes = Vec::new();
    let mut finder = Finder::new(table);
    for (name, before) in touched {
        let after = finder.row(&name);
        // What is never entered or copied is not part of the record.
        let counts = |row: &Row| match row.keeping {
            Keeping::Skipped if row.file.is_folder() => false,
            Keeping::Skipped => Worth::of(&name, row.file.standing) != Worth::Nothing,
            _ => true,
        };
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

/// One record for each cause.
fn attribute(open: &mut [OpenCall], findings: Findings, now: Timestamp) -> Vec<Record> {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Suspects {
        Named(Vec<usize>),
        During(Vec<usize>),
    }
    let those = |test: &dyn Fn(&OpenCall) -> bool| -> Vec<usize> {
        (0..open.len()).filter(|&at| test(&open[at])).collect()
    };
    let mut groups = BTreeMap::<Suspects, Findings>::new();
    for change in findings.files {
        let named =
            those(&|open| open.names(&change.name) || open.outside.contains_key(&change.name));
        let suspects = if named.is_empty() {
            Suspects::During(those(&|open| open.anywhere))
        } else {
            Suspects::Named(named)
        };
        groups.entry(suspects).or_default().files.push(change);
    }
    for change in findings.git {
        let suspects = those(&|open| open.anywhere || open.names(&change.repository.join(b".git")));
        groups.entry(Suspects::During(suspects)).or_default().git.push(change);
    }
    let mut records = Vec::new();
    for (suspects, Findings { files, git }) in groups {
        let (Suspects::Named(indices) | Suspects::During(indices)) = &suspects;
        let has_loss =
            files.iter().any(|change| change.lost) || git.iter().any(|change| change.lost);
        indices.iter().for_each(|&at| open[at].lost_something |= has_loss);
        let calls: Vec<_> = indices.iter().map(|&at| open[at].call.clone()).collect();
        let cause = match suspects {
            _ if calls.is_empty() => Cause::Person,
            Suspects::Named(_) => Cause::Named(calls),
            Suspects::During(_) => Cause::During(calls),
        };
        records.push(Record { time: now, cause, files, git });
    }
    records
}
