//! Running git where it changes a repository or its files.

use std::io::IsTerminal;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use git::Git;
use process::Job;

use crate::halt::Halt;

/// The user's hooks may run a whole suite.
const TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// How git says that signing, or the disk, failed.
const UNWRITTEN: &str = "failed to write commit object";

/// For our own moves, of which the person's hooks need not hear. Their filters apply.
pub fn run_without_hooks(git: &Git, arguments: &[&str]) -> Result<()> {
    let mut command = without_hooks(git);
    command.args(arguments);
    supervised(command, "")
}

pub fn without_hooks(git: &Git) -> Command {
    let mut command = git.users_command();
    command.args(["-c", "core.hooksPath=/dev/null", "-c", "submodule.recurse=false"]);
    command
}

/// For git that takes the repository's locks: however we die, it is asked to stop, and so lets go
/// of them.
pub fn supervised(command: Command, input: &str) -> Result<()> {
    let finished = Job::new(command, TIMEOUT).input(input).run()?;
    ensure!(finished.succeeded(), "git failed: {}", text::clip(finished.output.trim(), 2_000));
    Ok(())
}

/// A signing key or a hook may ask on the terminal, which would freeze it in a process group of its
/// own.
pub fn attended(mut commit: Command) -> Result<()> {
    let ran = if std::io::stdin().is_terminal() {
        commit.output().context("cannot run git").and_then(|output| {
            let said = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "git failed: {}", text::clip(said.trim(), 2_000));
            Ok(())
        })
    } else {
        supervised(commit, "")
    };
    ran.map_err(|error| if error.to_string().contains(UNWRITTEN) { Halt::on(error) } else { error })
}
