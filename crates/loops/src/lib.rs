//! Whether an agent is making progress or going in circles.
//!
//! `step` boils a tool call down, `patterns` finds the loops in a history of steps, `policy` says
//! what to do about them, and `attempts` does the same for a routine's retries.

mod alarm;
mod attempts;
mod change;
mod failure;
mod hook;
mod patterns;
mod policy;
mod report;
mod step;
#[cfg(test)]
mod tests;

pub use attempts::{ATTEMPTS_FILE, Attempt, Stuck, attempts_page, stuck, write_attempts};
pub use hook::detect_loops;
