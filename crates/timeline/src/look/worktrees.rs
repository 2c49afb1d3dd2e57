//! Linked worktrees inside the tree. No look enters them, since each has a timeline of its own.
//! When one vanishes as a whole, what that timeline last saw of it becomes a change in this one.

use std::collections::{BTreeMap, BTreeSet};

use state::time::Timestamp;

use super::outside;
use crate::file::{File, Id, Kind, Standing};
use crate::history::History;
use crate::location::{self, Location};
use crate::name::Name;
use crate::record::FileChange;
use crate::table::{OpenCall, Storage, Table, Worktree};
use crate::{mirror, rescue};

/// Notes the folder, if it is a linked worktree.
pub fn note(place: &Location, table: &mut Table, top: &Name) {
    // One that stood here before is dealt with first.
    if table.memory.worktrees.get(top).is_none_or(|known| known.is_gone) {
        table.memory.worktrees.extend(find(place, top).map(|found| (top.clone(), found)));
    }
}

fn find(place: &Location, top: &Name) -> Option<Worktree> {
    let path = place.path(top);
    let git_dir = git::record_of_worktree(&path)?;
    Some(Worktree {
        identity: location::identity(&path.join(".git")),
        git_dir: Name::within(&place.root, &git_dir),
        is_gone: false,
        last_look: None,
    })
}

/// What went with the worktrees that have vanished since the last look.
pub fn departures(place: &Location, table: &mut Table) -> Vec<FileChange> {
    let is_there = |top: &Name, known: &Worktree| {
        let link = place.path(top).join(".git");
        let identity = location::identity(&link);
        !known.is_gone && identity == known.identity && (identity.is_some() || link.exists())
    };
    let all = &mut table.memory.worktrees;
    let gone: Vec<_> = all.extract_if(.., |top, known| !is_there(top, known)).collect();
    let mut before = BTreeMap::new();
    for (top, known) in gone {
        if was_moved(place, all, &top, &known) {
            continue;
        }
        let successor = find(place, &top);
        if !known.is_gone {
            before.extend(last_files(place, &top));
        }
        if successor.is_none() && place.path(&known.git_dir).exists() {
            // A later `git worktree prune` takes the rest.
            all.insert(top, Worktree { is_gone: true, ..known });
        } else {
            before.extend(last_git_dir(place, &top, &known.git_dir));
            all.extend(successor.map(|successor| (top, successor)));
        }
    }
    let mut changes = outside::changes(place, &BTreeSet::new(), &before);
    mark_reset(place, before.keys(), &mut changes);
    changes
}

/// Where a worktree was made anew, an edit that went has the committed file in its place.
fn mark_reset<'a>(
    place: &Location,
    names: impl Iterator<Item = &'a Name>,
    changes: &mut [FileChange],
) {
    let links = names.filter(|name| name.last_part() == b".git");
    let links = links.filter_map(|link| Some((link.clone(), outside::unread(place, link)?)));
    let after = changes.iter().filter_map(|change| Some((change.name.clone(), change.after?)));
    let mut after: BTreeMap<_, _> = after.chain(links).collect();
    outside::committed_in_worktrees(place, &mut after);
    for change in changes.iter_mut().filter(|change| change.after.is_some()) {
        change.after = after.get(&change.name).copied();
    }
}

fn was_moved(
    place: &Location,
    others: &BTreeMap<Name, Worktree>,
    top: &Name,
    known: &Worktree,
) -> bool {
    let is_same = |other: &Worktree| {
        other.git_dir == known.git_dir && other.identity == known.identity && !other.is_gone
    };
    let is_elsewhere = |link: String| {
        let link = place.path(&known.git_dir).join(link.trim_end()).canonicalize();
        link.is_ok_and(|link| link != place.path(top).join(".git"))
    };
    others.values().any(is_same)
        || fs_err::read_to_string(place.path(&known.git_dir).join("gitdir")).is_ok_and(is_elsewhere)
}

