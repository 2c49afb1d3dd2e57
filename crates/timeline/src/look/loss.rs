//! Which changes are losses: unsaved work went, and its content is nowhere in the tree or in git.

use std::collections::{BTreeMap, HashSet};

use git::ObjectFormat;

use crate::file::{File, Id, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::record::{FileChange, GitChange, GitPart};
use crate::store;
use crate::table::Table;
use crate::worth::Worth;

pub fn mark(place: &Location, table: &Table, files: &mut [FileChange], git: &mut [GitChange]) {
    mark_git(place, table, !files.is_empty(), git);
    let mut lost: Vec<_> =
        (0..files.len()).filter(|&at| takes_unsaved_work(place, &files[at])).collect();
    if lost.is_empty() {
        return;
    }
    let arrivals = Arrivals::of(files);
    lost.retain(|&at| !arrivals.may_include(&files[at]));
    let content = |at: usize| files[at].before.map(|before| content_id(place, &before));
    let mut missing: HashSet<_> = lost.iter().filter_map(|&at| content(at)).collect();
    let in_tree = table.folders().flat_map(|(_, folder)| folder.rows()).map(|(_, row)| row.file);
    for file in in_tree.chain(files.iter().filter_map(|change| change.after)) {
        missing.remove(&file.id);
    }
    lost.retain(|&at| content(at).is_some_and(|id| missing.contains(&id)));
    let mut by_repository = BTreeMap::<Name, Vec<usize>>::new();
    for at in lost {
        by_repository.entry(table.memory.repository_of(&files[at].name)).or_default().push(at);
    }
    for (top, lost) in by_repository {
        let changes: Vec<_> = lost.iter().map(|&at| &files[at]).collect();
        let is_in_git = in_git(place, &top, &changes, git);
        for (at, is_in_git) in lost.into_iter().zip(is_in_git) {
            files[at].lost = !is_in_git;
        }
    }
}

fn takes_unsaved_work(place: &Location, change: &FileChange) -> bool {
    let Some(before) = change.before.filter(|before| before.size > 0) else { return false };
    let is_gits_own = change.name.path().iter().any(|part| part == ".git");
    if is_gits_own || !Worth::would_be_missed(&change.name, before.standing) {
        return false;
    }
    let is_reverted = change
        .after
        .is_some_and(|after| after.standing == Standing::Committed && after.id != before.id);
    change.empties() || is_reverted && !differs_only_in_layout(place, &change.name, &before)
}

/// A formatter may put an edit of white space back to what is committed.
fn differs_only_in_layout(place: &Location, name: &Name, before: &File) -> bool {
    let words = |mut content: Vec<u8>| {
        content.retain(|byte| !byte.is_ascii_whitespace());
        content
    };
    let now = || store::read(&place.path(name), before.kind, ObjectFormat::default()).ok();
    let earlier = place.store.get(&before.id.to_string());
    earlier.is_some_and(|earlier| now().is_some_and(|(_, now)| words(earlier) == words(now)))
}

/// A file that was copied late has a short id, which says nothing of its content.
fn content_id(place: &Location, file: &File) -> Id {
    if file.id.is_of_content() || file.size > store::LARGEST_COPY {
        return file.id;
    }
    let copy = place.store.get(&file.id.to_string());
    copy.map_or(file.id, |content| store::id_of(&content, ObjectFormat::default()))
}

/// The files that the look found new.
struct Arrivals {
    names: HashSet<Vec<u8>>,
    unread_sizes: HashSet<u64>,
}

impl Arrivals {
    fn of(changes: &[FileChange]) -> Self {
        let new = changes.iter().filter(|change| change.before.is_none());
        let new =
            new.filter_map(|change| Some((change, change.after.filter(|file| file.size > 0)?)));
        Self {
            names: new.clone().map(|(change, _)| change.name.last_part().to_vec()).collect(),
            unread_sizes: new
                .filter(|(_, file)| !file.id.is_of_content())
                .map(|(_, file)| file.size)
                .collect(),
        }
    }

    /// Whether the file may have been moved, and then changed or left unread.
    fn may_include(&self, change: &FileChange) -> bool {
        let is_sized_alike =
            change.before.is_some_and(|before| self.unread_sizes.contains(&before.size));
        change.after.is_none() && (self.names.contains(change.name.last_part()) || is_sized_alike)
    }
}

/// For each change, whether git holds what the file held.
fn in_git(
    place: &Location,
    top: &Name,
    changes: &[&FileChange],
    git_changes: &[GitChange],
) -> Vec<bool> {
    let Ok(git) = place.git_at(top) else { return vec![false; changes.len()] };
    let has_saved = git_changes.iter().any(|change| {
        matches!(change.part, GitPart::Ref(_) | GitPart::Head | GitPart::Stash(_))
            && change.after.is_some()
    });
    let id = |change: &&FileChange| {
        let Some(before) = change.before else { return String::new() };
        // Git may have converted the line ends of what it has just saved.
        let copy = place
            .store
            .get(&before.id.to_string())
            .filter(|copy| has_saved && copy.contains(&b'\r'));
        let converted = copy.and_then(|copy| git.id_as_stored(change.name.below(top), &copy).ok());
        converted.unwrap_or_else(|| content_id(place, &before).to_string())
    };
    let ids: Vec<_> = changes.iter().map(id).collect();
    let sizes = git.object_sizes(&ids).unwrap_or_default();
    // A version that has left the index stays among git's objects, where nobody would find it.
    let unstaged =
        git_changes.iter().filter(|change| matches!(change.part, GitPart::Staged(_)) && !has_saved);
    let unstaged: HashSet<_> =
        unstaged.filter_map(|change| Some(change.before.as_ref()?.split_once(' ')?.1)).collect();
    let is_held = |(at, id): (usize, &String)| {
        id.len() >= 40
            && sizes.get(at).is_some_and(Option::is_some)
            && !unstaged.contains(id.as_str())
    };
    ids.iter().enumerate().map(is_held).collect()
}

fn mark_git(place: &Location, table: &Table, has_file_changes: bool, changes: &mut [GitChange]) {
    for change in changes {
        let Some(before) = &change.before else { continue };
        change.lost = match change.part {
            GitPart::Folder => {
                table.memory.repositories.values().all(|known| known.identity != change.before)
            }
            // A stash that is popped goes into the files.
            GitPart::Stash(_) => change.after.is_none() && !has_file_changes,
            GitPart::Ref(_) if change.after.is_none() => {
                place.git_at(&change.repository).is_ok_and(|git| !git.is_reachable(before))
            }
            GitPart::Ref(_) | GitPart::Head | GitPart::Staged(_) => false,
        };
    }
}
