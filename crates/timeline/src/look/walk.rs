//! Listing the folders that changed, and entering those that are new.

use std::collections::{BTreeMap, BTreeSet};

use rustix::fs::{AtFlags, Dir};
use rustix::io::Errno;
use state::time::Timestamp;

use super::classify::{Classifier, Indexes};
use super::limits::{Limits, MAX_IGNORED_ROWS};
use super::scan::open_folder;
use super::worktrees;
use crate::file::{Found, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::store::LARGEST_COPY;
use crate::table::{Keeping, Repository, Row, Rows, Table};

/// Each path that the look found changed, with its row as it was.
pub type Touched = BTreeMap<Name, Option<Row>>;

/// What a walk came upon.
#[derive(Default)]
pub struct Walked {
    pub touched: Touched,
    /// The repositories that are gone, as they were.
    pub gone: Vec<(Name, Repository)>,
    /// The tops of those that are new, and not just seen for the first time.
    pub appeared: BTreeSet<Name>,
}

pub struct Walk<'a> {
    place: &'a Location,
    table: &'a mut Table,
    indexes: &'a mut Indexes,
    now: Timestamp,
    limits: Limits<'a>,
    found: Walked,
}

/// A folder to list.
struct Visit {
    folder: Name,
    /// It was there before but never entered, so what it holds is no change.
    is_first_sight: bool,
}

impl<'a> Walk<'a> {
    pub fn new(
        place: &'a Location,
        table: &'a mut Table,
        indexes: &'a mut Indexes,
        now: Timestamp,
    ) -> Self {
        let limits = Limits::new(place, table);
        Self { place, table, indexes, now, limits, found: Walked::default() }
    }

    /// Lists `stale` again, and enters what is new or waiting in those and in `waiting`.
    pub fn run(mut self, stale: BTreeSet<Name>, waiting: Vec<Name>) -> Walked {
        let top = Name::default();
        let is_first_sight = self.table.folder(top.bytes()).is_none();
        if is_first_sight && !stale.is_empty() {
            self.table.folder_mut(&top);
            self.table.memory.repositories.entry(top).or_default();
        }
        let mut level =
            Vec::from_iter(stale.into_iter().map(|folder| Visit { folder, is_first_sight }));
        let mut listed = waiting;
        // Level by level, so that git is asked once about all the new names of each.
        while !level.is_empty() || !listed.is_empty() {
            for visit in level {
                self.list(&visit);
                listed.push(visit.folder);
            }
            listed.sort();
            listed.dedup();
            Classifier::new(self.place, self.table, self.indexes).classify(&listed);
            level = listed.drain(..).flat_map(|folder| self.enter_subfolders(&folder)).collect();
        }
        self.found
    }

    fn list(&mut self, visit: &Visit) {
        let folder = &visit.folder;
        // It may have gone with a folder above it.
        let Some(known) = self.table.folder(folder.bytes()) else { return };
        let is_ignored = known.ignored;
        let Some(entries) = self.read_folder(folder, is_ignored) else { return };
        let mut old: BTreeMap<_, _> = self.table.rows(folder).into_iter().collect();
        if visit.is_first_sight || old.is_empty() {
            self.limits.count(entries.len() as u64, is_ignored);
        }
        let mut rows = Rows::with_capacity(entries.len());
        let mut has_repository = false;
        for (entry, found) in entries {
            let Some(file) = found.file() else { continue };
            if entry == b".git" {
                has_repository = true;
                if file.is_folder() {
                    continue;
                }
            }
            let before = old.remove(&entry);
            let fresh = Row {
                stamp: found.settled_stamp(self.now),
                file,
                unread_id: file.id,
                keeping: Keeping::Unread,
            };
            let row = match before {
                Some(same) if !file.is_folder() && same.stamp == found.stamp() => same,
                _ => self.replace(visit, &entry, before, fresh),
            };
            rows.push((entry, row));
        }
        for (entry, row) in old {
            self.note_rules(folder, &entry);
            self.forget(&folder.join(&entry), row);
        }
        self.table.set_rows(folder, &rows);
        if has_repository {
            self.add_repository(visit);
        } else {
            self.forget_repository(folder);
        }
    }

    /// Sorted. `None` if it cannot be read, in which case what we knew of it stands.
    fn read_folder(&mut self, folder: &Name, is_ignored: bool) -> Option<Vec<(Vec<u8>, Found)>> {
        let opened = match open_folder(rustix::fs::CWD, &self.place.path(folder)) {
            Err(Errno::NOENT) if folder.is_top() => return Some(Vec::new()),
            opened => opened.ok()?,
        };
        let itself = Found(rustix::fs::fstat(&opened).ok()?);
        let mut names = Vec::new();
        for entry in Dir::read_from(&opened).ok()? {
            if is_ignored && names.len() as u64 > MAX_IGNORED_ROWS {
                // What a listing that is cut short no longer reaches has not vanished.
                names.extend(self.table.rows(folder).into_iter().map(|(name, _)| name));
                break;
            }
            names.push(entry.ok()?.file_name().to_bytes().to_vec());
        }
        names.retain(|name| name != b"." && name != b"..");
        names.sort_unstable();
        names.dedup();
        let mut entries = Vec::with_capacity(names.len());
        for name in names {
            match rustix::fs::statat(&opened, name.as_slice(), AtFlags::SYMLINK_NOFOLLOW) {
                Ok(found) => entries.push((name, Found(found))),
                Err(Errno::NOENT) => {}
                Err(_) => return None,
            }
        }
        let stamp = itself.settled_stamp(self.now);
        let permissions = itself.file()?.permissions;
        let known = self.table.folder(folder.bytes())?;
        if (known.stamp, known.permissions) != (stamp, permissions) {
            let known = self.table.folder_mut(folder);
            known.stamp = stamp;
            known.permissions = permissions;
        }
        Some(entries)
    }

