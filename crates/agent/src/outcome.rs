//! How a call came out.

use std::path::PathBuf;
use std::time::Duration;

use crate::call::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    Code(i32),
    /// Killed at a deadline.
    TimedOut,
    Unknown,
}

/// The end of a shell command, with all that the client kept of it.
#[derive(Clone, Debug)]
pub enum ShellOutcome {
    Ended {
        exit: Exit,
        /// Standard output and standard error together. `text::cut_mark` stands for what is
        /// missing.
        output: String,
        /// Where the whole output is, if `output` is only its start.
        full_output: Option<PathBuf>,
        duration: Duration,
    },
    /// It goes on running, and its end is announced as an [`EndedTask`].
    Backgrounded { task: String, output: PathBuf },
}

#[derive(Clone, Debug)]
pub struct FinishedCall {
    pub call: Call,
    pub result: CallResult,
}

/// A call's result as the model saw it.
#[derive(Clone, Debug, Hash)]
pub enum CallResult {
    /// It never ran, for this reason.
    Refused(String),
    /// A tool that has no exit code counts as exiting 0.
    Returned {
        exit: Exit,
        output: String,
    },
    /// A command that goes on running, with the client's words on that.
    Backgrounded(String),
    Delegated(Report),
}

/// What a parent hears when a subagent or a background task ends.
#[derive(Clone, Debug, Hash)]
pub struct Report {
    pub text: String,
    /// The subagent ended without a word, as a halted one does.
    pub is_blank: bool,
}

impl Report {
    pub fn may_be_from(&self, agent_id: &str) -> bool {
        self.is_blank || self.text.contains(agent_id)
    }
}

#[derive(Clone, Debug)]
pub struct EndedTask {
    pub task: String,
    /// The id of the call that started it.
    pub call: String,
    pub exit: Exit,
}
