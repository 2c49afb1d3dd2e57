//! What a command prints of a secret.
//!
//! A secret file becomes [`Lines`], in which the bytes of each secret value are marked. Filters
//! such as `grep`, `cut` and `sed` are then played on those lines. What is not understood is
//! taken to pass on all that it is given.

mod awk;
mod filters;
mod grep;
mod lines;
mod pattern;
mod sed;
mod settings;

pub use filters::{is_filter, through};
pub use grep::{Grep, Reach};
pub use lines::{Extent, Lines};
pub use settings::{environment_of, file_elsewhere, in_file, typical_environment};
