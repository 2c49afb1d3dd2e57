//! What git still holds of the files that went, and what it has lost itself.

use std::collections::{BTreeMap, HashSet};

use git::Git;

use super::moves::Vanished;
use crate::location::Location;
use crate::name::Name;
use crate::record::{FileChange, GitChange, GitPart};
use crate::table::Table;
use crate::{mirror, rescue};

/// Content is looked for in this many of the latest commits and stashes.
const LATEST_COMMITS: &str = "--max-count=1000";

/// The files whose content is in a commit, a stash or the index.
pub fn held(place: &Location, table: &Table, files: &[Vanished]) -> HashSet<Name> {
    let mut by_repository = BTreeMap::<Name, Vec<&Vanished>>::new();
    for file in files.iter().filter(|file| file.content_id.is_of_content()) {
        by_repository.entry(table.memory.repository_of(file.name)).or_default().push(file);
    }
    let mut held = HashSet::new();
    for (top, files) in by_repository {
        let Ok(git) = place.git_at(&top) else { continue };
        let mut ids = Vec::new();
        for file in files {
            ids.push((file.name, file.content_id.to_string()));
            ids.extend(converted_id(place, &git, &top, file).map(|id| (file.name, id)));
        }
        let reachable = reachable(&git, Vec::from_iter(ids.iter().map(|(_, id)| id.clone())));
        let found = ids.into_iter().filter(|(_, id)| reachable.contains(id));
        held.extend(found.map(|(name, _)| name.clone()));
    }
    held
}

/// Git may convert the line ends of a text that it saves.
fn converted_id(place: &Location, git: &Git, top: &Name, file: &Vanished) -> Option<String> {
    let copy = place.store.get(&file.before.id.to_string())?;
    if copy.contains(&0) || !copy.contains(&b'\r') {
        return None;
    }
    git.id_as_stored(file.name.below(top), &copy).ok()
}

/// What was staged or stashed and then dropped is still an object, but nobody would find it.
fn reachable(git: &Git, ids: Vec<String>) -> HashSet<String> {
    let sizes = git.object_sizes(&ids).unwrap_or_default();
    let objects = ids.into_iter().zip(sizes).filter(|(_, size)| size.is_some());
    let objects: HashSet<_> = objects.map(|(id, _)| id).collect();
    if objects.is_empty() {
        return objects;
    }
    let starts = ["--all", "--reflog", "--indexed-objects", "--missing=allow-any"];
    let query = ["rev-list", "--objects", "--no-object-names", LATEST_COMMITS];
    match git.text(query.into_iter().chain(starts)) {
        Ok(listed) => listed.lines().filter(|id| objects.contains(*id)).map(Into::into).collect(),
        Err(_) => objects,
    }
}

pub fn mark(place: &Location, table: &Table, files: &[FileChange], changes: &mut [GitChange]) {
    for change in changes {
        let Some(before) = &change.before else { continue };
        let git = || rescue::git_at(place, &change.repository);
        change.lost = match (&change.part, &change.after) {
            (GitPart::Folder, _) => {
                let mut known = table.memory.repositories.values();
                let is_moved = known.any(|known| known.identity == change.before);
                !is_moved && (change.repository.is_top() || !was_only_a_clone(place, before))
            }
            (GitPart::Stash(id), None) => {
                git().is_ok_and(|git| !was_popped(&git, id, &change.repository, files))
            }
            (GitPart::Ref(_), None) => git().is_ok_and(|git| !git.is_reachable(before)),
            // An amend or a rebase makes new commits, and a soft reset leaves the files.
            (GitPart::Ref(_), Some(after)) if !files.is_empty() => git().is_ok_and(|git| {
                !git.is_reachable(before)
                    && git.text(["merge-base", "--is-ancestor", after, before]).is_ok()
            }),
            _ => false,
        };
    }
}

/// Whether a remote has all the commits of a repository that is gone.
fn was_only_a_clone(place: &Location, identity: &str) -> bool {
    let Some(mirror) = mirror::find(place, identity) else { return false };
    let query = ["rev-list", "-1", "--branches", "--glob=refs/stash*", "--not", "--remotes"];
    Git::standing_in(&mirror, mirror.clone()).text(query).is_ok_and(|own| own.is_empty())
}

/// Whether a file that the stash holds has changed, as it does when the stash goes into the tree.
fn was_popped(git: &Git, stash: &str, top: &Name, files: &[FileChange]) -> bool {
    let changed: HashSet<_> = files.iter().map(|change| &change.name).collect();
    let list = ["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--root"];
    let edited = git.bytes(list.into_iter().chain([&*format!("{stash}^1"), stash]));
    let untracked = git.bytes(list.into_iter().chain([&*format!("{stash}^3")]));
    let paths = [edited.unwrap_or_default(), untracked.unwrap_or_default()].concat();
    let mut paths = paths.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    paths.any(|path| changed.contains(&top.join(path)))
}
