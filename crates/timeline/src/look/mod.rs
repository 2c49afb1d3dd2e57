//! One look at the tree, in the order of its steps:
//!
//! 1. `scan` compares the table's stamps with the disk, and gives the folders that differ.
//! 2. `walk` lists those folders again, and asks git about the names that are new.
//! 3. `learn` asks git for more, but only if git's own files have changed.
//! 4. `live` sets aside the files that change by themselves, and `copy` reads the rest.
//! 5. `loss` marks what is gone for good, and `look` writes who changed what to the log.

mod copy;
mod learn;
mod live;
#[expect(clippy::module_inception, reason = "it holds the type that the folder is about")]
mod look;
mod loss;
pub(crate) mod outside;
mod scan;
mod walk;

pub(crate) use look::{Look, Scope};
