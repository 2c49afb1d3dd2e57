//! Running a program that reaches another machine, where nobody is there to answer it.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use process::{Ending, Job};

/// How long a question to GitHub may take.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// The stdout of `command`. A failure is an error with the end of its stderr.
pub fn output(command: &Command, input: &str, timeout: Duration) -> Result<String> {
    // A job mixes the two streams, and a warning on stderr must not spoil the JSON on stdout.
    let stdout = tempfile::NamedTempFile::new()?;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"exec "$@" >"$0""#]).arg(stdout.path());
    shell.arg(command.get_program()).args(command.get_args()).env("GIT_TERMINAL_PROMPT", "0");
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        shell.current_dir(folder);
    }
    let finished = Job::new(shell, timeout).input(input).run()?;
    let said = text::one_line(&text::redact(text::last_lines(&finished.output, 8)), 600);
    match finished.ending {
        Ending::Exited(0) => Ok(String::from_utf8_lossy(&fs_err::read(stdout.path())?).into()),
        Ending::Exited(code) if said.is_empty() => bail!("it ended with exit code {code}"),
        Ending::Exited(_) => bail!(said),
        Ending::TimedOut => bail!("it gave no answer in {}", state::time::brief(timeout)),
        Ending::Interrupted => bail!("it was interrupted"),
    }
}
