//! A check's runs, kept as evidence about the trees that they ran on.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use config::Check;
use runners::{Diagnostic, Status, TestResult};
use serde::{Deserialize, Serialize};
use state::time::{DAY, Timestamp};
use state::{State, time};

use crate::start::Start;

const RUNS_KEPT: usize = 50;
const PACES_KEPT: usize = 2;
const ONE_PACE_HOLDS: Duration = Duration::from_secs(600);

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
    /// It passes once it has rewritten the person's unsaved work, which was put back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails_on_persons_work: bool,
    pub log: PathBuf,
    /// The tree when it started, and the time when it ended.
    pub on: Start,
    /// That tree's fingerprint.
    pub tree: String,
    /// False if the tree changed meanwhile, as under a formatter: the run then proves nothing
    /// later.
    pub steady: bool,
}

impl CheckRun {
    /// An unknown runner is judged by its exit code. A known one must also have run a test and
    /// failed none.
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

    /// How long the check is known to take at least. A slow run may have been a cold build, so the
    /// knowledge lapses.
    pub fn known(&self) -> Option<Duration> {
        let holds_for = if self.recent.len() < PACES_KEPT { ONE_PACE_HOLDS } else { DAY };
        if time::since(self.time) < holds_for { self.least() } else { None }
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

    /// `hung`: it ran far longer than it used to, which is the change's fault and says nothing of
    /// the check.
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
                .map(|pace| pace.as_secs())
        };
        assert_eq!(known(&[300, 5], 1), Some(5));
        assert_eq!((known(&[300], 1), known(&[300], 11)), (Some(300), None));
        assert_eq!((known(&[300, 200], 11), known(&[300, 200], 25 * 60)), (Some(200), None));
    }
}
