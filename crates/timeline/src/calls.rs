//! Opening and closing calls, each with the look that it needs.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::call::{Actor, Call, Reach};

use crate::location::Location;
use crate::look::{Look, Scope, outside};
use crate::name::Name;
use crate::question::Question;
use crate::table::{Finder, OpenCall, Table};
use crate::{neighbours, prune};

const DENIED_KEPT: usize = 20;

/// What became of an open call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned,
    /// It did not run.
    Refused,
    /// It is no longer to be held to what changes.
    Dropped,
    /// It goes on in the background.
    Backgrounded,
    /// Nothing is known of it.
    Unchanged,
}

#[derive(Debug, Default)]
pub struct Closed {
    /// The calls during which something was lost, that are closed or in the background.
    pub with_losses: Vec<Call>,
    /// Whether the agent still has a call open here.
    pub has_open: bool,
}

/// This closes the agent's earlier calls, but for those that run beside it or in the background.
pub(crate) fn open(place: &Location, call: &Call, reach: &Reach) -> Result<Closed> {
    let mut look = Look::open(place);
    if look.table.calls.denied.contains(&call.id) {
        return Ok(Closed::default());
    }
    let calls = &mut look.table.calls.open;
    // Another hook may have opened it already.
    let twin = calls.iter().position(|open| open.call.id == call.id && !open.ended);
    let mut open = twin.map_or_else(|| OpenCall::new(call), |at| calls.remove(at));
    if call.is_agents() {
        let is_earlier = |open: &&mut OpenCall| {
            is_of(open, &call.by) && !open.in_background && !reach.beside.contains(&open.call.id)
        };
        calls.iter_mut().filter(is_earlier).for_each(|open| open.ended = true);
    }
    let named = reach.named.iter().map(|path| Name::within(&place.root, path));
    let named: BTreeSet<_> = named.filter(|name| !open.named.contains(name)).collect();
    let widens = reach.anywhere && !open.anywhere;
    let is_wide = widens || calls.iter().any(|open| open.ended && open.anywhere);
    if !reach.has_run && (is_wide || !named.is_empty()) {
        look.take(scope(call, is_wide), Some(&named))?;
        neighbours::look_before_call(place, &mut look.table, &named, widens);
    }
    add_names(place, &mut look.table, &mut open, named);
    open.anywhere |= reach.anywhere;
    let closed = take_closed(&mut look.table, &call.by, call.is_agents());
    look.table.calls.open.push(open);
    look.save()?;
    Ok(closed)
}

/// What no look would see of them is copied now.
fn add_names(place: &Location, table: &mut Table, open: &mut OpenCall, named: BTreeSet<Name>) {
    let mut finder = Finder::new(table);
    let is_uncovered = |name: &&Name| !finder.covers(name) && !table.memory.is_git_folder(name);
    let uncovered = named.iter().filter(is_uncovered);
    let uncovered: BTreeSet<_> = uncovered.map(|name| first_missing(place, name)).collect();
    for (name, file) in outside::keep(place, &uncovered) {
        table.calls.bytes_added += file.size;
        open.outside.entry(name).or_insert(file);
    }
    // The folders that have to be made for a named file are the call's too.
    open.named.extend(named.iter().map(|name| first_missing(place, name)));
    open.named.extend(named);
    open.uncovered.extend(uncovered);
}

/// Ends the agent's open calls as `ending` says. With `always_look`, looks even if none has ended.
pub(crate) fn close(
    place: &Location,
    by: &Actor,
    ending: impl Fn(&Call, bool) -> Ending,
    always_look: bool,
) -> Result<Closed> {
    let mut look = Look::open(place);
    let mut refused = Vec::new();
    look.table.calls.open.retain_mut(|open| {
        if !is_of(open, by) || open.ended {
            return true;
        }
        let ending = ending(&open.call, open.in_background);
        open.ended = ending == Ending::Returned;
        open.in_background |= ending == Ending::Backgrounded;
        if ending == Ending::Refused {
            refused.push(open.call.clone());
        }
        !matches!(ending, Ending::Refused | Ending::Dropped)
    });
    refused.into_iter().try_for_each(|call| look.note_wait(call, None))?;
    let ended = || look.table.calls.open.iter().filter(|open| open.ended);
    if always_look || ended().any(|open| open.anywhere) {
        look.take(Scope::EverythingIfAffordable, None)?;
    } else if ended().any(|open| !open.named.is_empty()) {
        look.take(Scope::Named, None)?;
    }
    if always_look {
        neighbours::look_at_all(place, &mut look.table);
    }
    let closed = take_closed(&mut look.table, by, true);
    prune::now_and_then(&mut look, place);
    look.save()?;
    Ok(closed)
}

/// Opens one of our own calls that may write anywhere, and returns the look before it.
pub(crate) fn open_own<'a>(place: &'a Location, call: &Call) -> Result<Look<'a>> {
    let mut look = Look::open(place);
    look.take(Scope::Everything, None)?;
    look.table.calls.open.push(OpenCall { anywhere: true, ..OpenCall::new(call) });
    prune::now_and_then(&mut look, place);
    look.save()?;
    Ok(look)
}

/// Ends one of our own calls, and returns the look so that a snapshot can be made of it.
pub(crate) fn close_own<'a>(place: &'a Location, call: &Call) -> Result<Look<'a>> {
    let mut look = Look::open(place);
    // If it could not be opened, nothing says where it wrote.
    let mut is_wide = true;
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

/// Changes what is known of the question at which the open call `id` waits, or has waited.
pub(crate) fn note_question(
    place: &Location,
    id: &str,
    change: impl FnOnce(&mut Question),
) -> Result<()> {
    let mut look = Look::open(place);
    if let Some(open) = look.table.calls.open.iter_mut().rfind(|open| open.call.id == id) {
        change(open.question.get_or_insert_default());
    }
    look.save()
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
    let mut with_losses: Vec<_> =
        closed.filter(|open| open.lost_something).map(|open| open.call).collect();
    // A call in the background may never end.
    for open in &mut table.calls.open {
        if is_agents && is_of(open, by) && open.in_background && open.lost_something {
            open.lost_something = false;
            with_losses.push(open.call.clone());
        }
    }
    Closed { with_losses, has_open: table.calls.open.iter().any(|open| is_of(open, by)) }
}

/// The outermost folder on the way to `name` that is not there, or else `name` itself.
fn first_missing(place: &Location, name: &Name) -> Name {
    let is_missing = |above: &Name| place.path(above).symlink_metadata().is_err();
    name.ancestors().map(Name::new).take_while(is_missing).last().unwrap_or_else(|| name.clone())
}
