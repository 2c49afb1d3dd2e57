//! Starting a check's command, in the project or in a copy of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use config::Check;
use process::{Ending, Finished, Job, Variables};
use toolchain::redirect::{Redirect, keep_python_hook};

/// Of file names in one run. Launchers such as npx join them into one argument, which Linux caps at
/// 128 KiB.
const ARGUMENT_BYTES: usize = 100_000;
/// As a shell reports it.
const CANNOT_START: i32 = 127;
/// Tells a check's processes whose project's folder is being checked.
pub const CHECKING: &str = "TENTER_CHECKING";

pub struct Launch<'a> {
    pub check: &'a Check,
    /// The project's folder, or its like in a copy.
    pub project: &'a Path,
    pub variables: &'a Variables,
}

impl Launch<'_> {
    /// `files` are relative to the project, and stand for `{files}`.
    pub fn run(&self, files: &[String], limit: Duration) -> Finished {
        let files: Vec<_> =
            files.iter().map(|file| argument(file, self.check, self.project)).collect();
        let mut batches = batches(&files);
        let mut finished = self.run_batch(batches.next().unwrap_or_default(), limit);
        while let (Ending::Exited(code), Some(batch)) = (&finished.ending, batches.next()) {
            let next = self.run_batch(batch, limit.saturating_sub(finished.elapsed));
            if *code == 0 || !matches!(next.ending, Ending::Exited(_)) {
                finished.ending = next.ending;
            }
            finished.output += &next.output;
            finished.elapsed += next.elapsed;
        }
        finished
    }

    fn run_batch(&self, files: &[PathBuf], limit: Duration) -> Finished {
        let cwd = self.project.join(&self.check.cwd);
        let run = runners::showing_skips(&self.check.run, &cwd);
        // The names go in as arguments, so that they stay text.
        let mut job = Job::shell(&run.replace(Check::FILES, "\"$@\""), &cwd, limit);
        job.command.arg("sh").args(files);
        self.variables.apply_to(&mut job.command);
        job.command.env(CHECKING, self.project);
        job.command.env("NO_COLOR", "1").env("CARGO_TERM_COLOR", "never").env_remove("FORCE_COLOR");
        job.run().unwrap_or_else(|error| Finished {
            ending: Ending::Exited(CANNOT_START),
            output: format!("in {}: {error:#}", cwd.display()),
            truncated: false,
            elapsed: Duration::ZERO,
        })
    }
}

/// `command`, with any path of the person's checkout led to the worktree, if `folder` is in one.
pub fn in_worktree(variables: &Variables, folder: &Path, command: &str) -> String {
    let redirect = Redirect::to_worktree(variables, folder);
    redirect.map_or_else(|| command.to_owned(), |redirect| redirect.redirect(command))
}

/// `check` as it is run in the project at `folder` itself.
pub fn in_place(check: &Check, variables: &Variables, folder: &Path) -> Check {
    let run = keep_python_hook(variables, &in_worktree(variables, folder, &check.run));
    Check { run, ..check.clone() }
}

fn batches(files: &[PathBuf]) -> impl Iterator<Item = &[PathBuf]> {
    let mut bytes = 0;
    files.chunk_by(move |file, _| {
        bytes += file.as_os_str().len() + 1;
        let fits = bytes < ARGUMENT_BYTES;
        bytes = if fits { bytes } else { 0 };
        fits
    })
}

/// A changed file as the check's folder sees it. No name may pass for an option.
fn argument(file: &str, check: &Check, project: &Path) -> PathBuf {
    let folder = check.cwd.strip_prefix(".").unwrap_or(&check.cwd);
    match Path::new(file).strip_prefix(folder) {
        Ok(inner) if !inner.to_string_lossy().starts_with('-') => inner.to_owned(),
        _ => project.join(file),
    }
}
