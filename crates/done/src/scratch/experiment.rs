//! What to run in a copy, and what came of it.

use std::path::Path;
use std::time::{Duration, Instant};

use config::Check;
use runners::TestResult;
use serde::{Deserialize, Serialize};
use timeline::Snapshot;

use super::no_run::NoRun;

#[derive(Clone, Copy)]
pub struct Experiment<'a> {
    /// As it is configured.
    pub check: &'a Check,
    /// The check's command, or a narrower form of it.
    pub command: &'a str,
    /// What stands for `{files}`, relative to the project.
    pub arguments: &'a [String],
    pub files: &'a Snapshot,
    /// Laid over `files`.
    pub overlay: &'a [Overlay],
    pub deadline: Instant,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlay {
    /// Relative to the project, as a [`timeline::Change`] has it.
    pub path: String,
    /// `None` takes the file away.
    pub content: Option<Vec<u8>>,
}

/// A run that reached its end. Its paths are spelt as the real tree has them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ran {
    pub result: TestResult,
    pub exit_code: i32,
    pub output: String,
    pub elapsed: Duration,
}

impl<'a> Experiment<'a> {
    /// The whole check on `files`.
    pub fn new(check: &'a Check, files: &'a Snapshot, deadline: Instant) -> Self {
        Self { check, command: &check.run, arguments: &[], files, overlay: &[], deadline }
    }

    /// Fails if the command needs a browser, a service or a database when it runs in `cwd`.
    pub fn ensure_self_contained(&self, cwd: &Path) -> Result<(), NoRun> {
        runners::needs(self.command, cwd).map_or(Ok(()), |need| Err(NoRun::Needs(need)))
    }
}
