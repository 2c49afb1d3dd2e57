//! The one way to run a check on another tree: in a scratch copy.
//!
//! [`Scratch`] answers an [`Experiment`] from `memory` or runs it in its [`TreeCopy`], and `proof`
//! shows that a result is not the copy's own doing.
//!
//! For each run, `contents` lists what the copy should hold: the snapshot's files, less what is
//! `withheld`, plus what it borrows of the `ignored` ones. `layout` makes the folder so. `mirror`
//! turns the real tree's paths into the copy's, `environment` does that for variables and for
//! Python's imports, and `escape` refuses a command that would get out all the same.

mod cargo;
mod contents;
mod copy;
mod environment;
mod escape;
mod experiment;
mod ignored;
mod item;
mod layout;
mod memory;
mod mirror;
mod neighbours;
mod no_run;
mod proof;
mod repository;
mod runs;
mod stale;
#[cfg(test)]
mod tests;
mod withheld;

pub use self::cargo::forget_builds;
pub use self::copy::TreeCopy;
pub use self::experiment::{Experiment, Overlay, Ran};
pub use self::no_run::NoRun;
pub use self::runs::{Scratch, SharedCopy};
