//! Experiments on a change: its tests and its code, each run with the other's earlier version.
//!
//! `split` takes the change apart, and `lab` runs the mixed trees. `bought` judges the tests that
//! were there at the start, and `own_tests` those that the work added.

pub mod bought;
mod confirm;
mod edit;
mod failures;
mod growth;
mod known;
mod lab;
mod lines;
pub mod own_tests;
mod renames;
mod sides;
mod splice;
mod split;

pub use self::edit::{Edit, Fate};
pub use self::growth::Growth;
pub use self::known::{Known, ran};
pub use self::lab::Lab;
pub use self::sides::Role;
pub use self::splice::spliced;
pub use self::split::{Mix, Scope, Split};
