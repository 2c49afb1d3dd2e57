//! Facts from git, asked so that none of a repository's own helpers runs and none of its locks is
//! taken. Start with [`Git`].

mod command;
mod refs;
mod status;
mod version;

pub use command::{Git, REDIRECTING, root_around};
pub use status::{Standing, Status, StatusEntry};
pub use version::{Mode, Version};
