//! What the files of a working tree were, and who changed them: snapshots, checkpoints, and each
//! session's [`activity`]. Start with [`Tree`]. Nothing here touches the user's index, stash or refs.

pub mod activity;
mod changes;
mod checkpoint;
mod copy;
mod snapshot;
mod store;
mod tree;

pub use changes::{Change, Texts};
pub use checkpoint::{Checkpoint, TooLarge};
pub use snapshot::Snapshot;
pub use tree::Tree;
