//! Files that change by themselves, such as a running server's database. A copy at every look would
//! fill the store, so each has a few versions in a store of their own.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, Instant};

use effects::names;

use state::time::{self, Timestamp};

use super::walk::Touched;
use crate::call::Purpose;
use crate::file::{File, Found, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::record::FileChange;
use crate::store::LARGEST_COPY;
use crate::table::{Finder, Keeping, Live, LiveVersion, OpenCall, Table};
use crate::worth::{self, JOURNALS, Worth};

/// A file that has not changed between calls for this long is an ordinary one again.
const QUIET: Duration = Duration::from_secs(60 * 60);
const VERSIONS: usize = 4;
/// How long a copy waits for a moment at which nothing is written.
const TIME_TO_SETTLE: Duration = Duration::from_millis(200);
const MAX_LIVE: usize = 200;
/// A file of this size is copied before every call, and a larger one less often.
const ALWAYS_COPIED: u64 = 2 << 20;

/// Counts the changes that came between calls, and takes the files that are live out of the look's
/// ordinary work. Returns the main file of each group that was touched.
pub fn set_aside(
    table: &mut Table,
    touched: &mut Touched,
    is_between_calls: impl Fn(&Name) -> bool,
    now: Timestamp,
) -> BTreeSet<Name> {
    let mut restless = BTreeSet::new();
    let mut finder = Finder::new(table);
    for (name, before) in touched.iter() {
        let Some(before) = before.filter(|before| may_be_live(name, &before.file)) else {
            continue;
        };
        // A row whose stamp had not settled is touched without having changed.
        let has_changed = finder.row(name).is_some_and(|row| row.unread_id != before.unread_id);
        if has_changed && is_between_calls(name) {
            restless.insert(worth::database_of(name));
        }
    }
    for main in restless {
        if table.memory.live.len() >= MAX_LIVE && !table.memory.live.contains_key(&main) {
            continue;
        }
        let mut live = table.memory.live.remove(&main).unwrap_or_default();
        live.last_change = now;
        live.changes += 1;
        // A person may well save a file once between two calls.
        if live.versions.is_empty() && (live.changes > 1 || worth::is_database(&main)) {
            let before =
                |name: &Name| touched.get(name).copied().unwrap_or_else(|| table.row(name));
            let files = members(&main).filter_map(|name| Some((name.clone(), before(&name)?.file)));
            live.versions.push(LiveVersion { time: Timestamp::UNIX_EPOCH, files: files.collect() });
        }
        table.memory.live.insert(main, live);
    }
    let mut groups = BTreeSet::new();
    for (name, _) in
        touched.extract_if(.., |name, _| table.memory.is_live(name)).collect::<Vec<_>>()
    {
        table.edit_row(&name, |row| row.keeping = Keeping::Skipped);
        groups.insert(worth::database_of(&name));
    }
    groups
}

fn may_be_live(name: &Name, file: &File) -> bool {
    let path = name.path();
    let is_of_a_program =
        worth::is_database(&worth::database_of(name)) || names::is_junk(names::file_name(path));
    !file.is_folder()
        && match file.standing {
            Standing::Ignored => {
                !names::is_secret(path) && Worth::of(name, file.standing) != Worth::Nothing
            }
            Standing::Untracked => {
                is_of_a_program && !effects::generated::is_tool_metadata(&name.to_string())
            }
            _ => false,
        }
}

/// A main file, then the journals that it may have.
fn members(main: &Name) -> impl Iterator<Item = Name> {
    let journals = JOURNALS.iter().filter(|_| worth::is_database(main));
    let journals = journals.map(|ending| Name::new([main.bytes(), ending.as_bytes()].concat()));
    std::iter::once(main.clone()).chain(journals)
}

/// SQLite makes its shared memory afresh when it opens the database.
fn copied_members(main: &Name) -> impl Iterator<Item = Name> {
    members(main).filter(move |name| name == main || !name.bytes().ends_with(b"-shm"))
}

/// From the group's last version to what it is now. If it is lost, or an edit has replaced it, that
/// version goes into the store for good and the group is no longer live.
pub fn changes(place: &Location, table: &mut Table, main: &Name) -> Vec<FileChange> {
    let last = table.memory.live.get(main).and_then(|live| live.versions.last());
    let Some(last) = last.cloned() else { return Vec::new() };
    let edits_it =
        |open: &OpenCall| open.call.purpose == Purpose::Edit && open.named.contains(main);
    let is_edited = table.calls.open.iter().any(edits_it);
    let change = |name: Name| {
        let after = table.row(&name).map(|row| row.file);
        FileChange {
            live: (!is_edited).then_some(last.time),
            ..FileChange::new(name.clone(), last.files.get(&name).copied(), after)
        }
    };
    let changes: Vec<_> = members(main)
        .map(change)
        .filter(|change| change.before.or(change.after).is_some())
        .collect();
    if is_edited || changes.iter().any(|change| change.name == *main && change.empties()) {
        for file in last.files.values().filter(|file| place.live_store.has(file.id)) {
            place.home.notices().on_error(place.store.link(file.id, &place.live_store, file.id));
        }
        release(table, main);
    }
    changes
}

fn release(table: &mut Table, main: &Name) {
    if table.memory.live.remove(main).is_some_and(|live| !live.versions.is_empty()) {
        for name in members(main) {
            table.edit_row(&name, |row| row.keeping = Keeping::Waiting);
        }
    }
}

/// Before a call: a new version of each group that has changed, if that is cheap enough or the call
/// names it.
pub fn take_versions(place: &Location, table: &mut Table, named: &BTreeSet<Name>, now: Timestamp) {
    let mut has_dropped = false;
    for (main, mut live) in table.memory.live.clone() {
        let rows = copied_members(&main).filter_map(|name| {
            let row = table.row(&name)?;
            Some((name, File { id: row.unread_id, ..row.file }))
        });
        let files: BTreeMap<_, _> = rows.collect();
        if time::since(live.last_change) > QUIET || !files.contains_key(&main) {
            release(table, &main);
            has_dropped = true;
            continue;
        }
        let is_named = main.ancestors().any(|above| named.contains(above));
        if is_due(&live, &files, is_named)
            && let Some(files) = copy(place, &main, files[&main].standing)
        {
            live.versions.push(LiveVersion { time: now, files });
            if live.versions.len() > VERSIONS {
                // The oldest stays for a while, since damage is seldom noticed at once.
                let is_stale = time::since(live.versions[0].time) > QUIET;
                live.versions.remove(if is_stale { 0 } else { 1 });
                has_dropped = true;
            }
            table.memory.live.insert(main, live);
        }
    }
    if has_dropped {
        let used: HashSet<_> = table.memory.live_files().map(|file| file.id.to_string()).collect();
        for id in place.live_store.0.list().iter().filter(|id| !used.contains(*id)) {
            place.home.notices().on_error(place.live_store.0.remove(id));
        }
    }
}

fn is_due(live: &Live, files: &BTreeMap<Name, File>, is_named: bool) -> bool {
    let Some(last) = live.versions.last() else { return false };
    let bytes: u64 = files.values().map(|file| file.size).sum();
    // A second for each 512 KB keeps the copying to a small part of the agent's time.
    let pause = Duration::from_secs(bytes >> 19);
    last.files != *files && (is_named || bytes <= ALWAYS_COPIED || time::since(last.time) > pause)
}

/// A copy that is made while a program writes may be torn, so it counts only if a second reading
/// finds the same. The files go under their short ids, by which the next look knows them.
fn copy(place: &Location, main: &Name, standing: Standing) -> Option<BTreeMap<Name, File>> {
    let began = Instant::now();
    let mut reading = read(place, main)?;
    loop {
        let again = read(place, main)?;
        if is_steady(&reading, &again) {
            break;
        }
        if began.elapsed() > TIME_TO_SETTLE {
            return None;
        }
        reading = again;
    }
    let mut files = BTreeMap::new();
    for (name, (file, content)) in reading {
        let id = file.id.to_string();
        match content {
            Some(content) if place.live_store.get(&id).as_ref() != Some(&content) => {
                place.home.notices().on_error(place.live_store.0.write(&id, content))?;
            }
            _ => {}
        }
        files.insert(name, File { standing, ..file });
    }
    files.contains_key(main).then_some(files)
}

/// Each file of a group with its content, or with none if it was cloned.
type Reading = BTreeMap<Name, (File, Option<Vec<u8>>)>;

fn read(place: &Location, main: &Name) -> Option<Reading> {
    let mut reading = Reading::new();
    for name in copied_members(main) {
        let path = place.path(&name);
        let Some(file) = Found::at(&path).and_then(|found| found.file()) else { continue };
        if file.size > LARGEST_COPY {
            if !place.live_store.clone_file(&path, &file) {
                return None;
            }
            reading.insert(name, (file, None));
        } else if let Ok(content) = state::read_regular(&path, 2 * LARGEST_COPY) {
            reading.insert(name, (file, Some(content)));
        }
    }
    Some(reading)
}

/// A write-ahead log may have grown meanwhile, since any beginning of one is whole.
fn is_steady(first: &Reading, second: &Reading) -> bool {
    first.keys().eq(second.keys())
        && first.iter().zip(second.values()).all(|((name, one), other)| match (&one.1, &other.1) {
            (Some(one), Some(other)) if name.bytes().ends_with(b"-wal") => other.starts_with(one),
            _ => one == other,
        })
}
