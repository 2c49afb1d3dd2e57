//! A run's own folder, which has a numbered folder for each try of each step.

use std::time::Duration;

use anyhow::Result;
use config::Usage;
use project::Project;
use state::time::{self, DAY, Timestamp};
use state::{Lock, State};

use super::job::{Job, Product};

/// In a step's folder: its answer, or what it printed.
pub const OUTPUT: &str = "output.txt";
/// In a step's folder: its agent's stream.
pub const LOG: &str = "log.jsonl";
pub const RUNS: &str = "runs";
/// In a run's folder: held by the process that runs it.
pub const LOCK: &str = "run";
const KEPT_RUNS: usize = 200;
const KEPT_FOR: Duration = DAY.saturating_mul(90);

/// Where the folders of all runs are.
pub fn runs(project: &Project) -> State {
    project.state.folder(RUNS)
}

/// It is locked for as long as this lives.
pub struct RunFolder {
    pub id: String,
    pub files: State,
    /// How many step folders there are.
    pub steps: usize,
    _lock: Lock,
}

impl RunFolder {
    /// Also clears away those of old runs.
    pub fn create(project: &Project, routine: &str, started: Timestamp) -> Result<Self> {
        let runs = runs(project);
        let _naming = project.state.lock(RUNS)?;
        runs.prune(KEPT_FOR, KEPT_RUNS);
        let stamp = time::stamp(started);
        let mut id = format!("{stamp}-{routine}");
        let mut number = 1;
        while runs.path(&id).exists() {
            number += 1;
            id = format!("{stamp}.{number}-{routine}");
        }
        Self::open(project, id, 0)
    }

    pub fn open(project: &Project, id: String, steps: usize) -> Result<Self> {
        let files = runs(project).folder(&id);
        let lock = files.try_lock(LOCK)?.ok_or_else(|| Usage(format!("{id} is still running")))?;
        Ok(Self { id, files, steps, _lock: lock })
    }

    /// A name that no step has had, even one that was killed before it could be noted.
    pub fn name_step(&mut self, job: &Job) -> String {
        loop {
            self.steps += 1;
            let name = format!("{:02}-{}", self.steps, job.step);
            if !self.files.path(&name).exists() {
                return name;
            }
        }
    }

    pub fn step(&self, name: &str) -> State {
        self.files.folder(name)
    }

    pub fn output(&self, product: &Product) -> Result<String> {
        if product.folder.is_empty() {
            return Ok(String::new());
        }
        let bytes = self.files.read(&format!("{}/{OUTPUT}", product.folder))?;
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    }
}
