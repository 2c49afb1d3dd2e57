//! Running one check, and keeping the run as evidence about the tree that it ran on.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use config::{Check, CheckKind};
use process::{Ending, Finished, Job};
use runners::{Exit, Status, TestResult};
use serde::{Deserialize, Serialize};
use state::time::{DAY, Timestamp};
use state::{State, time};
use timeline::Snapshot;

use crate::diagnostics::{self, Diagnostic};
use crate::{Gate, Start};

const RUNS_KEPT: usize = 50;
const PACES_KEPT: usize = 2;
const ONE_PACE_HOLDS: Duration = Duration::from_secs(600);
/// Of file names in one run. Launchers such as npx join them into one argument, which Linux caps at 128 KiB.
const ARGUMENT_BYTES: usize = 100_000;
/// As a shell reports it.
const CANNOT_START: i32 = 127;
const LAST_LINES: usize = 12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckRun {
    pub command: String,
    /// What stood for `{files}`.
    pub files: Vec<String>,
    /// `None` if it was killed at its deadline.
    pub exit_code: Option<i32>,
    pub seconds: f64,
    /// What the output says of tests and build errors.
    pub result: TestResult,
    pub diagnostics: Vec<Diagnostic>,
    pub last_lines: String,
    /// Tests that failed, and passed when the check was run again.
    pub flaky: Vec<String>,
    /// Whether it has been run again to find those.
    pub repeated: bool,
    pub log: PathBuf,
    /// The tree when it started, and the time when it ended.
    pub on: Start,
    /// That tree's fingerprint.
    pub tree: String,
    /// False if the tree changed meanwhile, as under a formatter: the run then proves nothing later.
    pub steady: bool,
}

impl CheckRun {
    /// An unknown runner is judged by its exit code. A known one must also have run a test and failed none.
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0) && matches!(self.result.status, Status::Passed | Status::Unknown)
    }

    /// Whether it got through its work, so that its time is the check's time.
    fn went_through(&self) -> bool {
        self.passed() || self.exit_code.is_some() && self.result.complete
    }
}

/// A check's runs, each under the fingerprint of its tree.
pub struct Runs(State);

/// How long a check's last runs took.
#[derive(Default, Serialize, Deserialize)]
pub struct Pace {
    recent: Vec<Duration>,
    time: Timestamp,
}

impl Pace {
    pub fn least(&self) -> Option<Duration> {
        self.recent.iter().copied().min()
    }

    pub fn most(&self) -> Option<Duration> {
        self.recent.iter().copied().max()
    }

    /// How long the check is known to take at least. A slow run may have been a cold build, so the knowledge lapses.
    pub fn known(&self) -> Option<Duration> {
        let holds_for = if self.recent.len() < PACES_KEPT { ONE_PACE_HOLDS } else { DAY };
        self.least().filter(|_| time::since(self.time) < holds_for)
    }
}

impl Runs {
    const PACE: &str = "pace.json";

    pub fn of(state: &State, check: &Check) -> Self {
        let identity = format!("{:?}\0{}\0{}", check.kind, check.cwd.display(), check.run);
        let checks = state.folder("checks");
        checks.prune(30 * DAY, 200);
        Self(checks.folder(&text::digest(identity)))
    }

    pub fn on(&self, tree: &str) -> Option<CheckRun> {
        self.0.notices().on_error(self.0.folder("runs").read_json(tree)).flatten()
    }

    pub fn all(&self) -> impl Iterator<Item = CheckRun> {
        self.0
            .folder("runs")
            .list()
            .into_iter()
            .filter(|name| !name.contains('.'))
            .filter_map(|tree| self.on(&tree))
    }

    pub fn pace(&self) -> Pace {
        self.0.read_json(Self::PACE).ok().flatten().unwrap_or_default()
    }

