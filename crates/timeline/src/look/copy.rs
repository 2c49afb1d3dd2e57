//! Reading the files that changed and copying them, within a budget and the most precious first.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use git::ObjectFormat;

use super::walk::Touched;
use crate::file::{File, Found, Id, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::store::{self, LARGEST_COPY};
use crate::table::{Keeping, Row, Table};
use crate::worth::Worth;

/// Each round, with the time and the bytes that the look may have spent when it ends.
const ROUNDS: [(Round, Duration, u64); 5] = [
    (Round::Named, Duration::from_secs(10), 512 << 20),
    (Round::Worth(Worth::Precious), Duration::from_secs(4), 256 << 20),
    (Round::Worth(Worth::Untracked), Duration::from_secs(2), 256 << 20),
    (Round::Worth(Worth::Ignored), Duration::from_secs(1), 128 << 20),
    (Round::Worth(Worth::Replaceable), Duration::from_millis(100), 16 << 20),
];
/// The copies of files as they are now may take this much of the store. Past it, only precious and
/// named files, and the few that have just changed, are copied.
const MAX_KEPT: u64 = 768 << 20;
/// A part of an ignored folder that is larger than this would be of little use, so none is copied.
const BULK: u64 = 512 << 20;
const FEW_CHANGES: usize = 100;
const SMALL_FILE: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// What the call that is about to run names.
    Named,
    Worth(Worth),
}

pub struct Copier<'a> {
    place: &'a Location,
    table: &'a mut Table,
    touched: &'a Touched,
    named: &'a BTreeSet<Name>,
    began: Instant,
    bytes_read: u64,
    kept_bytes: u64,
    is_full: bool,
    formats: HashMap<Name, ObjectFormat>,
    bulky: HashMap<Name, bool>,
}

impl<'a> Copier<'a> {
    pub fn new(
        place: &'a Location,
        table: &'a mut Table,
        touched: &'a Touched,
        named: &'a BTreeSet<Name>,
    ) -> Self {
        Self {
            kept_bytes: table.total(|totals| totals.kept_bytes),
            place,
            table,
            touched,
            named,
            began: Instant::now(),
            bytes_read: 0,
            is_full: false,
            formats: HashMap::new(),
            bulky: HashMap::new(),
        }
    }

    /// Leaves no file of `folders` unread: what the budget does not reach is left waiting.
    pub fn run(&mut self, folders: &BTreeSet<Name>) {
        self.run_rounds(folders, ROUNDS);
    }

    fn run_rounds(&mut self, folders: &BTreeSet<Name>, rounds: [(Round, Duration, u64); 5]) {
        for (round, time, bytes) in rounds {
            let has_budget =
                |copier: &Self| copier.began.elapsed() < time && copier.bytes_read < bytes;
            for folder in folders {
                let is_open = |known: &crate::table::Folder| match round {
                    Round::Named => !self.named.is_empty(),
                    Round::Worth(_) => known.totals.waiting > 0,
                };
                if !has_budget(self) || !self.table.folder(folder.bytes()).is_some_and(is_open) {
                    continue;
                }
                let mut rows = self.table.rows(folder);
                for (entry, row) in rows.iter_mut().filter(|(_, row)| is_due(row, round)) {
                    let name = folder.join(entry);
                    if self.is_of_round(&name, row, round) && has_budget(self) {
                        self.keep(&name, row, round);
                    }
                }
                self.table.set_rows(folder, &rows);
            }
        }
        for folder in folders {
            self.leave_waiting(folder);
        }
    }

    fn leave_waiting(&mut self, folder: &Name) {
        if self.table.folder(folder.bytes()).is_none_or(|known| known.totals.waiting == 0) {
            return;
        }
        let mut rows = self.table.rows(folder);
        for (entry, row) in rows.iter_mut().filter(|(_, row)| row.keeping == Keeping::Unread) {
            let is_worthless = Worth::of(&folder.join(entry), row.file.standing) == Worth::Nothing;
            row.keeping = if is_worthless { Keeping::Skipped } else { Keeping::Waiting };
        }
        self.table.set_rows(folder, &rows);
    }

