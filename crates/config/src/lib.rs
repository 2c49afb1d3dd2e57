//! `.claude/tenter.toml`: the project's over the user's. Start with [`Config`]; each section has a
//! file of its own.
//!
//! A section keeps what was not written as `None`, so that its `over` can tell a default from a
//! choice of the user's, which a project may tighten but not loosen. Doc comments here become the
//! JSON Schema's descriptions.

pub mod board;
mod check;
pub mod done;
mod file;
mod globs;
pub mod guard;
pub mod loops;
pub mod permit;
pub mod roles;
pub mod routines;
mod span;
pub mod test_code;
pub mod toml_file;

pub use check::{Check, CheckKind, When};
pub use file::{CONFIG_FILE, Config, RUN_CONFIG, Trust, Withheld};
pub use globs::Globs;
pub use span::Span;

/// An error in what was asked rather than in doing it. Like a `FileError`, it makes `tenter` exit
/// 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);
