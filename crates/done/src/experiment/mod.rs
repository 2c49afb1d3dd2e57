//! Experiments on a change: its tests and its code, each run with the other's earlier version.

mod growth;
mod lab;
mod lines;
mod sides;
mod splice;
mod split;

pub use self::growth::Growth;
pub use self::lab::{Lab, Scope};
pub use self::split::{Mix, Split};
