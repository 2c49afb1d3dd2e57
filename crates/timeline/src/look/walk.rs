//! Listing the folders that changed, and entering those that are new.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use effects::names;
use git::Index;
use rustix::fs::{AtFlags, Dir};
use rustix::io::Errno;
use state::time::Timestamp;

use super::scan::open_folder;
use crate::file::{Found, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::table::{Keeping, Repository, Row, Rows, Table};
use crate::worth::{self, Worth};

/// No further folder is entered once the table has this many rows.
const MAX_ROWS: u64 = 1_000_000;
/// Ignored folders must not make every look slow, so they share this many.
const MAX_IGNORED_ROWS: u64 = 100_000;
/// For entering ignored folders, and any in a home folder. A later look goes on from there.
const TIME_FOR_EXTRAS: Duration = Duration::from_secs(2);
/// Folders in a home folder that hold the state of tools.
const TOOLS_AT_HOME: &str = ".local .cargo .rustup .pyenv .nvm .vscode-server .claude Library snap";

/// Each path that the look found changed, with its row as it was.
pub type Touched = BTreeMap<Name, Option<Row>>;
/// The indexes that the look has read, by repository.
pub type Indexes = BTreeMap<Name, Index>;

pub struct Walk<'a> {
    place: &'a Location,
    table: &'a mut Table,
    indexes: &'a mut Indexes,
    now: Timestamp,
    began: Instant,
    rows: u64,
    ignored_rows: u64,
    pub touched: Touched,
    /// The repositories that are gone, as they were.
    pub gone: Vec<(Name, Repository)>,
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
        let ignored = table.folders().filter(|(_, folder)| folder.ignored);
        Self {
            rows: table.total(|totals| totals.rows),
            ignored_rows: ignored.map(|(_, folder)| folder.totals.rows).sum(),
            place,
            table,
            indexes,
            now,
            began: Instant::now(),
            touched: Touched::new(),
            gone: Vec::new(),
        }
    }

    /// Lists `stale` again, and enters what is new or waiting in those and in `waiting`.
    pub fn run(&mut self, stale: BTreeSet<Name>, waiting: Vec<Name>) {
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
            self.classify(&listed);
            level = listed.drain(..).flat_map(|folder| self.enter_subfolders(&folder)).collect();
        }
    }

    fn list(&mut self, visit: &Visit) {
        let folder = &visit.folder;
        // It may have gone with a folder above it.
        let Some(known) = self.table.folder(folder.bytes()) else { return };
        let is_ignored = known.ignored;
        let Some(entries) = self.read_folder(folder, is_ignored) else { return };
        let mut old: BTreeMap<_, _> = self.table.rows(folder).into_iter().collect();
        if visit.is_first_sight || old.is_empty() {
            self.rows += entries.len() as u64;
            self.ignored_rows += if is_ignored { entries.len() as u64 } else { 0 };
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
            if entry == b".gitignore" {
                self.distrust(folder);
            }
            self.forget(&folder.join(&entry), row);
        }
        self.table.set_rows(folder, &rows);
        self.note_repository(folder, has_repository);
    }

    /// Sorted. `None` if it cannot be read, in which case what we knew of it stands.
    fn read_folder(&mut self, folder: &Name, is_ignored: bool) -> Option<Vec<(Vec<u8>, Found)>> {
        let opened = match open_folder(rustix::fs::CWD, &self.place.path(folder)) {
            Err(Errno::NOENT) if folder.is_top() => return Some(Vec::new()),
            opened => opened.ok()?,
        };
        let itself = Found(rustix::fs::fstat(&opened).ok()?);
        let mut entries = Vec::new();
        for entry in Dir::read_from(&opened).ok()? {
            let entry = entry.ok()?;
            let name = entry.file_name().to_bytes();
            if is_ignored && entries.len() as u64 > MAX_IGNORED_ROWS {
                break;
            }
            if name == b"." || name == b".." {
                continue;
            }
            match rustix::fs::statat(&opened, name, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(found) => entries.push((name.to_vec(), Found(found))),
                Err(Errno::NOENT) => {}
                Err(_) => return None,
            }
        }
        entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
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
        }
        match before {
            None if visit.is_first_sight => {}
            None => {
                if entry == b".gitignore" {
                    self.distrust(&visit.folder);
                }
                self.touched.entry(name()).or_insert(None);
            }
            Some(before) if before.file.is_folder() != row.file.is_folder() => {
                self.forget(&name(), before);
            }
            Some(before) if row.file.is_folder() => {
                if before.file.permissions != row.file.permissions {
                    self.touched.entry(name()).or_insert(Some(before));
                }
                row.file.standing = before.file.standing;
                row.keeping = before.keeping;
            }
            Some(before) => {
                if entry == b".gitignore" && before.unread_id != row.unread_id {
                    self.distrust(&visit.folder);
                }
                self.forget(&name(), before);
                row.file.standing = match before.file.standing {
                    Standing::Committed => Standing::Edited,
                    standing => standing,
                };
            }
        }
        row
    }

    /// What was at `name` is no longer there, or no longer the same.
    fn forget(&mut self, name: &Name, row: Row) {
        self.touched.entry(name.clone()).or_insert(Some(row));
        if row.file.is_folder() {
            let rows = self.table.remove(name).map(|folder| folder.to_rows()).unwrap_or_default();
            for (entry, row) in rows {
                self.forget(&name.join(&entry), row);
            }
            return self.note_repository(name, false);
        }
        let (folder, last_part) = name.split();
        let top = self.table.memory.repository_of(&folder);
        let Some(repository) = self.table.memory.repositories.get_mut(&top) else { return };
        if row.file.standing == Standing::Committed {
            repository.committed.insert(name.clone(), Some(row.file.version()));
        }
        // Only git can say whether a file that it converts is still as committed.
        let is_converted =
            row.file.standing == Standing::Committed && row.keeping != Keeping::InGit;
        if is_converted || last_part == b".gitattributes" {
            repository.index_digest = 0;
        }
    }

    fn note_repository(&mut self, folder: &Name, is_there: bool) {
        let repositories = &mut self.table.memory.repositories;
        if is_there && !repositories.contains_key(folder) {
            repositories.insert(folder.clone(), Repository::default());
            self.table.folder_mut(folder).ignored = false;
        } else if !is_there && !folder.is_top() {
            if let Some(gone) = repositories.remove_entry(folder) {
                self.gone.push(gone);
                self.distrust(folder);
            }
        }
    }

    /// After git was asked: gives a standing to each row of the repository that has lost its own, and
    /// `with_new_rules` to all that are not tracked.
    pub fn classify_again(&mut self, top: &Name, with_new_rules: bool) {
        let folders = self.table.folders_within(top).map(|(folder, _)| folder.clone());
        let folders: Vec<_> =
            folders.filter(|folder| self.table.memory.repository_of(folder) == *top).collect();
        for folder in folders.iter().filter(|_| with_new_rules) {
            let mut rows = self.table.rows(folder);
            for (entry, row) in &mut rows {
                if matches!(row.file.standing, Standing::Untracked | Standing::Ignored) {
                    let was_passed_over = row.file.is_folder()
                        || Worth::of(&folder.join(entry), row.file.standing) == Worth::Nothing;
                    if row.keeping == Keeping::Skipped && was_passed_over {
                        row.keeping = Keeping::Waiting;
                    }
                    row.file.standing = Standing::Unknown;
                }
            }
            self.table.set_rows(folder, &rows);
            self.set_ignored(folder, false);
        }
        self.classify(&folders);
        for folder in folders.iter().filter(|_| with_new_rules) {
            for (entry, row) in
                self.table.rows(folder).into_iter().filter(|(_, row)| row.file.is_folder())
            {
                let below = folder.join(&entry);
                let is_repository = self.table.memory.repositories.contains_key(&below);
                self.set_ignored(&below, row.file.standing == Standing::Ignored && !is_repository);
            }
        }
        let is_waiting = |folder: &Name| {
            self.table.folder(folder.bytes()).is_some_and(|known| known.totals.waiting > 0)
        };
        let waiting = folders.into_iter().filter(is_waiting).collect();
        self.run(BTreeSet::new(), waiting);
    }

    fn set_ignored(&mut self, folder: &Name, is_ignored: bool) {
        if self.table.folder(folder.bytes()).is_some_and(|known| known.ignored != is_ignored) {
            self.table.folder_mut(folder).ignored = is_ignored;
        }
    }

    /// Has the next look at everything ask git about the repository around `folder`.
    fn distrust(&mut self, folder: &Name) {
        let top = self.table.memory.repository_of(folder);
        if let Some(repository) = self.table.memory.repositories.get_mut(&top) {
            repository.index_digest = 0;
            repository.stamps.iter_mut().for_each(|stamps| stamps.rules = 0);
        }
    }

    /// Gives a standing to each row of `folders` that has none.
    fn classify(&mut self, folders: &[Name]) {
        let mut by_repository = BTreeMap::<Name, Vec<&Name>>::new();
        for folder in folders {
            let mut rows =
                self.table.folder(folder.bytes()).into_iter().flat_map(|known| known.rows());
            if rows.any(|(_, row)| row.file.standing == Standing::Unknown) {
                by_repository
                    .entry(self.table.memory.repository_of(folder))
                    .or_default()
                    .push(folder);
            }
        }
        for (top, folders) in by_repository {
            self.classify_in(&top, &folders);
        }
    }

    fn classify_in(&mut self, top: &Name, folders: &[&Name]) {
        let is_new = self.table.memory.repositories[top].stamps.is_none();
        if is_new && !self.indexes.contains_key(top) {
            // If git fails, `learn` says so.
            let index = self.place.git_at(top).and_then(|git| git.index());
            self.indexes.insert(top.clone(), index.unwrap_or_default());
        }
        let mut questions = Vec::new();
        for folder in folders {
            let is_ignored = self.table.folder(folder.bytes()).is_some_and(|known| known.ignored);
            let mut rows = self.table.rows(folder);
            for (entry, row) in
                rows.iter_mut().filter(|(_, row)| row.file.standing == Standing::Unknown)
            {
                let name = folder.join(entry);
                if self.is_tracked(top, &name, row) {
                    let is_folder = row.file.is_folder();
                    row.file.standing =
                        if is_folder { Standing::Committed } else { Standing::Edited };
                } else if is_ignored || entry == b".git" {
                    row.file.standing = Standing::Ignored;
                } else {
                    questions.extend([name.below(top), b"\0"].concat());
                }
            }
            self.table.set_rows(folder, &rows);
        }
        if questions.is_empty() {
            return;
        }
        let ignored = self.ask_ignored(top, &questions).unwrap_or_else(|_| {
            self.distrust(top);
            HashSet::new()
        });
        for folder in folders {
            let mut rows = self.table.rows(folder);
            for (entry, row) in
                rows.iter_mut().filter(|(_, row)| row.file.standing == Standing::Unknown)
            {
                let is_ignored = ignored.contains(folder.join(entry).below(top));
                row.file.standing =
                    if is_ignored { Standing::Ignored } else { Standing::Untracked };
            }
            self.table.set_rows(folder, &rows);
        }
    }

    fn ask_ignored(&self, top: &Name, paths: &[u8]) -> Result<HashSet<Vec<u8>>> {
        self.place.git_at(top)?.ignored(paths)
    }

    /// For a folder, whether it holds a tracked file.
    fn is_tracked(&self, top: &Name, name: &Name, row: &Row) -> bool {
        let committed = &self.table.memory.repositories[top].committed;
        match (self.indexes.get(top), row.file.is_folder()) {
            (Some(index), true) => index.holds_folder(name.below(top)),
            (Some(index), false) => index.get(name.below(top)).is_some(),
            (None, true) => {
                let mut later = committed.range(Name::new(name.prefix())..);
                later.next().is_some_and(|(path, _)| path.is_within(name))
            }
            (None, false) => committed.contains_key(name),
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
                !self.touched.contains_key(&name) || row.keeping == Keeping::Waiting;
            row.keeping = if self.is_never_entered(&name, row.file.standing) {
                Keeping::Skipped
            } else if self.has_room_for(row.file.standing) {
                let is_ignored = above_is_ignored || row.file.standing == Standing::Ignored;
                self.table.folder_mut(&name).ignored = is_ignored;
                if row.keeping == Keeping::Waiting && !is_ignored {
                    // Only git knows which of its files are tracked.
                    self.distrust(folder);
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

    fn has_room_for(&self, standing: Standing) -> bool {
        let is_ignored = standing == Standing::Ignored;
        let is_late = self.began.elapsed() > TIME_FOR_EXTRAS;
        if is_late && (is_ignored || state::is_home(&self.place.root)) {
            return false;
        }
        self.rows < MAX_ROWS && !(is_ignored && self.ignored_rows >= MAX_IGNORED_ROWS)
    }

    fn is_never_entered(&self, name: &Name, standing: Standing) -> bool {
        let path = self.place.path(name);
        if path == self.place.state.path("") {
            return true;
        }
        if standing == Standing::Committed {
            return false;
        }
        let is_tools = || {
            let is_listed = text::listed(TOOLS_AT_HOME, &name.to_string());
            (is_listed || names::is_home_cache(name.path())) && state::is_home(&self.place.root)
        };
        // Another session's checkout has a timeline of its own.
        let is_worktree = || git::is_linked_worktree(&path);
        worth::is_rebuildable(&path, standing) || is_tools() || is_worktree()
    }
}