    /// The row for an entry that is new, or may have changed.
    fn replace(&mut self, visit: &Visit, entry: &[u8], before: Option<Row>, mut row: Row) -> Row {
        let name = || visit.folder.join(entry);
        if row.file.is_folder() {
            row.stamp = Default::default();
        } else if !visit.is_first_sight {
            self.note_rules(&visit.folder, entry);
        }
        match before {
            None if visit.is_first_sight => {}
            None => {
                self.found.touched.entry(name()).or_insert(None);
            }
            Some(before) if before.file.is_folder() != row.file.is_folder() => {
                self.forget(&name(), before);
            }
            Some(before) if row.file.is_folder() => {
                if before.file.permissions != row.file.permissions {
                    self.found.touched.entry(name()).or_insert(Some(before));
                }
                row.file.standing = before.file.standing;
                row.keeping = before.keeping;
            }
            Some(before) => {
                self.forget(&name(), before);
                row.file.standing = match before.file.standing {
                    Standing::Committed => Standing::Edited,
                    standing => standing,
                };
            }
        }
        row
    }

    /// A file that holds rules for git changes what git makes of others.
    fn note_rules(&mut self, folder: &Name, entry: &[u8]) {
        let holds_rules = entry == b".gitignore" || entry == b".gitattributes";
        if holds_rules && !self.table.is_ignored(folder.bytes()) {
            self.table.memory.distrust(folder);
        }
    }

    /// What was at `name` is no longer there, or no longer the same.
    fn forget(&mut self, name: &Name, row: Row) {
        self.found.touched.entry(name.clone()).or_insert(Some(row));
        if row.file.is_folder() {
            let rows = self.table.remove(name).map(|folder| folder.to_rows()).unwrap_or_default();
            for (entry, row) in rows {
                self.forget(&name.join(&entry), row);
            }
            return self.forget_repository(name);
        }
        let top = self.table.memory.repository_of(&name.split().0);
        if row.file.standing == Standing::Committed
            && let Some(repository) = self.table.memory.repositories.get_mut(&top)
        {
            repository.committed.insert(name.clone(), Some(row.file.version()));
            // Only git can say whether a file that it converts, or that we do not read, is as it
            // was.
            if row.keeping != Keeping::InGit || row.file.size > LARGEST_COPY {
                repository.index_digest = 0;
            }
        }
    }

    fn add_repository(&mut self, visit: &Visit) {
        let top = &visit.folder;
        if self.table.memory.repositories.contains_key(top) {
            return;
        }
        self.table.memory.repositories.insert(top.clone(), Repository::default());
        self.table.folder_mut(top).ignored = false;
        if !visit.is_first_sight {
            self.found.appeared.insert(top.clone());
        }
    }

    fn forget_repository(&mut self, top: &Name) {
        if !top.is_top()
            && let Some(gone) = self.table.memory.repositories.remove_entry(top)
        {
            self.found.gone.push(gone);
            self.table.memory.distrust(top);
        }
    }

    fn enter_subfolders(&mut self, folder: &Name) -> Vec<Visit> {
        let Some(known) = self.table.folder(folder.bytes()) else { return Vec::new() };
        let is_due = |row: &Row| {
            row.file.is_folder() && matches!(row.keeping, Keeping::Unread | Keeping::Waiting)
        };
        if !known.rows().any(|(_, row)| is_due(&row)) {
            return Vec::new();
        }
        let above_is_ignored = known.ignored;
        let mut rows = known.to_rows();
        let mut visits = Vec::new();
        for (entry, row) in rows.iter_mut().filter(|(_, row)| is_due(row)) {
            let name = folder.join(entry);
            let is_first_sight =
                !self.found.touched.contains_key(&name) || row.keeping == Keeping::Waiting;
            row.keeping = if self.limits.is_never_entered(&name, row.file.standing) {
                worktrees::note(self.place, self.table, &name);
                Keeping::Skipped
            } else if self.limits.has_room_for(row.file.standing) {
                let is_ignored = above_is_ignored || row.file.standing == Standing::Ignored;
                self.table.folder_mut(&name).ignored = is_ignored;
                if row.keeping == Keeping::Waiting && !is_ignored {
                    // Only git knows which of its files are tracked.
                    self.table.memory.distrust(folder);
                }
                visits.push(Visit { folder: name, is_first_sight });
                Keeping::Kept
            } else {
                Keeping::Waiting
            };
        }
        self.table.set_rows(folder, &rows);
        visits
    }
}
