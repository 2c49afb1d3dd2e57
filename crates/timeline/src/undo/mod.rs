//! Taking changes back. A [`Plan`] says what would happen, and promises only what can be had.
//! Carrying it out is a call like any other, so it can be taken back too.

mod apply;
mod file_steps;
mod files;
mod git_steps;
mod plan;
mod refs;
mod revert;

use anyhow::Result;
pub(crate) use apply::carry_out;
pub use plan::{FileStep, GitStep, LeftAlone, Plan, Reason};
pub(crate) use revert::plan_of;

use crate::history::Entry;
use crate::location::Location;
use crate::look::{Look, Scope};
use crate::name::Name;

/// For `entries`, oldest first, as a whole. With `only`, just the files at and below those paths.
pub(crate) fn plan(place: &Location, entries: &[&Entry], only: &[Name]) -> Result<Plan> {
    let mut look = Look::open(place);
    look.take(Scope::Everything, None)?;
    place.home.notices().on_error(look.save());
    let mut plan = Plan::default();
    file_steps::add(place, &look.table, entries, only, &mut plan)?;
    git_steps::add(place, &look.table, entries, only, &mut plan)?;
    Ok(plan)
}
