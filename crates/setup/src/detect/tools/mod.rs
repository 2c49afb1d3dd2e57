//! The programs that check code: what each is for, and how it is told to change nothing.

mod plugins;
mod table;
mod tool;
mod tsconfig;
mod usage;

pub use self::table::read_only_options;
pub use self::tool::{Role, Tool, Trait};
pub use self::usage::{Selection, Usage};
