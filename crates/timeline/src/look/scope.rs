//! How much of the tree a look covers.

use std::collections::BTreeSet;
use std::time::Duration;

use state::time::{self, Timestamp};

use crate::location::Location;
use crate::name::Name;
use crate::table::Table;

/// Up to here no look is skipped.
const LARGE_TREE: u64 = 200_000;
/// In a larger tree, looks take at most one part in this many of the time.
const SHARE_OF_TIME: u32 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Everything,
    /// Everything, unless the tree is so large that it is too soon for that.
    EverythingIfAffordable,
    /// Only what the open calls name, and the one that is about to open.
    Named,
}

impl Scope {
    /// `next` is what the call that is about to open names.
    pub(super) fn is_whole(self, place: &Location, table: &Table, next: &BTreeSet<Name>) -> bool {
        if !place.is_watched() {
            return false;
        }
        // Only a look at everything asks git, and so brings a mirror up to date.
        if table.folder(b"").is_none() || names_a_repository(table, next) {
            return true;
        }
        match self {
            Self::Named => false,
            Self::EverythingIfAffordable if is_large(place, table) => {
                place.home.notices().add(format!(
                    "{} is too large for a look at every call. Files that a call names are always \
                     copied first. Others are copied now and then, so `tenter undo` may lack what \
                     was saved in the last moments, and may take back several calls as one.",
                    place.root.display()
                ));
                !table.calls.last_look.is_some_and(is_too_soon)
            }
            Self::Everything | Self::EverythingIfAffordable => true,
        }
    }
}

pub fn is_large(place: &Location, table: &Table) -> bool {
    table.total(|totals| totals.rows) > LARGE_TREE || state::is_home(&place.root)
}

fn is_too_soon((ended, took): (Timestamp, Duration)) -> bool {
    let is_clock_set_back = ended > time::now();
    !is_clock_set_back && time::since(ended) < took * SHARE_OF_TIME
}

fn names_a_repository(table: &Table, next: &BTreeSet<Name>) -> bool {
    let is_named = |name: &Name| {
        name.ancestors().any(|above| next.contains(above))
            || table.calls.open.iter().any(|open| open.names(name))
    };
    let mut named = table.calls.open.iter().flat_map(|open| &open.named).chain(next);
    if named.any(|name| name.path().iter().any(|part| part == ".git")) {
        return true;
    }
    table.memory.repositories.iter().any(|(top, known)| {
        is_named(&top.join(b".git")) || known.git_dir.as_ref().is_some_and(is_named)
    })
}

/// The folders that hold, or lie below, what `next` and the open calls name.
pub fn named_folders(table: &Table, next: &BTreeSet<Name>) -> BTreeSet<Name> {
    let open = table.calls.open.iter().flat_map(|open| &open.named);
    let mut folders = BTreeSet::new();
    for name in open.chain(next).filter(|name| !name.is_outside()) {
        let above = name.ancestors().skip(1).find(|above| table.folder(above).is_some());
        folders.extend(above.map(Name::new));
        folders.extend(table.folders_within(name).map(|(folder, _)| folder.clone()));
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_waits_for_twenty_times_the_last_unless_the_clock_was_set_back() {
        let minutes = |count: u64| Duration::from_secs(60 * count);
        assert!(is_too_soon((time::now() - minutes(19), minutes(1))));
        assert!(!is_too_soon((time::now() - minutes(21), minutes(1))));
        assert!(!is_too_soon((time::now() + minutes(60), minutes(1))));
    }
}
