//! Opening and closing calls, each with the look that it needs.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::call::{Actor, Call, Reach};
use crate::file::Standing;
use crate::location::Location;
use crate::look::{Look, Scope, outside};
use crate::name::Name;
use crate::prune;
use crate::table::{Finder, Keeping, OpenCall, Row, Table};
use crate::worth::{self, Worth};

const DENIED_KEPT: usize = 20;

/// What became of an open call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned,
    /// It did not run, or is no longer to be held to what changes.
    Dropped,
    /// It goes on in the background.
    Backgrounded,
    /// Nothing is known of it.
    Unchanged,
}

#[derive(Debug, Default)]
pub struct Closed {
    /// The calls that were closed, and during which something was lost.
    pub with_losses: Vec<Call>,
    /// Whether the agent still has a call open here.
    pub has_open: bool,
}

/// An agent makes its writing calls one at a time, so this closes its earlier ones.
pub(crate) fn open(place: &Location, call: &Call, reach: &Reach) -> Result<Closed> {
    let mut look = Look::open(place);
    let calls = &mut look.table.calls;
    if calls.denied.contains(&call.id) {
        return Ok(Closed::default());
    }
    let mut named: BTreeSet<_> =
        reach.named.iter().map(|path| Name::within(&place.root, path)).collect();
    // Another hook may have opened it already.
    let twin = calls.open.iter().position(|open| open.call.id == call.id && !open.ended);
    let twin = twin.map(|at| calls.open.remove(at));
    if call.is_agents() {
        let earlier =
            calls.open.iter_mut().filter(|open| is_of(open, &call.by) && !open.in_background);
        earlier.for_each(|open| open.ended = true);
    }
    let is_seen = twin.as_ref().is_some_and(|twin| twin.anywhere);
    let is_wide =
        reach.anywhere && !is_seen || calls.open.iter().any(|open| open.ended && open.anywhere);
    let mut open = twin.unwrap_or_else(|| OpenCall::new(call));
    named.retain(|name| !open.named.contains(name));
    if !reach.has_run && (is_wide || !named.is_empty()) {
        look.take(scope(call, is_wide), Some(&named))?;
    }
    let mut finder = Finder::new(&look.table);
    let uncovered = named.iter().filter(|name| !finder.covers(name));
    let uncovered: BTreeSet<_> = uncovered.map(|name| first_missing(place, name)).collect();
    for (name, file) in outside::keep(place, &uncovered) {
        look.table.calls.bytes_added += file.size;
        open.outside.entry(name).or_insert(file);
    }
    // The folders that have to be made for a named file are the call's too.
    let parents: Vec<_> = named.iter().map(|name| first_missing(place, name)).collect();
    open.named.extend(named.into_iter().chain(parents));
    open.uncovered.extend(uncovered);
    open.anywhere |= reach.anywhere;
    let closed = take_closed(&mut look.table, &call.by, call.is_agents());
    look.table.calls.open.push(open);
    look.save()?;
    Ok(closed)
}

/// Ends the agent's open calls as `ending` says. With `always_look`, looks even if none has ended.
pub(crate) fn close(
    place: &Location,
    by: &Actor,
    ending: impl Fn(&Call, bool) -> Ending,
    always_look: bool,
) -> Result<Closed> {
    let mut look = Look::open(place);
    look.table.calls.open.retain_mut(|open| {
        if !is_of(open, by) || open.ended {
            return true;
        }
        let ending = ending(&open.call, open.in_background);
        open.ended = ending == Ending::Returned;
        open.in_background |= ending == Ending::Backgrounded;
        ending != Ending::Dropped
    });
    let ended = || look.table.calls.open.iter().filter(|open| open.ended);
    if always_look || ended().any(|open| open.anywhere) {
        look.take(Scope::EverythingIfAffordable, None)?;
    } else if ended().any(|open| !open.named.is_empty()) {
        look.take(Scope::Named, None)?;
    }
    let closed = take_closed(&mut look.table, by, true);
    prune::now_and_then(&mut look, place);
    look.save()?;
    Ok(closed)
}

/// Ends one of our own calls, and returns the look so that a snapshot can be made of it.
pub(crate) fn close_own<'a>(place: &'a Location, call: &Call) -> Result<Look<'a>> {
    let mut look = Look::open(place);
    let mut is_wide = false;
    for open in look.table.calls.open.iter_mut().filter(|open| open.call.id == call.id) {
        open.ended = true;
        is_wide = open.anywhere;
    }
    look.take(scope(call, is_wide), None)?;
    look.table.calls.open.retain(|open| open.call.id != call.id);
    look.save()?;
    Ok(look)
}

