//! Which changes are losses: unsaved work went, and its content is nowhere in the tree or in git.

mod in_git;
mod moves;
mod output;

use std::collections::HashSet;

use git::ObjectFormat;

use self::moves::{Destinations, Vanished};
use self::output::Output;
use super::settings;
use crate::file::{File, Id, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::record::{FileChange, GitChange};
use crate::store;
use crate::table::Table;
use crate::worth::{self, Worth};

/// A file of up to this many bytes with no letter or digit, such as `[]`, is as good as empty.
const BLANK: u64 = 8;

pub fn mark(place: &Location, table: &Table, files: &mut [FileChange], git: &mut [GitChange]) {
    in_git::mark(place, table, files, git);
    let lost = lost_files(place, table, files);
    lost.into_iter().for_each(|at| files[at].lost = true);
}

/// The cheapest questions come first, since most looks find nothing gone.
fn lost_files(place: &Location, table: &Table, files: &[FileChange]) -> Vec<usize> {
    let departed = files.iter().filter(|change| change.after.is_none());
    let departed: HashSet<_> = departed.filter_map(|change| Some(change.before?.id)).collect();
    let vanished = files.iter().enumerate();
    let vanished = vanished.filter_map(|(at, change)| vanish(place, table, &departed, at, change));
    let mut vanished: Vec<_> = vanished.collect();
    if vanished.is_empty() {
        return Vec::new();
    }
    let output = Output::among(place, files);
    vanished.retain(|file| !output.includes(file.name, &file.before));

    let mut missing: HashSet<_> = vanished.iter().map(|file| file.content_id).collect();
    let in_tree = table.folders().flat_map(|(_, folder)| folder.rows()).map(|(_, row)| row.file);
    for file in in_tree.chain(files.iter().filter_map(|change| change.after)) {
        missing.remove(&file.id);
    }
    vanished.retain(|file| missing.contains(&file.content_id));
    if vanished.is_empty() {
        return Vec::new();
    }

    let held = in_git::held(place, table, &vanished);
    vanished.retain(|file| !held.contains(file.name));
    if vanished.is_empty() {
        return Vec::new();
    }
    let destinations = Destinations::of(place, table, files);
    vanished.retain(|file| !destinations.hold(file));
    moves::drop_quoted(place, table, &mut vanished);
    vanished.iter().map(|file| file.at).collect()
}

/// `None` unless unsaved work has left its place. An edit is no loss, unless next to nothing is
/// left.
fn vanish<'a>(
    place: &Location,
    table: &Table,
    departed: &HashSet<Id>,
    at: usize,
    change: &'a FileChange,
) -> Option<Vanished<'a>> {
    let name = &change.name;
    let before = change.before.filter(|before| before.size > 0)?;
    let is_gits_own = name.path().iter().any(|part| part == ".git") && !settings::is_hook(name);
    if is_gits_own || !Worth::would_be_missed(name, before.standing) {
        return None;
    }
    let mut saved = None;
    if let Some(after) = change.after {
        // A program empties its own file for a moment each time that it writes it.
        if after.id == before.id || change.live.is_some() && !worth::is_database(name) {
            return None;
        }
        let now = || Some(store::read(&place.path(name), after.kind, Default::default()).ok()?.1);
        let has_no_words = |content: Vec<u8>| !content.iter().any(u8::is_ascii_alphanumeric);
        let is_blank = || {
            after.size == 0
                || after.size <= BLANK && before.size > BLANK && now().is_some_and(has_no_words)
        };
        let is_replaced = after.kind != before.kind || departed.contains(&after.id);
        if after.standing == Standing::Committed || is_from_template(table, change, &after) {
            saved = Some(now().unwrap_or_default());
        } else if !is_replaced && !is_blank() {
            if !is_written_over(place, change) {
                return None;
            }
            saved = committed_text(place, table, name);
        }
    }
    Some(Vanished { at, name, before, content_id: content_id(place, &before), saved })
}

fn is_written_over(place: &Location, change: &FileChange) -> bool {
    let small = |file: Option<File>| file.filter(|file| file.size <= moves::LARGEST_TEXT);
    let contents = || {
        let earlier = place.store.get(&small(change.before)?.id.to_string())?;
        let read =
            store::read(&place.path(&change.name), small(change.after)?.kind, Default::default());
        Some((earlier, read.ok()?.1))
    };
    change.live.is_none()
        && contents().is_some_and(|(earlier, now)| moves::is_other_text(&earlier, &now))
}

/// What the last commit has of an edited file. Only the rest of it can be lost.
fn committed_text(place: &Location, table: &Table, name: &Name) -> Option<Vec<u8>> {
    let top = table.memory.repository_of(&name.split().0);
    let id = &table.memory.repositories.get(&top)?.committed.get(name)?.as_ref()?.id;
    let blobs = place.git_at(&top).ok()?.blobs(std::slice::from_ref(id), moves::LARGEST_TEXT);
    blobs.ok()?.into_iter().next().map(|(_, content)| content)
}

/// Whether it is now a copy of a committed file beside it, as `.env` may be of `.env.example`.
fn is_from_template(table: &Table, change: &FileChange, after: &File) -> bool {
    let folder = table.folder(change.name.split().0.bytes());
    let mut rows = folder.into_iter().flat_map(|folder| folder.rows());
    rows.any(|(_, row)| row.file.standing == Standing::Committed && row.file.id == after.id)
}

/// A file that was copied late has a short id, which says nothing of its content.
fn content_id(place: &Location, file: &File) -> Id {
    if file.id.is_of_content() || file.size > store::LARGEST_COPY {
        return file.id;
    }
    let copy = place.store.get(&file.id.to_string());
    copy.map_or(file.id, |content| store::id_of(&content, ObjectFormat::default()))
}
