//! Where state is kept, as the environment has it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const STATE_FOLDER: &str = ".agent-workspace";
/// Holds the run's folder, in the environment of every agent that a routine starts.
pub const RUN_VARIABLE: &str = "TENTER_RUN";
pub(crate) const USER_FOLDER: &str = "tenterhooks";

/// From the environment alone: a statically linked program cannot ask the system's user database.
pub fn home() -> Option<PathBuf> {
    std::env::var_os("HOME").map(PathBuf::from).filter(|home| home.is_absolute())
}

pub fn is_home(folder: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|meta| (meta.dev(), meta.ino()));
    home().is_some_and(|home| identity(&home) == identity(folder))
}

/// The user's state directory, which survives `git clean -fdx` and cannot be pushed.
pub fn user_folder() -> Result<PathBuf> {
    Ok(state_home()?.join(USER_FOLDER))
}

pub(crate) fn state_home() -> Result<PathBuf> {
    let moved = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let moved = moved.filter(|folder| folder.is_absolute());
    let usual = || Some(home()?.join(".local/state"));
    moved.or_else(usual).context("HOME is not set")
}

/// In a run's folder: the files of earlier work that the run answers for, one path to a line.
pub const INHERITED_FILE: &str = "inherited.txt";

/// The folder of the routine's run that started this process.
pub fn current_run() -> Option<PathBuf> {
    std::env::var_os(RUN_VARIABLE).map(PathBuf::from)
}

/// As [`current_run`], if that run works on the project at `root`.
pub fn run_folder(root: &Path) -> Option<PathBuf> {
    current_run().filter(|run| run.starts_with(root.join(STATE_FOLDER)))
}
