//! The board's use of git: the `facts` that it asks for, the `commands` that change a repository,
//! and a scratch `index` in which to put a tree together.

mod commands;
mod facts;
mod index;

pub use self::commands::{attended, run_without_hooks, supervised, without_hooks};
pub use self::facts::{
    checkout_of, differing, has_file, head, is_ancestor, is_under_way, moved_submodules, names,
    parent_of, repository, state_in, tip_of, working_tree,
};
pub use self::index::{Conflict, Index};
