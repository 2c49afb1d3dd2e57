//! Why an experiment has no result.

use std::fmt;
use std::time::Duration;

use runners::Need;

/// Each reads as a clause for the person: "This could not be tried, because {reason}."
#[derive(Clone, Debug, PartialEq)]
pub enum NoRun {
    Needs(Need),
    /// This command could outlive the copy, or reach the real tree.
    Escapes(String),
    /// It was not started. Holds the least that it is known to take.
    WouldNotFit(Duration),
    OutOfTime,
    Interrupted,
    /// With the error.
    CannotCopy(String),
    /// The present files fail in the copy, though not in the project.
    FailsInCopy,
    /// The tests gave the same result when the copy's code was broken on purpose.
    NotItsOwnCode,
    /// The tests do not read the changed code, and may read this file that was built from it.
    BuiltFromNewCode(String),
}

impl fmt::Display for NoRun {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Needs(need) => write!(out, "the tests need {need}, which a copy does not get"),
            Self::Escapes(command) => {
                write!(out, "the check runs `{command}`, which would reach beyond a copy")
            }
            Self::WouldNotFit(time) => write!(
                out,
                "a run in a copy takes {} s or more, and that much time was not left",
                time.as_secs().max(1)
            ),
            Self::OutOfTime => write!(out, "the time for experiments ran out"),
            Self::Interrupted => write!(out, "the run in a copy was interrupted"),
            Self::CannotCopy(error) => write!(out, "no copy could be made ({error})"),
            Self::FailsInCopy => write!(
                out,
                "the tests fail in a copy even with the same files, perhaps for want of a secret \
                 or a database"
            ),
            Self::NotItsOwnCode => write!(
                out,
                "the tests do not use a copy's code, perhaps because they load an installed version"
            ),
            Self::BuiltFromNewCode(file) => write!(
                out,
                "the tests may use {file}, which was built after the changes and which the check \
                 does not build"
            ),
        }
    }
}

impl std::error::Error for NoRun {}

impl From<anyhow::Error> for NoRun {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::CannotCopy(format!("{error:#}")))
    }
}
