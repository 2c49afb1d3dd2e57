//! From what detection found to what the config says: the changes that are proposed, their trials,
//! and the edit that applies them.

mod baseline;
mod document;
mod mend;
mod proposal;
mod rewrites;
mod trial;

pub use self::proposal::{Change, Proposal};
pub use self::trial::{Outcome, Report, Trials, needs_own_yes};
