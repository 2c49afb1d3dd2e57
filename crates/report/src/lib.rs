//! What happened while the person was away, from evidence that does not come from the model.
//!
//! Start at `model`: a `Report` holds the facts, and every form shows the same one.

pub mod model;
