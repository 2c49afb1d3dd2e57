//! The ways to show a `Report`. The fourth, JSON, is the model as it is.
//!
//! `words` and `outline` hold what all of them say, so that a form only lays it out and escapes it.

mod clock;
mod markdown;
mod outline;
mod page;
mod terminal;
mod words;

pub use clock::Clock;
pub use markdown::{Privacy, markdown};
pub use page::page;
pub use terminal::{Length, Line, terminal};
pub use words::Tone;