    fn is_of_round(&self, name: &Name, row: &Row, round: Round) -> bool {
        let worth = || Worth::of(name, row.file.standing);
        match round {
            Round::Named => {
                let is_named = name.ancestors().any(|above| self.named.contains(above));
                let is_live = self.table.memory.is_live(name);
                is_named && !is_live && (self.named.contains(name) || worth() < Worth::Replaceable)
            }
            // The gate needs the content of whatever git would show as changed.
            Round::Worth(Worth::Untracked) if row.file.standing == Standing::Untracked => true,
            Round::Worth(wanted) => worth() == wanted,
        }
    }

    fn keep(&mut self, name: &Name, row: &mut Row, round: Round) {
        let path = self.place.path(name);
        let top = self.table.memory.repository_of(&name.split().0);
        if row.file.size > LARGEST_COPY {
            let is_wanted = round != Round::Worth(Worth::Replaceable);
            if is_wanted && self.place.store.clone_file(&path, &row.file) {
                row.keeping = Keeping::Kept;
            } else {
                row.keeping = Keeping::Skipped;
            }
            return self.carry_over(&top, name, row);
        }
        if !self.has_room_for(name, row, round) {
            row.keeping = Keeping::Skipped;
            return self.carry_over(&top, name, row);
        }
        let Ok((id, content)) = store::read(&path, row.file.kind, self.format(&top, row)) else {
            row.keeping = Keeping::Skipped;
            return self.carry_over(&top, name, row);
        };
        self.bytes_read += content.len() as u64;
        if row.keeping == Keeping::Unread && !self.keeps_short_id(name, row, &content) {
            row.file.id = id;
            row.file.size = content.len() as u64;
        }
        let unread_id = || Some(Found::at(&path)?.file()?.id);
        if row.file.id != id && unread_id() != Some(row.file.id) {
            // It has changed since it was listed, which the next look will see.
            row.keeping = Keeping::Waiting;
            return;
        }
        let mut as_read = Row { file: File { id, ..row.file }, ..*row };
        if self.is_as_committed(&top, name, &mut as_read) {
            *row = as_read;
        } else {
            self.note_line_ends(&top, name, row, &content);
            self.store(row, id, &content);
        }
    }

    /// A file is as committed too if git converts its line ends to that. It still needs its copy.
    fn note_line_ends(&mut self, top: &Name, name: &Name, row: &mut Row, content: &[u8]) {
        let format = self.format(top, row);
        let Some(repository) = self.table.memory.repositories.get_mut(top) else { return };
        let Some(Some(committed)) = repository.committed.get(name) else { return };
        if committed.mode != row.file.version().mode || memchr::memchr(b'\r', content).is_none() {
            return;
        }
        // Git is asked only when the answer may well be yes.
        let without_returns: Vec<_> =
            content.iter().copied().filter(|&byte| byte != b'\r').collect();
        let as_stored = || self.place.git_at(top)?.id_as_stored(name.below(top), content);
        if store::id_of(&without_returns, format).to_string() == committed.id
            && as_stored().is_ok_and(|id| id == committed.id)
        {
            repository.committed.remove(name);
            row.file.standing = Standing::Committed;
        }
    }

    /// A row that waits may have its id from a repository that has been replaced since.
    fn format(&mut self, top: &Name, row: &Row) -> ObjectFormat {
        if row.file.id.is_of_content() {
            return ObjectFormat::of_id(row.file.id.bytes());
        }
        *self.formats.entry(top.clone()).or_insert_with(|| {
            self.place.git_at(top).map(|git| git.object_format()).unwrap_or_default()
        })
    }

    /// A file keeps the short id that an earlier look gave it, or it would seem to have changed.
    /// A copy under that id may show that it has.
    fn keeps_short_id(&self, name: &Name, row: &Row, content: &[u8]) -> bool {
        let earlier = self.touched.get(name).copied().flatten();
        let copy = || self.place.store.get(&row.file.id.to_string());
        earlier.is_some_and(|earlier| earlier.file.id == row.file.id)
            && copy().is_none_or(|copy| copy == content)
    }

    /// A file that cannot be read still holds what it did, if only its mode or its links changed.
    fn carry_over(&mut self, top: &Name, name: &Name, row: &mut Row) {
        if let Some(Some(earlier)) = self.touched.get(name)
            && earlier.unread_id == row.unread_id
            && matches!(earlier.keeping, Keeping::Kept | Keeping::InGit)
        {
            row.file.id = earlier.file.id;
            row.keeping = earlier.keeping;
            self.is_as_committed(top, name, row);
        }
    }

