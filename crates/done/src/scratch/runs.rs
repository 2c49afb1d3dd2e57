//! Running experiments: each once, in one copy, and only if there is time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use process::{Ending, Finished, Variables};
use project::Project;
use runners::{Began, Exit};
use timeline::{Snapshot, Tree};

use super::copy::TreeCopy;
use super::experiment::{Experiment, Ran};
use super::memory::{self, Memory, Times};
use super::no_run::NoRun;

/// The one copy in which all of a gate's experiments run. It is made for the first of them.
#[derive(Clone, Default)]
pub struct SharedCopy(Arc<Mutex<Option<TreeCopy>>>);

impl SharedCopy {
    fn lock(&self) -> MutexGuard<'_, Option<TreeCopy>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The experiments that are held against one tree.
pub struct Scratch<'a> {
    pub(super) tree: &'a Tree,
    /// The tree on which the checks really ran.
    pub(super) now: Snapshot,
    variables: &'a Variables,
    memory: Memory,
    copy: SharedCopy,
}

impl<'a> Scratch<'a> {
    /// `now` is the tree on which the checks really ran.
    pub fn new(project: &'a Project, tree: &'a Tree, now: &Snapshot, copy: SharedCopy) -> Self {
        Self {
            tree,
            now: now.clone(),
            variables: &project.variables,
            memory: Memory::new(&project.state),
            copy,
        }
    }

    /// Costs one run, or none if the same was run on the same files before. That is enough to
    /// stay silent on. To block or to excuse, use [`Self::run_confirmed`].
    pub fn run(&self, experiment: &Experiment) -> Result<Ran, NoRun> {
        let mut times = self.memory.times(experiment);
        let known = times.clone();
        let ran = self.run_timed(experiment, &mut times);
        if times != known {
            self.memory.keep_times(experiment, &times);
        }
        ran
    }

    /// For code that is broken on purpose. That fails at once, which says nothing of other runs.
    pub(super) fn run_untimed(&self, experiment: &Experiment) -> Result<Ran, NoRun> {
        self.run_timed(experiment, &mut Times::default())
    }

    fn run_timed(&self, experiment: &Experiment, times: &mut Times) -> Result<Ran, NoRun> {
        let key = memory::key_of(self.tree, experiment)?;
        if let Some(ran) = self.memory.result(&key) {
            return Ok(ran);
        }
        let cwd = self.tree.project.join(&experiment.check.cwd);
        experiment.ensure_self_contained(&cwd)?;
        let is_first = !self.has_copy();
        let copying = if is_first { times.copying } else { Duration::ZERO };
        ensure_time_for(copying + times.least(experiment.command), experiment)?;

        let started = Instant::now();
        let mut shared = self.copy.lock();
        let made = shared.take().map_or_else(|| TreeCopy::of(self.tree, self.variables), Ok)?;
        let copy = shared.insert(made);
        let prepared = copy.prepare(experiment);
        if is_first {
            times.copying = started.elapsed();
        }
        prepared?;
        copy.ensure_no_trace(experiment)?;

        let Finished { ending, output, elapsed, .. } = copy.run(experiment);
        let exit_code = match ending {
            Ending::Exited(code) => code,
            Ending::Interrupted => return Err(NoRun::Interrupted),
            Ending::TimedOut => {
                times.note_cut_off(experiment.command, elapsed);
                return Err(NoRun::OutOfTime);
            }
        };
        times.note_finished(experiment.command, elapsed);
        let result = runners::read(&runners::Run {
            command: experiment.command,
            cwd: &cwd,
            output: &output,
            exit: Exit::Code(exit_code),
            began: Began::ago(elapsed, &copy.cwd_of(experiment.check)),
        });
        let ran = Ran { result, exit_code, output, elapsed };
        self.memory.keep_result(&key, &ran);
        Ok(ran)
    }

    pub(super) fn has_copy(&self) -> bool {
        self.copy.lock().is_some()
    }
}

fn ensure_time_for(least: Duration, experiment: &Experiment) -> Result<(), NoRun> {
    let left = experiment.deadline.saturating_duration_since(Instant::now());
    if left.is_zero() {
        return Err(NoRun::OutOfTime);
    }
    if left < least { Err(NoRun::WouldNotFit(least)) } else { Ok(()) }
}
