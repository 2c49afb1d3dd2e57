//! Keeping the timelines of the linked worktrees inside a tree fresh, where no session does. They
//! are what brings back a worktree that vanishes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use state::time;

use crate::location::Location;
use crate::look::{Look, Scope};
use crate::name::Name;
use crate::prune;
use crate::table::{Table, Worktree};

/// No further worktree is looked at after this long. Those that are left come first the next time.
const BUDGET: Duration = Duration::from_millis(300);
/// Between the starts of turns, these looks take at most one part in this many of the time.
const SHARE_OF_TIME: u32 = 100;

pub(crate) fn look_at_all(place: &Location, table: &mut Table) {
    look_at(place, table, |_, _| true);
}

/// Before a call: those in a folder that it names, and if it may write `anywhere`, the cheap ones.
pub(crate) fn look_before_call(
    place: &Location,
    table: &mut Table,
    named: &BTreeSet<Name>,
    anywhere: bool,
) {
    let count = u32::try_from(table.memory.worktrees.len()).unwrap_or(u32::MAX);
    look_at(place, table, |top, known| {
        let is_too_soon = |(ended, took)| time::since(ended) / SHARE_OF_TIME / count < took;
        top.ancestors().skip(1).any(|above| named.contains(above))
            || anywhere && !known.last_look.is_some_and(is_too_soon)
    });
}

fn look_at(place: &Location, table: &mut Table, is_due: impl Fn(&Name, &Worktree) -> bool) {
    let all = table.memory.worktrees.iter_mut();
    let mut due: Vec<_> = all.filter(|(top, known)| !known.is_gone && is_due(top, known)).collect();
    due.sort_by_key(|(_, known)| known.last_look);
    let mut spent = Duration::ZERO;
    for (top, known) in due {
        if spent > BUDGET {
            break;
        }
        let began = Instant::now();
        place.home.notices().on_error(look(&place.of_worktree(top)));
        known.last_look = Some((time::now(), began.elapsed()));
        spent += began.elapsed();
    }
}

fn look(place: &Location) -> Result<()> {
    let mut look = Look::open(place);
    // A look at one that has just gone would leave nothing to bring it back from.
    if !git::is_linked_worktree(&place.root) {
        return Ok(());
    }
    look.take(Scope::Everything, Some(&BTreeSet::new()))?;
    prune::now_and_then(&mut look, place);
    look.save()
}
