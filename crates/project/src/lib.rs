//! A [`Project`] ties a folder to its config and its state. [`handover`] stops its work for a
//! person.

pub mod handover;
mod project;

pub use project::{Project, ensure_inside};