/// A guard has denied the call, so nothing that changes is its doing.
pub(crate) fn deny(place: &Location, id: &str) -> Result<()> {
    let mut look = Look::open(place);
    let calls = &mut look.table.calls;
    calls.open.retain(|open| open.call.id != id);
    calls.denied.push(id.to_owned());
    calls.denied.drain(..calls.denied.len().saturating_sub(DENIED_KEPT));
    look.save()
}

/// The files at and below `names` that could not be brought back if the open call `id` destroyed them.
pub(crate) fn unkept<'a>(
    place: &Location,
    table: &Table,
    id: &str,
    names: impl Iterator<Item = &'a Name>,
) -> BTreeSet<Name> {
    let is_kept = |name: &Name, row: &Row| {
        if table.memory.is_live(name) {
            return place.live_store.has(row.unread_id) || worth::database_of(name) != *name;
        }
        match row.keeping {
            Keeping::Kept | Keeping::InGit => true,
            Keeping::Skipped if row.file.is_folder() => true,
            _ => {
                row.file.size == 0 && !row.file.is_folder()
                    || Worth::of(name, row.file.standing) == Worth::Nothing
            }
        }
    };
    let outside = table.calls.open.iter().find(|open| open.call.id == id).map(|open| &open.outside);
    let mut finder = Finder::new(table);
    let mut unkept = BTreeSet::new();
    for name in names {
        if finder.covers(name) {
            let below = table.folders_within(name).flat_map(|(folder, known)| {
                known.rows().map(|(entry, row)| (folder.join(entry), row))
            });
            let rows = finder.row(name).map(|row| (name.clone(), row)).into_iter().chain(below);
            unkept.extend(rows.filter(|(name, row)| !is_kept(name, row)).map(|(name, _)| name));
        } else if let Some(outside) = outside {
            let below = outside
                .range(Name::new(name.prefix())..)
                .take_while(|(below, _)| below.is_within(name));
            let files = outside.get_key_value(name).into_iter().chain(below);
            let files =
                files.filter(|(_, file)| file.size > 0 && file.standing != Standing::Committed);
            unkept.extend(
                files.filter(|(_, file)| !place.store.has(file.id)).map(|(name, _)| name.clone()),
            );
        } else {
            unkept.insert(name.clone());
        }
    }
    unkept
}

pub(crate) fn not_copied(table: &Table) -> Vec<Name> {
    let mut names = BTreeSet::new();
    for (folder, known) in table.folders() {
        let skipped = known
            .rows()
            .filter(|(_, row)| row.keeping == Keeping::Skipped && !row.file.is_folder());
        let skipped = skipped.map(|(entry, row)| (folder.join(entry), row));
        let mut missed = skipped.filter(|(name, row)| {
            Worth::would_be_missed(name, row.file.standing) && !table.memory.is_live(name)
        });
        let is_ignored = |above: &&[u8]| table.folder(above).is_some_and(|known| known.ignored);
        match folder.ancestors().filter(is_ignored).last() {
            Some(outermost) => names.extend(missed.next().map(|_| Name::new(outermost))),
            None => names.extend(missed.map(|(name, _)| name)),
        }
    }
    Vec::from_iter(names)
}

fn scope(call: &Call, is_wide: bool) -> Scope {
    match (is_wide, call.is_agents()) {
        (false, _) => Scope::Named,
        (true, true) => Scope::EverythingIfAffordable,
        (true, false) => Scope::Everything,
    }
}

fn is_of(open: &OpenCall, by: &Actor) -> bool {
    open.call.is_agents() && open.call.by.session == by.session && open.call.by.agent == by.agent
}

fn take_closed(table: &mut Table, by: &Actor, is_agents: bool) -> Closed {
    let is_closed =
        |open: &mut OpenCall| is_agents && is_of(open, by) && open.ended && !open.anywhere;
    let closed = table.calls.open.extract_if(.., is_closed);
    let with_losses = closed.filter(|open| open.lost_something).map(|open| open.call).collect();
    Closed { with_losses, has_open: table.calls.open.iter().any(|open| is_of(open, by)) }
}

/// The outermost folder on the way to `name` that is not there, or else `name` itself.
fn first_missing(place: &Location, name: &Name) -> Name {
    let is_missing = |above: &Name| place.path(above).symlink_metadata().is_err();
    name.ancestors().map(Name::new).take_while(is_missing).last().unwrap_or_else(|| name.clone())
}