    /// Whether the file is back to what the last commit has. If so, its row now says that.
    fn is_as_committed(&mut self, top: &Name, name: &Name, row: &mut Row) -> bool {
        let Some(repository) = self.table.memory.repositories.get_mut(top) else { return false };
        if repository.committed.get(name) != Some(&Some(row.file.version())) {
            return false;
        }
        repository.committed.remove(name);
        row.file.standing = Standing::Committed;
        row.keeping = Keeping::InGit;
        true
    }

    fn store(&mut self, row: &mut Row, id: Id, content: &[u8]) {
        let store = &self.place.store;
        row.keeping = Keeping::Waiting;
        if self.is_full {
            return;
        }
        match store
            .put(id, content)
            .and_then(|added| store.link(row.file.id, store, id).map(|()| added))
        {
            Ok(added) => {
                self.table.calls.bytes_added += added;
                self.kept_bytes += row.file.size;
                row.keeping = Keeping::Kept;
            }
            Err(_) => {
                self.is_full = true;
                let folder = store.0.path("");
                let notice = format!("cannot keep copies of changed files in {}", folder.display());
                self.place.home.notices().add(notice);
            }
        }
    }

    fn has_room_for(&mut self, name: &Name, row: &Row, round: Round) -> bool {
        let is_fresh = self.touched.len() <= FEW_CHANGES && self.touched.contains_key(name);
        let is_urgent = matches!(round, Round::Named | Round::Worth(Worth::Precious));
        if is_urgent || (is_fresh && row.file.size <= SMALL_FILE) {
            return true;
        }
        self.kept_bytes < MAX_KEPT && !self.is_in_bulk(name)
    }

    fn is_in_bulk(&mut self, name: &Name) -> bool {
        let Some(outermost) = self.table.outermost_ignored(name) else { return false };
        *self.bulky.entry(outermost).or_insert_with_key(|outermost| {
            let folders = self.table.folders_within(outermost).flat_map(|(_, known)| known.rows());
            let sizes = folders.map(|(_, row)| row.file.size).filter(|size| *size <= LARGEST_COPY);
            sizes.sum::<u64>() > BULK
        })
    }
}

fn is_due(row: &Row, round: Round) -> bool {
    !row.file.is_folder()
        && match row.keeping {
            Keeping::Unread | Keeping::Waiting => true,
            Keeping::Skipped => round == Round::Named,
            Keeping::Kept | Keeping::InGit => false,
        }
}

#[cfg(test)]
mod tests {
    use state::State;

    use super::*;
    use crate::file::Stamp;

    #[test]
    fn the_most_precious_is_copied_first_and_the_next_look_goes_on() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().to_owned();
        let state = State::new(&root, "state", &Default::default());
        let place = Location::find(root.clone(), root.clone(), &state);
        let files = [
            ("a.min.js", Standing::Ignored),
            ("b-upload.jpg", Standing::Ignored),
            ("c-draft.txt", Standing::Untracked),
            ("d-edited.txt", Standing::Edited),
            ("e-named.jpg", Standing::Ignored),
        ];
        let row = |(name, standing): (&str, Standing)| {
            fs_err::write(root.join(name), name).unwrap();
            let file = File { standing, ..Found::at(&root.join(name)).unwrap().file().unwrap() };
            let keeping = Keeping::Unread;
            (name.into(), Row { stamp: Stamp::default(), file, unread_id: file.id, keeping })
        };
        let top = Name::default();
        let mut table = Table::default();
        table.folder_mut(&top).set_rows(&files.map(row).to_vec());

        let one_file = ROUNDS.map(|(round, ..)| (round, Duration::MAX, 1));
        let named = BTreeSet::from([Name::new("e-named.jpg")]);
        for waiting in (0..files.len()).rev() {
            let touched = Touched::new();
            let mut copier = Copier::new(&place, &mut table, &touched, &named);
            copier.run_rounds(&[top.clone()].into(), one_file);
            let mut expected = vec![Keeping::Waiting; waiting];
            expected.resize(files.len(), Keeping::Kept);
            assert_eq!(
                Vec::from_iter(table.rows(&top).iter().map(|(_, row)| row.keeping)),
                expected
            );
        }
    }
}