    /// `hung`: it ran far longer than it used to, which is the change's fault and says nothing of the check.
    pub fn keep(&self, run: &CheckRun, hung: bool) -> Result<()> {
        let runs = self.0.folder("runs");
        runs.write_json(&run.tree, run)?;
        runs.prune(30 * DAY, RUNS_KEPT);
        let outlasted = run.exit_code.is_none() && !hung;
        if run.went_through() || outlasted {
            let mut recent = self.pace().recent;
            recent.insert(0, Duration::from_secs_f64(run.seconds));
            recent.truncate(PACES_KEPT);
            self.0.write_json(Self::PACE, &Pace { recent, time: time::now() })?;
        }
        Ok(())
    }
}

impl Gate {
    /// Run one command as a check, afresh, and read its output.
    pub fn run(&self, check: &Check) -> Result<CheckRun> {
        self.execute(check, &[], check.time_limit(), &mut self.tree.snapshot()?)
    }

    /// `now` is the tree as it is, and is kept so.
    pub(crate) fn execute(
        &self,
        check: &Check,
        files: &[String],
        limit: Duration,
        now: &mut Snapshot,
    ) -> Result<CheckRun> {
        let cwd = self.tree.project.join(&check.cwd);
        let arguments: Vec<_> =
            files.iter().map(|file| argument(file, check, &self.tree.project)).collect();
        let mut batches = batches(&arguments);
        let mut finished = run_once(check, &cwd, batches.next().unwrap_or_default(), limit);
        while let (Ending::Exited(code), Some(batch)) = (&finished.ending, batches.next()) {
            let next = run_once(check, &cwd, batch, limit.saturating_sub(finished.elapsed));
            if *code == 0 || !matches!(next.ending, Ending::Exited(_)) {
                finished.ending = next.ending;
            }
            finished.output += &next.output;
            finished.elapsed += next.elapsed;
        }
        let before = std::mem::replace(now, self.tree.snapshot()?);
        self.read(check, files, finished, [&before, now])
    }

    pub(crate) fn read(
        &self,
        check: &Check,
        files: &[String],
        finished: Finished,
        [before, after]: [&Snapshot; 2],
    ) -> Result<CheckRun> {
        let (Finished { ending, output, elapsed, .. }, cwd) =
            (finished, self.tree.project.join(&check.cwd));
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
        let log = match is_test {
            true => runners::record(&self.project, &raw, &result, steady.then(|| tree.clone()))
                .map(|it| it.log),
            false => Ok(runners::keep_log(&self.project, &output)),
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
            diagnostics: diagnostics::read(if is_test { "" } else { &output }, |file| {
                self.locate(file, &cwd)
            }),
            last_lines: last_lines.collect::<Vec<_>>().join("\n"),
            flaky: Vec::new(),
            repeated: false,
            log: self.project.notices.on_error(log).unwrap_or_default(),
            on: self.start_from(before)?,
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

pub(crate) fn job(check: &Check, cwd: &Path, files: &[PathBuf], limit: Duration) -> Job {
    // The names go in as arguments, so that they stay text.
    let mut job = Job::shell(&check.run.replace(Check::FILES, "\"$@\""), cwd, limit);
    job.command.arg("sh").args(files);
    job.command.env("NO_COLOR", "1").env("CARGO_TERM_COLOR", "never").env_remove("FORCE_COLOR");
    job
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

/// Whether a run that ended at `time` is recent enough to stand for a new one.
pub fn is_recent(time: Timestamp) -> bool {
    time::since(time) < DAY
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_run_does_not_leave_a_check_out_for_good() {
        let known = |recent: &[u64], minutes_ago: u64| {
            let recent = recent.iter().copied().map(Duration::from_secs).collect();
            Pace { recent, time: time::now() - Duration::from_secs(60 * minutes_ago) }
                .known()
                .map(|it| it.as_secs())
        };
        assert_eq!(known(&[300, 5], 1), Some(5));
        assert_eq!((known(&[300], 1), known(&[300], 11)), (Some(300), None));
        assert_eq!((known(&[300, 200], 11), known(&[300, 200], 25 * 60)), (Some(200), None));
    }
}
