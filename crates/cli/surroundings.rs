//! What `tenter` inherits from whoever starts it.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use config::Usage;

pub fn prepare() -> Result<()> {
    leave_git_hook()?;
    // Paths go into settings, state and reports, all of which are JSON.
    let mut folders = [env::current_dir().ok(), state::home()].into_iter().flatten();
    match folders.find(|folder| folder.to_str().is_none()) {
        Some(folder) => {
            Err(Usage(format!("the path {} is not UTF-8; rename the folder", folder.display()))
                .into())
        }
        None => Ok(()),
    }
}

/// With a git hook's variables, a test that makes a scratch repository would write to the real
/// one. Starting afresh is the safe way to change our own environment, which every check and agent
/// inherits.
fn leave_git_hook() -> Result<()> {
    if git::REDIRECTING.iter().all(|name| env::var_os(name).is_none()) {
        return Ok(());
    }
    let mut again = Command::new(env::current_exe()?);
    for name in git::REDIRECTING {
        again.env_remove(name);
    }
    Err(again.args(env::args_os().skip(1)).exec()).context("cannot start without git's variables")
}
