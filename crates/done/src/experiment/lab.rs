//! The two questions: how do the old tests fare on the new code, and the new tests on the old?
//! Each answer is remembered by its tree, so to ask again costs no run.

use std::path::Path;
use std::time::Instant;

use config::Check;
use runners::{Class, Status, TestResult};

use super::sides::Role;
use super::split::{Mix, Scope, Split};
use crate::diff::{Diff, File};
use crate::scratch::{Experiment, NoRun, Ran, Scratch};

/// The experiments that one test check allows on one change.
pub struct Lab<'a, 'tree> {
    pub scratch: &'a Scratch<'tree>,
    pub check: &'a Check,
    pub split: &'a Split<'a>,
    pub deadline: Instant,
}

impl Lab<'_, '_> {
    pub fn old_tests_on_new_code(&self, scope: &Scope) -> Result<TestResult, NoRun> {
        self.run(&self.split.old_tests_on_new_code()?, scope)
    }

    /// Runs the files of the tests that are new or changed.
    pub fn new_tests_on_old_code(&self) -> Result<TestResult, NoRun> {
        self.run(&self.split.new_tests_on_old_code()?, &self.split.new_scope())
    }

    /// Fails if a run on the old code may really be one on the new, as under an editable install.
    pub fn prove_old_code(&self, real: &TestResult) -> Result<(), NoRun> {
        let mix = self.split.new_tests_on_old_code()?;
        self.run_confirmed(&mix, &self.split.new_scope(), real).map(drop)
    }

    /// Enough to stay silent on.
    pub fn run(&self, mix: &Mix, scope: &Scope) -> Result<TestResult, NoRun> {
        self.with_experiment(mix, scope, |experiment| self.scratch.run(experiment))
    }

    /// Enough to block on. `real` is what the check gave in the project.
    pub fn run_confirmed(
        &self,
        mix: &Mix,
        scope: &Scope,
        real: &TestResult,
    ) -> Result<TestResult, NoRun> {
        self.with_experiment(mix, scope, |experiment| self.scratch.run_confirmed(experiment, real))
    }

    fn with_experiment(
        &self,
        mix: &Mix,
        scope: &Scope,
        run: impl Fn(&Experiment) -> Result<Ran, NoRun>,
    ) -> Result<TestResult, NoRun> {
        // `{files}` stands for those that every mixed tree has.
        let is_argument = |file: &&File| {
            self.check.takes_files() && file.existed && file.exists && self.check.covers(&file.path)
        };
        let files = self.split.diff.files.iter().filter(is_argument);
        let arguments: Vec<_> = files.map(|file| file.path.clone()).collect();
        let experiment = Experiment {
            command: &self.command(scope),
            arguments: &arguments,
            overlay: &mix.overlay,
            ..Experiment::new(self.check, &mix.files, self.deadline)
        };
        let is_own_form = experiment.command != self.check.run;
        if is_own_form && never_started(&self.scratch.run(&experiment)?.result) {
            // The runner may have refused an option of ours.
            return Ok(run(&Experiment { command: &self.check.run, ..experiment })?.result);
        }
        Ok(run(&experiment)?.result)
    }

    fn command(&self, scope: &Scope) -> String {
        let Check { run, cwd, .. } = self.check;
        let Diff { root, .. } = self.split.diff;
        let folder = root.join(cwd);
        // Another form of the command is made from today's scripts, which the tree may not have.
        let changes_script = self.split.tests.iter().any(|side| {
            let extension = Path::new(&side.file.path).extension().unwrap_or_default();
            let is_config = text::listed("ini toml cfg xml", &extension.to_string_lossy());
            side.role == Role::Runner && !is_config
        });
        if changes_script || self.check.takes_files() {
            return run.clone();
        }
        let narrowed = match scope {
            Scope::All => None,
            Scope::Tests(tests) => runners::only_tests(run, &folder, tests),
            Scope::Files(files) => {
                let inside = files.iter().filter_map(|file| {
                    Path::new(file).strip_prefix(cwd.strip_prefix(".").unwrap_or(cwd)).ok()
                });
                let inside: Vec<_> = inside.map(|file| file.to_string_lossy().into()).collect();
                runners::only_files(run, &folder, &inside)
            }
        };
        let command = runners::past_failures(narrowed.as_ref().unwrap_or(run), &folder);
        runners::naming_tests(&command, &folder)
    }
}

fn never_started(result: &TestResult) -> bool {
    let has_a_reason = !result.failures.is_empty() || result.class == Some(Class::Compile);
    result.status == Status::Failed && result.tests.is_empty() && !has_a_reason
}
