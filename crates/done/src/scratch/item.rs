//! One file of a copy, by where it comes from.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::SystemTime;

use git::Version;

/// By path from the top of the tree.
pub type Items = HashMap<PathBuf, Item>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// The real tree has this very version.
    Present(Version),
    /// The timeline or git has it.
    Past(Version),
    Overlaid {
        content: Vec<u8>,
        is_executable: bool,
    },
    /// A file that git ignores, with the time that it was last written.
    Borrowed(SystemTime),
    Link(PathBuf),
}
