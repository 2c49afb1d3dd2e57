//! The one record of runs: the agent's test runs, the gate's checks, and runs in a copy.
//!
//! `log` keeps each `run` under its tree and its check, `outputs` keeps what it printed, and
//! `views` writes the public files from it. `failing` says what is known to fail on a tree, and
//! `synopsis` keeps a line of each test run for longer.

mod failing;
mod format1;
mod log;
mod outputs;
mod run;
mod skips;
mod standing;
mod synopsis;
mod views;

pub use self::log::{Entry, RunLog};
pub use self::outputs::keep_log;
pub use self::run::{Origin, RanOn, RecordedRun, check_id};
pub(crate) use self::standing::MOST_TESTS;
pub use self::synopsis::{Counts, Synopsis};
pub use self::views::{FAILED_FILE, Latest, STATUS_FILE, TestStatus, latest, withdraw};
