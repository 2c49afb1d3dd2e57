//! The table in memory, which notes what has to be stored again.

use std::collections::{BTreeMap, BTreeSet};

use super::folder::{Folder, Row, Rows, Totals};
use super::memory::{Calls, Memory};
use crate::name::Name;

#[derive(Default)]
pub struct Table {
    pub(super) folders: BTreeMap<Name, Folder>,
    pub(super) changed: BTreeSet<Name>,
    pub memory: Memory,
    pub calls: Calls,
}

impl Table {
    pub fn folder(&self, name: &[u8]) -> Option<&Folder> {
        self.folders.get(name)
    }

    pub fn folders(&self) -> impl Iterator<Item = (&Name, &Folder)> {
        self.folders.iter()
    }

    /// `top` and the folders below it, each after the one that holds it.
    pub fn folders_within(&self, top: &Name) -> impl Iterator<Item = (&Name, &Folder)> + use<'_> {
        let prefix = top.prefix();
        let below = self.folders.range(Name::new(prefix.clone())..);
        let below = below.take_while(move |(name, _)| name.bytes().starts_with(&prefix));
        let below = below.filter(|(name, _)| !name.is_top());
        self.folders.get_key_value(top).into_iter().chain(below)
    }

    /// The folders whose innermost repository is the one at `top`.
    pub fn folders_of(&self, top: &Name) -> Vec<Name> {
        let folders = self.folders_within(top).map(|(folder, _)| folder);
        folders.filter(|folder| self.memory.repository_of(folder) == *top).cloned().collect()
    }

    pub fn is_ignored(&self, folder: &[u8]) -> bool {
        self.folder(folder).is_some_and(|known| known.ignored)
    }

    /// The outermost ignored folder that is `name` or holds it.
    pub fn outermost_ignored(&self, name: &Name) -> Option<Name> {
        name.ancestors().filter(|above| self.is_ignored(above)).last().map(Name::new)
    }

    pub fn rows(&self, folder: &Name) -> Rows {
        self.folders.get(folder).map(Folder::to_rows).unwrap_or_default()
    }

    /// For many names, use a [`Finder`].
    pub fn row(&self, name: &Name) -> Option<Row> {
        let (folder, last_part) = name.split();
        if name.is_outside() {
            return None;
        }
        let mut rows = self.folder(folder.bytes())?.rows();
        rows.find(|(name, _)| *name == last_part).map(|(_, row)| row)
    }

    /// The folder, made if it is new, for a change of anything but its rows.
    pub fn folder_mut(&mut self, name: &Name) -> &mut Folder {
        self.changed.insert(name.clone());
        self.folders.entry(name.clone()).or_default()
    }

    pub fn set_rows(&mut self, folder: &Name, rows: &Rows) {
        if self.folders.get_mut(folder).is_some_and(|folder| folder.set_rows(rows)) {
            self.changed.insert(folder.clone());
        }
    }

    pub fn edit_row(&mut self, name: &Name, edit: impl FnOnce(&mut Row)) {
        let (folder, last_part) = name.split();
        let mut rows = self.rows(&folder);
        if let Some((_, row)) = rows.iter_mut().find(|(name, _)| name == last_part) {
            edit(row);
            self.set_rows(&folder, &rows);
        }
    }

    pub fn remove(&mut self, name: &Name) -> Option<Folder> {
        self.changed.insert(name.clone());
        self.folders.remove(name)
    }

    pub fn total(&self, part: impl Fn(&Totals) -> u64) -> u64 {
        self.folders.values().map(|folder| part(&folder.totals)).sum()
    }
}

/// Looks up many names, and decodes each folder only once.
pub struct Finder<'a> {
    table: &'a Table,
    decoded: BTreeMap<Name, Rows>,
}

impl<'a> Finder<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self { table, decoded: BTreeMap::new() }
    }

    pub fn row(&mut self, name: &Name) -> Option<Row> {
        if name.is_outside() {
            return None;
        }
        let (folder, last_part) = name.split();
        let rows = self.decoded.entry(folder).or_insert_with_key(|folder| self.table.rows(folder));
        let at = rows.binary_search_by(|(entry, _)| entry.as_slice().cmp(last_part));
        at.ok().map(|at| rows[at].1)
    }

    /// Whether a look sees all that happens at `name`: no folder on the way to it was left
    /// unentered.
    pub fn covers(&mut self, name: &Name) -> bool {
        let nearest = name.ancestors().position(|above| self.table.folders.contains_key(above));
        match nearest {
            Some(0) => true,
            Some(steps_up) => {
                let next = Name::new(name.ancestors().nth(steps_up - 1).unwrap_or_default());
                let is_gits = next.last_part() == b".git";
                !is_gits && self.row(&next).is_none_or(|row| !row.file.is_folder())
            }
            None => false,
        }
    }
}
