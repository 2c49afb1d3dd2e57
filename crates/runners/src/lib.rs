//! True test results from a command, its exit code and its output.
//!
//! `invocation` reads the command, each file in `runners/` says what one runner's lines mean,
//! `scan` applies that to the output, `evidence` puts these together, and `verdict` weighs it.
//! `reports` reads the files that a run wrote, and `reported` adds them to the evidence.

mod cause;
mod command;
mod diagnostics;
mod earlier;
mod evidence;
mod explain;
mod hook;
mod invocation;
mod linting;
mod needs;
mod normalize;
mod options;
mod output;
mod overlap;
mod pattern;
mod record;
mod reported;
mod reports;
mod rerun;
mod result;
mod runner;
mod runners;
mod scan;
mod selection;
mod tally;
mod tool;
mod verdict;
mod view;

use std::path::Path;
use std::time::{Duration, SystemTime};

pub use agent::Exit;
pub use command::is_runner;
pub use diagnostics::{
    Diagnostic, MAX_DIAGNOSTICS, error_line, points_into_source, read_diagnostics,
};
pub use hook::check_test_result;
pub use invocation::Invocation;
pub use linting::{FORMATTERS, LINTERS, TYPE_CHECKERS};
pub use needs::{Need, NeedKind, is_database_url, needs};
pub use normalize::normalize;
pub use output::plain;
pub use overlap::Checkout;
pub use record::{
    Counts, Entry, FAILED_FILE, Latest, Origin, RanOn, RecordedRun, RunLog, STATUS_FILE, Synopsis,
    TestStatus, check_id, keep_log, latest, withdraw,
};
pub use rerun::{
    naming_tests, only_files, only_lints, only_tests, past_failures, showing_skips, steps,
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
    /// Without it no report file is read, since a fresh one cannot be told from a stale one.
    pub began: Option<Began<'a>>,
}

/// When and where a run began, by which the report files that it wrote are found.
#[derive(Clone, Copy)]
pub struct Began<'a> {
    pub time: SystemTime,
    /// The run's `cwd`, or the folder that stood for it in a scratch copy.
    pub folder: &'a Path,
    /// Where other runs may have written reports meanwhile. `None` in a folder of its own.
    pub shared: Option<Checkout<'a>>,
}

impl<'a> Began<'a> {
    /// For a run that has just ended. `None` if nobody timed it.
    pub fn ago(elapsed: Duration, folder: &'a Path) -> Option<Self> {
        if elapsed.is_zero() {
            return None;
        }
        Some(Began { time: SystemTime::now().checked_sub(elapsed)?, folder, shared: None })
    }
}

/// The result of a command that is meant to run tests, such as a configured check.
pub fn read(run: &Run) -> TestResult {
    Invocation::assume(&shell::read(run.command, run.cwd), run.cwd).read(run).unwrap_or_default()
}
