//! Child processes with a deadline, bounded output and a clean kill. Signals and process groups live here alone.

mod capture;
mod descriptors;
mod detached;
mod files;
mod group;
mod identity;
mod job;
mod temp_folder;
mod variables;
mod version;

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use detached::start_detached;
pub use files::is_open;
pub use group::{catch_interrupts, interrupted};
pub use identity::{Identity, exists};
pub use job::{Ending, Finished, Job};
pub use temp_folder::TempFolder;
pub use variables::Variables;
pub use version::{is_at_least, version_of};

/// As in CI, a line of `script` that fails is not hidden by the next.
pub fn stopping_at_failure(script: &str) -> String {
    if script.trim().contains('\n') { format!("set -e; {script}") } else { script.into() }
}

/// Where a shell in `cwd` with this `PATH` would find `program`.
pub fn find_program(program: &str, path: &OsStr, cwd: &Path) -> Option<PathBuf> {
    let runs = |file: &PathBuf| {
        file.metadata().is_ok_and(|m| m.is_file() && m.permissions().mode() & 0o111 != 0)
    };
    if program.contains('/') {
        return Some(cwd.join(program)).filter(runs);
    }
    std::env::split_paths(path).map(|folder| cwd.join(folder).join(program)).find(runs)
}
