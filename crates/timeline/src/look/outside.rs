//! Paths that a call names and the table does not cover: outside the tree, or in a folder that is
//! never entered. They are read before the call and after it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use effects::names;
use git::{Git, ObjectFormat};

use crate::file::{File, Found, Id, Kind, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::record::FileChange;
use crate::store::{self, LARGEST_COPY};
use crate::worth;

const MAX_ENTRIES: usize = 100_000;
const MAX_BYTES: u64 = 256 << 20;
const MAX_TIME: Duration = Duration::from_secs(10);

/// What stands at and below `names`, with a copy of each file that the budget reaches.
pub fn keep(place: &Location, names: &BTreeSet<Name>) -> BTreeMap<Name, File> {
    let began = Instant::now();
    let mut files = list(place, names);
    let committed = committed_in_worktrees(place, &mut files);
    let mut by_worth: Vec<_> = files
        .iter_mut()
        .filter(|(name, file)| !file.is_folder() && !committed.contains(*name))
        .collect();
    by_worth.sort_by_cached_key(|(name, file)| (worth::Worth::of(name, file.standing), file.size));
    let mut bytes = 0;
    for (name, file) in by_worth {
        let path = place.path(name);
        if file.size > LARGEST_COPY {
            place.store.clone_file(&path, file);
        } else if bytes < MAX_BYTES
            && began.elapsed() < MAX_TIME
            && let Ok((id, content)) = store::read(&path, file.kind, ObjectFormat::default())
        {
            bytes += file.size;
            file.id = id;
            place.home.notices().on_error(place.store.put(id, &content));
        }
    }
    files
}

/// A worktree of this repository is mostly files that git has. These get git's ids and need no
/// copy.
pub fn committed_in_worktrees(
    place: &Location,
    files: &mut BTreeMap<Name, File>,
) -> BTreeSet<Name> {
    let links = files.keys().filter(|name| name.last_part() == b".git");
    let tops: Vec<_> = links.map(|link| link.split().0).collect();
    let ours = || Git::at(&place.root).common_dir().canonicalize().ok();
    let mut committed = BTreeSet::new();
    for top in tops {
        let git = Git::at(&place.path(&top));
        let is_ours =
            git::is_linked_worktree(&git.root) && git.common_dir().canonicalize().ok() == ours();
        let (true, Ok(index)) = (is_ours, git.index()) else { continue };
        for (name, file) in
            files.iter_mut().filter(|(name, file)| !file.is_folder() && name.is_within(&top))
        {
            let Some(entry) = index.get(name.below(&top)) else { continue };
            let read = store::read(&place.path(name), file.kind, git.object_format());
            if read.is_ok_and(|(id, _)| id.bytes() == entry.id) {
                file.id = Id::from_bytes(entry.id).unwrap_or(file.id);
                file.standing = Standing::Committed;
                committed.insert(name.clone());
            }
        }
    }
    committed
}

/// What has become of the files that [`keep`] found.
pub fn changes(
    place: &Location,
    names: &BTreeSet<Name>,
    before: &BTreeMap<Name, File>,
) -> Vec<FileChange> {
    let began = Instant::now();
    let mut after = list(place, names);
    // A long listing is cut short, and what it no longer reaches has not vanished.
    for name in before.keys().filter(|name| !after.contains_key(*name)).collect::<Vec<_>>() {
        after.extend(unread(place, name).map(|file| (name.clone(), file)));
    }
    for (name, file) in after.iter_mut().filter(|(_, file)| !file.is_folder()) {
        let earlier = before.get(name).map(|earlier| earlier.id);
        if earlier.map_or(began.elapsed() < MAX_TIME, |id| id.is_of_content()) {
            *file = read(place, name, *file, earlier);
        }
    }
    let all: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let change = |name: &Name| {
        FileChange::new(name.clone(), before.get(name).copied(), after.get(name).copied())
    };
    all.into_iter().map(change).filter(|change| !change.is_void()).collect()
}

/// Copies what `changes` have left, and makes that the state with which `kept` is next compared.
pub fn catch_up(place: &Location, changes: &mut [FileChange], kept: &mut BTreeMap<Name, File>) {
    let is_saved = |change: &&FileChange| change.after.is_some_and(|after| !after.is_folder());
    let saved = changes.iter().filter(is_saved).map(|change| change.name.clone()).collect();
    let copies = keep(place, &saved);
    for change in changes {
        change.after = copies.get(&change.name).copied().or(change.after);
        match change.after {
            Some(after) => kept.insert(change.name.clone(), after),
            None => kept.remove(&change.name),
        };
    }
}

pub fn unread(place: &Location, name: &Name) -> Option<File> {
    Found::at(&place.path(name))?.file()
}

/// `file` with the id of its content, in the form that `like` has.
pub fn read(place: &Location, name: &Name, file: File, like: Option<Id>) -> File {
    if file.is_folder() || file.size > LARGEST_COPY {
        return file;
    }
    let format = like.map(|id| ObjectFormat::of_id(id.bytes())).unwrap_or_default();
    let id = store::read(&place.path(name), file.kind, format).map_or(file.id, |(id, _)| id);
    File { id, ..file }
}

pub fn list(place: &Location, names: &BTreeSet<Name>) -> BTreeMap<Name, File> {
    let mut files = BTreeMap::new();
    let mut pending: VecDeque<_> = names.iter().cloned().collect();
    while let Some(name) = pending.pop_front() {
        let Some(file) = unread(place, &name) else { continue };
        let path = place.path(&name);
        if file.is_folder() {
            let is_ours = path == place.root || path == place.state.path("");
            let is_in_cache =
                names::any_part(name.path(), names::is_cache) && !names.contains(&name);
            if is_ours || is_in_cache || worth::is_rebuildable(&path, Standing::Ignored) {
                continue;
            }
            let entries = path.read_dir().into_iter().flatten().flatten();
            let room = MAX_ENTRIES.saturating_sub(files.len() + pending.len());
            pending.extend(
                entries.take(room).map(|entry| name.join(entry.file_name().as_encoded_bytes())),
            );
        } else if file.kind == Kind::Regular && name.last_part() == b".git" {
            // A worktree is none without its folder in the repository's `.git`.
            let top = place.path(&name.split().0);
            if git::is_linked_worktree(&top)
                && let Ok(own) = Git::at(&top).git_dir().canonicalize()
            {
                pending.push_front(Name::within(&place.root, &own));
            }
        }
        files.insert(name, file);
    }
    files
}
