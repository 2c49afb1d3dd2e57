//! One look at the tree. `look` puts these steps together, over as much as `scope` says:
//!
//! 1. `scan` compares the table's stamps with the disk, and gives the folders that differ.
//! 2. `walk` lists those folders again, enters new ones within `limits`, and has `classify` ask git
//!    about the names that are new.
//! 3. `learn` asks git for more, but only if git's own files have changed. `parts` has its refs,
//!    and `settings` its hooks and config. `worktrees` sees to linked worktrees that have vanished.
//! 4. `live` sets aside the files that change by themselves, and `copy` reads the rest.
//! 5. `loss` marks what is gone for good, and `cause` says who changed what.

mod cause;
mod classify;
mod copy;
mod learn;
mod limits;
mod live;
#[expect(clippy::module_inception, reason = "it holds the type that the folder is about")]
mod look;
mod loss;
pub(crate) mod outside;
mod parts;
mod scan;
mod scope;
mod settings;
mod walk;
mod worktrees;

pub(crate) use look::Look;
pub(crate) use scope::Scope;
