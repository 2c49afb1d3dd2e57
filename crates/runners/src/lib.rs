//! True test results from a command, its exit code and its output.
//!
//! `invocation` reads the command, each file in `runners/` says what one runner's lines mean,
//! `scan` applies that to the output, `evidence` puts these together, and `verdict` weighs it.

mod cause;
mod command;
mod diagnostics;
mod evidence;
mod explain;
mod hook;
mod invocation;
mod normalize;
mod output;
mod pattern;
mod record;
mod result;
mod runner;
mod runners;
mod scan;
mod selection;
mod standing;
mod tally;
mod verdict;
mod view;

use std::path::Path;

pub use agent::Exit;
pub use command::is_runner;
pub use diagnostics::{Diagnostic, error_line, read_diagnostics};
pub use hook::check_test_result;
pub use invocation::Invocation;
pub use normalize::normalize;
pub use output::plain;
pub use record::{
    FAILED_FILE, Latest, Recorded, STATUS_FILE, TestStatus, history, keep_log, latest, record,
    withdraw,
};
pub use result::{
    BuildError, Class, Failure, Outcome, Status, Test, TestResult, id_parts, same_test,
};

/// A finished command.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub command: &'a str,
    /// Where it started.
    pub cwd: &'a Path,
    /// Standard output and standard error together.
    pub output: &'a str,
    pub exit: Exit,
}

/// The result of a command that is meant to run tests, such as a configured check.
pub fn read(run: &Run) -> TestResult {
    Invocation::assume(&shell::read(run.command, run.cwd), run.cwd).read(run).unwrap_or_default()
}
