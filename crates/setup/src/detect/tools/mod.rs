//! The programs that check code: what each is for, and how it is told to change nothing.

mod table;
mod tool;
mod usage;

pub use self::tool::{Role, Tool, Trait};
pub use self::usage::{Selection, Usage};
