//! Running experiments: each once, in one copy, and only if there is time.

use std::cell::{RefCell, RefMut};
use std::time::{Duration, Instant};

use process::{Ending, Finished};
use project::Project;
use runners::{Began, Exit};
use timeline::{Snapshot, Tree};

use super::copy::TreeCopy;
use super::experiment::{Experiment, Ran};
use super::memory::{self, Memory, Times};
use super::no_run::NoRun;

/// Make one for a stop, and share it. It costs nothing until the first run.
pub struct Scratch<'a> {
    pub(super) tree: &'a Tree,
    /// The tree on which the checks really ran.
    pub(super) now: Snapshot,
    memory: Memory,
    copy: RefCell<Option<TreeCopy<'a>>>,
}

impl<'a> Scratch<'a> {
    /// `now` is the tree on which the checks really ran.
    pub fn new(project: &'a Project, tree: &'a Tree, now: &Snapshot) -> Self {
        Self {
            tree,
            now: now.clone(),
            memory: Memory::new(&project.state),
            copy: RefCell::default(),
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
        let mut copy = self.copy()?;
        let prepared = copy.prepare(experiment);
        if is_first {
            times.copying = started.elapsed();
        }
        prepared?;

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
        self.copy.borrow().is_some()
    }

    fn copy(&self) -> Result<RefMut<'_, TreeCopy<'a>>, NoRun> {
        let made = self.copy.take().map_or_else(|| TreeCopy::of(self.tree), Ok)?;
        Ok(RefMut::map(self.copy.borrow_mut(), |copy| copy.insert(made)))
    }
}

fn ensure_time_for(least: Duration, experiment: &Experiment) -> Result<(), NoRun> {
    let left = experiment.deadline.saturating_duration_since(Instant::now());
    if left.is_zero() {
        return Err(NoRun::OutOfTime);
    }
    if left < least { Err(NoRun::WouldNotFit(least)) } else { Ok(()) }
}
