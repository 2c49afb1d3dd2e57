//! What could not be brought back if it were destroyed now.

use std::collections::{BTreeMap, BTreeSet};

use crate::file::{File, Standing};
use crate::location::Location;
use crate::mirror;
use crate::name::Name;
use crate::table::{Finder, Keeping, Row, Table};
use crate::worth::{self, Worth};

/// What the open call `id` would destroy for good at and below `names`.
pub(crate) fn unkept<'a>(
    place: &Location,
    table: &Table,
    id: &str,
    names: impl Iterator<Item = &'a Name>,
) -> BTreeSet<Name> {
    let call = table.calls.open.iter().find(|open| open.call.id == id);
    let mut finder = Finder::new(table);
    let mut unkept = BTreeSet::new();
    for name in names {
        unkept.extend(unmirrored(place, table, name));
        if finder.covers(name) {
            let below = table.folders_within(name).flat_map(|(folder, known)| {
                known.rows().map(|(entry, row)| (folder.join(entry), row))
            });
            let rows = finder.row(name).map(|row| (name.clone(), row)).into_iter().chain(below);
            let rows = rows.filter(|(name, row)| !is_kept(place, table, name, row));
            unkept.extend(rows.map(|(name, _)| name));
        } else if let Some(call) = call {
            unkept.extend(unkept_outside(place, &call.outside, name));
        } else {
            unkept.insert(name.clone());
        }
    }
    unkept
}

fn is_kept(place: &Location, table: &Table, name: &Name, row: &Row) -> bool {
    if table.memory.is_live(name) {
        let is_journal = worth::database_of(name) != *name;
        return is_journal || place.live_store.has(row.unread_id);
    }
    match row.keeping {
        Keeping::Kept | Keeping::InGit => true,
        // A folder that is skipped can be rebuilt.
        keeping if row.file.is_folder() => keeping == Keeping::Skipped,
        _ => row.file.size == 0 || Worth::of(name, row.file.standing) == Worth::Nothing,
    }
}

/// The `.git` folders at and below `name` of which there is no whole mirror.
fn unmirrored(place: &Location, table: &Table, name: &Name) -> Vec<Name> {
    let repositories = table.memory.repositories.values();
    let git_dirs =
        repositories.filter_map(|known| known.git_dir.as_ref().zip(known.identity.as_ref()));
    let git_dirs = git_dirs.filter(|(git_dir, _)| git_dir.is_within(name));
    let unmirrored = git_dirs.filter(|(_, identity)| mirror::find(place, identity).is_none());
    unmirrored.map(|(git_dir, _)| git_dir.clone()).collect()
}

fn unkept_outside(place: &Location, outside: &BTreeMap<Name, File>, name: &Name) -> Vec<Name> {
    let below = outside.range(Name::new(name.prefix())..);
    let below = below.take_while(|(below, _)| below.is_within(name));
    let files = outside.get_key_value(name).into_iter().chain(below);
    let unsaved = files.filter(|(_, file)| file.size > 0 && file.standing != Standing::Committed);
    unsaved.filter(|(_, file)| !place.store.has(file.id)).map(|(name, _)| name.clone()).collect()
}

/// The unsaved files that were passed over. An ignored folder stands for all of its own.
pub(crate) fn not_copied(table: &Table) -> Vec<Name> {
    let is_missed = |(name, row): &(Name, Row)| {
        Worth::would_be_missed(name, row.file.standing) && !table.memory.is_live(name)
    };
    let mut names = BTreeSet::new();
    for (folder, known) in table.folders() {
        let files = known.rows().filter(|(_, row)| !row.file.is_folder());
        let skipped = files.filter(|(_, row)| row.keeping == Keeping::Skipped);
        let mut missed = skipped.map(|(entry, row)| (folder.join(entry), row)).filter(is_missed);
        match table.outermost_ignored(folder) {
            Some(outermost) => names.extend(missed.next().map(|_| outermost)),
            None => names.extend(missed.map(|(name, _)| name)),
        }
    }
    Vec::from_iter(names)
}
