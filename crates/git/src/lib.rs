//! Facts from git, asked so that none of a repository's own helpers runs and none of its locks is
//! taken. Start with [`Git`].

mod checkout;
mod command;
mod content;
mod edits;
mod index;
mod objects;
mod refs;
mod stamps;
mod status;
mod version;

pub use checkout::{main_checkout, repository_of};
pub use command::{Git, REDIRECTING, is_linked_worktree, record_of_worktree, root_around};
pub use content::{Change, Commit};
pub use edits::Halt;
pub use index::{Index, IndexEntry};
pub use objects::ObjectFormat;
pub use refs::{Ref, Refs};
pub use stamps::Stamps;
pub use status::{Standing, Status, StatusEntry};
pub use version::{Mode, Version};
