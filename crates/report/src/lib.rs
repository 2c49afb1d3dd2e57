//! What happened while the person was away, from evidence that does not come from the model.
//!
//! Start at `model`: a `Report` holds the facts, and every form shows the same one. [`gather`]
//! fills it for a [`Selection`].

mod facts;
mod forms;
pub mod model;
mod paths;

pub use facts::{Diffs, Selection, gather, resolve};
pub use forms::{Clock, Length, Line, Privacy, Tone, markdown, page, terminal};
