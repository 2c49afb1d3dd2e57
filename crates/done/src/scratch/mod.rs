//! The one way to run a check on another tree: in a scratch copy.

mod experiment;
pub mod folder;
mod no_run;

use std::time::Instant;

use config::Check;
use process::Ending;
use project::Project;
use runners::{Exit, Status, TestResult};
use timeline::{Snapshot, Tree};

pub use self::experiment::{Experiment, Overlay, Ran};
pub use self::no_run::NoRun;

/// Make one for a stop, and share it. It costs nothing until the first run.
pub struct Scratch<'a> {
    project: &'a Project,
    tree: &'a Tree,
    now: Snapshot,
}

impl<'a> Scratch<'a> {
    /// `now` is the tree on which the checks really ran.
    pub fn new(project: &'a Project, tree: &'a Tree, now: &Snapshot) -> Self {
        Self { project, tree, now: now.clone() }
    }

    /// Costs one run, or none if the same was run on the same files before. That is enough to
    /// stay silent on. To block or to excuse, use [`Self::run_confirmed`].
    pub fn run(&self, experiment: &Experiment) -> Result<Ran, NoRun> {
        let cwd = self.project.root.join(&experiment.check.cwd);
        if let Some(need) = runners::needs(experiment.command, &cwd) {
            return Err(NoRun::Needs(need));
        }
        let check = Check { run: experiment.command.into(), ..experiment.check.clone() };
        let copy = folder::Scratch::of(self.tree)?;
        copy.lay_out(experiment.files, &self.now)?;
        for Overlay { path, content } in experiment.overlay {
            let path = copy.project.join(path);
            let _ = std::fs::remove_file(&path);
            if let Some(content) = content {
                let _ = std::fs::create_dir_all(path.parent().unwrap_or(&path));
                std::fs::write(path, content).map_err(anyhow::Error::from)?;
            }
        }
        copy.commands_of(&check).ok_or_else(|| NoRun::Escapes(check.run.clone()))?;
        let time = experiment.deadline.saturating_duration_since(Instant::now());
        let finished = copy.launch(&check).run(experiment.arguments, time);
        let Ending::Exited(exit_code) = finished.ending else { return Err(NoRun::OutOfTime) };
        let real = self.tree.root.to_string_lossy();
        let output = finished.output.replace(&*copy.root.to_string_lossy(), &real);
        let exit = Exit::Code(exit_code);
        let run =
            runners::Run { command: &check.run, cwd: &cwd, output: &output, exit, began: None };
        Ok(Ran { result: runners::read(&run), exit_code, output, elapsed: finished.elapsed })
    }

    /// Like [`Self::run`], with proof that the result is the files' doing and not the copy's.
    /// `real` is what the check gave in the project. It usually costs one more run.
    pub fn run_confirmed(&self, experiment: &Experiment, real: &TestResult) -> Result<Ran, NoRun> {
        let ran = self.run(experiment)?;
        if ran.result.status == Status::Failed && real.status == Status::Passed {
            let control =
                self.run(&Experiment { files: &self.now, overlay: &[], ..*experiment })?;
            if control.result.status == Status::Failed {
                return Err(NoRun::FailsInCopy);
            }
        }
        Ok(ran)
    }
}
