//! A task that a session does in the person's own working tree, with `tenter task`.
//!
//! The `prover` puts its red and its proof on record, and the `closer` marks it done. The tree has
//! other changes too, so `own_changes` picks the task's from the timeline. They make a `patch`, for
//! its `commit` or for the `shelf`.

mod closer;
mod commit;
mod own_changes;
mod patch;
mod prover;
mod shelf;

pub use self::closer::{Closed, Closer, Closing};
pub(crate) use self::own_changes::{Work, unsaved_since};
pub use self::prover::Prover;
pub(crate) use self::shelf::ParkedChanges;
