//! Running one check's command, and reading what it printed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use config::{Check, CheckKind};
use process::{Ending, Finished, Job};
use project::Project;
use runners::{Exit, TestResult};
use timeline::{Actor, Call, Purpose, Snapshot, Tree};

use crate::run::CheckRun;
use crate::start::Start;

/// Of file names in one run. Launchers such as npx join them into one argument, which Linux caps at
/// 128 KiB.
const ARGUMENT_BYTES: usize = 100_000;
/// As a shell reports it.
const CANNOT_START: i32 = 127;
const LAST_LINES: usize = 12;

pub struct Executor<'a> {
    project: &'a Project,
    tree: &'a Tree,
}

impl<'a> Executor<'a> {
    pub fn new(project: &'a Project, tree: &'a Tree) -> Self {
        Self { project, tree }
    }

    /// `now` is the tree as it is, and is kept so.
    pub fn execute(
        &self,
        check: &Check,
        files: &[String],
        limit: Duration,
        now: &mut Snapshot,
    ) -> Result<CheckRun> {
        let cwd = self.tree.project.join(&check.cwd);
        let arguments: Vec<_> =
            files.iter().map(|file| argument(file, check, &self.tree.project)).collect();
        let call =
            Call::own(&format!("the check `{}`", check.name), Purpose::Check, Actor::caller());
        let (finished, after) =
            self.tree.watch(&call, || run_in_batches(check, &cwd, &arguments, limit))?;
        let before = std::mem::replace(now, after);
        self.read(check, files, finished, [&before, now])
    }

    pub fn read(
        &self,
        check: &Check,
        files: &[String],
        finished: Finished,
        [before, after]: [&Snapshot; 2],
    ) -> Result<CheckRun> {
        let Finished { ending, output, elapsed, .. } = finished;
        let cwd = self.tree.project.join(&check.cwd);
        let exit = match ending {
            Ending::Exited(code) => Exit::Code(code),
            Ending::TimedOut => Exit::TimedOut,
            Ending::Interrupted => bail!("the check `{}` was interrupted", check.name),
        };
        let tree = self.tree.fingerprint(before)?;
        let steady = self.tree.fingerprint(after)? == tree;
        let raw = runners::Run { command: &check.run, cwd: &cwd, output: &output, exit };
        let is_test = check.kind == CheckKind::Test;
        let result = if is_test || exit != Exit::Code(0) {
            runners::read(&raw)
        } else {
            TestResult::default()
        };
        let log = if is_test {
            runners::record(self.project, &raw, &result, steady.then(|| tree.clone()))
                .map(|recorded| recorded.log)
        } else {
            Ok(runners::keep_log(self.project, &output))
        };
        let output = runners::plain(&output);
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        let last_lines = lines[lines.len().saturating_sub(LAST_LINES)..]
            .iter()
            .map(|line| text::clip(line, 300));
        Ok(CheckRun {
            command: check.run.clone(),
            files: files.to_vec(),
            exit_code: if let Exit::Code(code) = exit { Some(code) } else { None },
            seconds: elapsed.as_secs_f64(),
            result,
            diagnostics: runners::read_diagnostics(if is_test { "" } else { &output }, |file| {
                self.locate(file, &cwd)
            }),
            last_lines: last_lines.collect::<Vec<_>>().join("\n"),
            flaky: Vec::new(),
            repeated: false,
            log: self.project.notices.on_error(log).unwrap_or_default(),
            on: Start::keep(self.tree, before)?,
            tree,
            steady,
        })
    }

    /// Tools print paths from where they ran or from the top of their workspace.
    fn locate(&self, printed: &str, cwd: &Path) -> Option<String> {
        let mut places = cwd.ancestors().take_while(|folder| folder.starts_with(&self.tree.root));
        let file = places.find_map(|folder| {
            folder.join(printed).canonicalize().ok().filter(|file| file.is_file())
        })?;
        Some(file.strip_prefix(&self.tree.project).unwrap_or(&file).to_string_lossy().into_owned())
    }
}

pub fn job(check: &Check, cwd: &Path, files: &[PathBuf], limit: Duration) -> Job {
    // The names go in as arguments, so that they stay text.
    let mut job = Job::shell(&check.run.replace(Check::FILES, "\"$@\""), cwd, limit);
    job.command.arg("sh").args(files);
    job.command.env("NO_COLOR", "1").env("CARGO_TERM_COLOR", "never").env_remove("FORCE_COLOR");
    job
}

fn run_in_batches(check: &Check, cwd: &Path, files: &[PathBuf], limit: Duration) -> Finished {
    let mut batches = batches(files);
    let mut finished = run_once(check, cwd, batches.next().unwrap_or_default(), limit);
    while let (Ending::Exited(code), Some(batch)) = (&finished.ending, batches.next()) {
        let next = run_once(check, cwd, batch, limit.saturating_sub(finished.elapsed));
        if *code == 0 || !matches!(next.ending, Ending::Exited(_)) {
            finished.ending = next.ending;
        }
        finished.output += &next.output;
        finished.elapsed += next.elapsed;
    }
    finished
}

fn run_once(check: &Check, cwd: &Path, files: &[PathBuf], limit: Duration) -> Finished {
    job(check, cwd, files, limit).run().unwrap_or_else(|error| {
        let output = format!("in {}: {error:#}", cwd.display());
        Finished {
            ending: Ending::Exited(CANNOT_START),
            output,
            truncated: false,
            elapsed: Duration::ZERO,
        }
    })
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
