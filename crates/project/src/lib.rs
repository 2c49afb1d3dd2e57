//! A [`Project`] ties a folder to its config and its state. [`handover`] stops its work for a
//! person, and [`trust`] says how much of its config counts. A [`gap`] says that the timeline
//! cannot be relied on.

pub mod gap;
pub mod handover;
mod project;
pub mod trust;

pub use project::{Project, ensure_inside};
