//! The life of a hook's process. A [`Binary`] reads the event, lends it to a judge as a [`Hook`],
//! and prints the one answer.

mod binary;
mod hook;
mod wiring;

pub use binary::{Binary, OnFault};
pub use hook::Hook;
