//! Giving new rows their standing: tracked, untracked or ignored.

use std::collections::{BTreeMap, HashSet};

use git::Index;

use crate::file::Standing;
use crate::location::Location;
use crate::name::Name;
use crate::table::{Keeping, Row, Table};
use crate::worth::Worth;

/// The indexes that the look has read, by repository.
pub type Indexes = BTreeMap<Name, Index>;

pub struct Classifier<'a> {
    place: &'a Location,
    table: &'a mut Table,
    indexes: &'a mut Indexes,
}

impl<'a> Classifier<'a> {
    pub fn new(place: &'a Location, table: &'a mut Table, indexes: &'a mut Indexes) -> Self {
        Self { place, table, indexes }
    }

    /// Gives a standing to each row of `folders` that has none.
    pub fn classify(&mut self, folders: &[Name]) {
        let mut by_repository = BTreeMap::<Name, Vec<&Name>>::new();
        for folder in folders {
            let Some(known) = self.table.folder(folder.bytes()) else { continue };
            if known.rows().any(|(_, row)| is_unknown(&row)) {
                let top = self.table.memory.repository_of(folder);
                by_repository.entry(top).or_default().push(folder);
            }
        }
        for (top, folders) in by_repository {
            self.classify_in(&top, &folders);
        }
    }

    /// For when the rules have changed: asks again about all that is not tracked in `folders`,
    /// which are the whole of one repository.
    pub fn classify_again(&mut self, folders: &[Name]) {
        for folder in folders {
            let mut rows = self.table.rows(folder);
            for (entry, row) in &mut rows {
                reset(&folder.join(entry), row);
            }
            self.table.set_rows(folder, &rows);
            self.set_ignored(folder, false);
        }
        self.classify(folders);
        for folder in folders {
            let rows = self.table.rows(folder).into_iter();
            for (entry, row) in rows.filter(|(_, row)| row.file.is_folder()) {
                let below = folder.join(&entry);
                let is_repository = self.table.memory.repositories.contains_key(&below);
                self.set_ignored(&below, row.file.standing == Standing::Ignored && !is_repository);
            }
        }
    }

    fn set_ignored(&mut self, folder: &Name, is_ignored: bool) {
        if self.table.folder(folder.bytes()).is_some_and(|known| known.ignored != is_ignored) {
            self.table.folder_mut(folder).ignored = is_ignored;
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
            let mut rows = self.table.rows(folder);
            for (entry, row) in rows.iter_mut().filter(|(_, row)| is_unknown(row)) {
                let name = folder.join(entry);
                if self.is_tracked(top, &name, row) {
                    row.file.standing =
                        if row.file.is_folder() { Standing::Committed } else { Standing::Edited };
                } else if self.table.is_ignored(folder.bytes()) || entry == b".git" {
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
        let answer = self.place.git_at(top).and_then(|git| git.ignored(&questions));
        let ignored = answer.unwrap_or_else(|_| {
            self.table.memory.distrust(top);
            HashSet::new()
        });
        for folder in folders {
            let mut rows = self.table.rows(folder);
            for (entry, row) in rows.iter_mut().filter(|(_, row)| is_unknown(row)) {
                let is_ignored = ignored.contains(folder.join(entry).below(top));
                row.file.standing =
                    if is_ignored { Standing::Ignored } else { Standing::Untracked };
            }
            self.table.set_rows(folder, &rows);
        }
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
}

fn is_unknown(row: &Row) -> bool {
    row.file.standing == Standing::Unknown
}

/// Takes away a standing that came from the rules, and the skipping that came from that.
fn reset(name: &Name, row: &mut Row) {
    if !matches!(row.file.standing, Standing::Untracked | Standing::Ignored) {
        return;
    }
    let was_passed_over =
        row.file.is_folder() || Worth::of(name, row.file.standing) == Worth::Nothing;
    if row.keeping == Keeping::Skipped && was_passed_over {
        row.keeping = Keeping::Waiting;
    }
    row.file.standing = Standing::Unknown;
}