/// The worktree's files as its own timeline last saw them. Their copies and commits become ours too.
fn last_files(place: &Location, top: &Name) -> BTreeMap<Name, File> {
    let own = place.of_worktree(top);
    let (_, table) = Storage::load(&own.home);
    let repository = table.memory.repositories.get(&Name::default());
    if let Some(head) = repository.and_then(|repository| repository.head.as_deref()) {
        place.home.notices().on_error(rescue::pack_departed(place, &own, head));
    }
    let mut files = BTreeMap::new();
    if let Some(folder) = table.folder(b"") {
        let itself = File {
            kind: Kind::Folder,
            permissions: folder.permissions,
            size: 0,
            id: Id::default(),
            standing: Standing::Unknown,
        };
        files.insert(top.clone(), itself);
    }
    let rows = table
        .folders()
        .flat_map(|(folder, known)| known.rows().map(|(entry, row)| (folder.join(entry), row)));
    let recorded = rows.filter(|(name, row)| row.is_recorded(name));
    let mut seen: Vec<_> = recorded.map(|(name, row)| (name, row.file)).collect();
    if table.row(&Name::new(".git")).is_none() {
        seen.extend(gone_with_the_link(&own));
    }
    for (name, file) in seen {
        let mut stores = [&own.store, &own.live_store].into_iter();
        if let Some(store) = stores.find(|store| !file.is_folder() && store.has(file.id)) {
            place.home.notices().on_error(place.store.link(file.id, store, file.id));
        }
        files.insert(top.join(name.bytes()), file);
    }
    files
}

/// For a worktree whose own timeline has already seen it go.
fn gone_with_the_link(own: &Location) -> Vec<(Name, File)> {
    let records = own.log().since(Timestamp::MIN, |_| true).unwrap_or_default();
    let link = Name::new(".git");
    let last = records.iter().rfind(|record| record.files.iter().any(|gone| gone.name == link));
    let of_that_look =
        records.iter().filter(|record| Some(record.time) == last.map(|last| last.time));
    let changes = of_that_look.flat_map(|record| &record.files);
    let inside = changes.filter(|change| !change.name.is_outside());
    inside.filter_map(|change| Some((change.name.clone(), change.before?))).collect()
}

/// The same for its folder in the repository's `.git`, without which it is no worktree.
fn last_git_dir(place: &Location, top: &Name, git_dir: &Name) -> BTreeMap<Name, File> {
    let mirror = Name::within(&place.root, &mirror::of_worktree(&place.of_worktree(top)));
    let in_place = |(name, file): (Name, File)| {
        let name = if name == mirror { git_dir.clone() } else { git_dir.join(name.below(&mirror)) };
        (name, File { standing: Standing::Ignored, ..file })
    };
    outside::keep(place, &[mirror.clone()].into()).into_iter().map(in_place).collect()
}

/// What only the sessions of the `open` calls wrote in the worktree at `top` is no loss.
pub fn excuse_own_losses(
    place: &Location,
    top: &Name,
    open: &[OpenCall],
    changes: &mut [FileChange],
) {
    let is_lost_there = |change: &&mut FileChange| change.lost && change.name.is_within(top);
    let lost: Vec<_> = changes.iter_mut().filter(is_lost_there).collect();
    if lost.is_empty() {
        return;
    }
    let Ok(records) = place.of_worktree(top).log().since(Timestamp::MIN, |_| true) else { return };
    let history = History::new(records);
    for change in lost {
        let name = Name::new(change.name.below(top));
        // Its own timeline may have seen it go already.
        let went = history.changes_of(&name).next_back().filter(|(_, last)| last.after.is_none());
        let time = went.map_or(Timestamp::MAX, |(record, _)| record.time);
        let authors = history.authors_of_unsaved(&name, time, |call| {
            open.iter().all(|open| open.call.by.works_with(&call.by))
        });
        change.lost = !authors.are_only_us();
    }
}
