//! What commands read, write and destroy, and what kind of file a path names.
//!
//! - [`Effects::of`] gives each command of a [`shell::Script`] its typed [effects](Effect).
//! - [`may_write`] says what a whole script may write: nothing, some known paths, or anything.
//! - [`surely_only_reads`] says yes only where it is sure, and [`only_reads`] where it is likely.
//! - [`intended_edit`] says whether a command was typed in order to edit a file.
//! - [`Destination`] says where a command is aimed: at something throwaway, local or shared.
//! - [`generated`] is the one table of the paths that tools make.
//!
//! No command is run. The [`Disk`] is consulted to follow symlinks and to tell files from folders,
//! and a [`Model`] holds what the script's earlier commands have done.

mod bystanders;
mod edits;

pub mod destination;
mod disk;
mod effect;
mod filters;
mod find;
pub mod generated;
mod kind;
mod listing;
mod model;
pub mod names;
pub mod patterns;
mod places;
mod programs;
mod reads;
mod rebuildable;
mod search;
mod site;
pub mod statements;
mod steps;
mod sure;
mod target;
pub mod tasks;

pub use bystanders::{is_bystander, is_scaffolding};
pub use destination::{Destination, Resource, Resources};
pub use disk::{Disk, Entry, RealDisk};
pub use edits::{Edit, intended_edit, is_source};
pub use effect::{Effect, GitAction, GitEffect, UPSTREAM};
pub use kind::Kind;
pub use model::{Backups, Model, Refs, StashChange};
pub use places::{Places, Zone, is_scratch, is_temp_folder};
pub use reads::{only_reads, script_only_reads};
pub use rebuildable::{is_generated, is_rebuildable};
pub use search::{Search, Test};
pub use steps::{Effects, Step, Writes, may_write};
pub use sure::surely_only_reads;
pub use target::Target;
