//! Taking changes back. A [`Plan`] says what would happen, and promises only what can be had.
//! Carrying it out is a call like any other, so it can be taken back too.

mod files;
mod plan;
mod refs;
mod revert;

pub use plan::{FileStep, GitStep, LeftAlone, Plan, Reason};
pub(crate) use plan::{carry_out, plan};
pub(crate) use revert::plan_of;
