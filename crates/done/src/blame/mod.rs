//! Whose failure is it? A failed run is taken apart into symptoms, and each is looked for in the
//! runs from before the work.

mod early;
mod inquiry;
mod output;
mod symptom;

pub use self::early::ended_early;
pub use self::inquiry::{Blame, Inquiry, Reach};
pub use self::symptom::{Failed, Shown, Symptom};
