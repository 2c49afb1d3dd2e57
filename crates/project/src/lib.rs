//! A [`Project`] ties a folder to its config and its state. [`handover`] stops its work for a
//! person, and [`trust`] says how much of its config counts.

pub mod handover;
mod project;
pub mod trust;

pub use project::{Project, ensure_inside};
