//! The two questions: how do the old tests fare on the new code, and the new tests on the old?
//! Each answer is remembered by its tree, so to ask again costs no run.

use std::path::Path;
use std::time::Instant;

use config::Check;
use runners::TestResult;

use super::sides::Role;
use super::split::{Mix, Split};
use crate::diff::Diff;
use crate::scratch::{Experiment, NoRun, Scratch};

/// The experiments that one test check allows on one change.
pub struct Lab<'a> {
    pub scratch: &'a Scratch<'a>,
    pub check: &'a Check,
    pub split: &'a Split<'a>,
    pub deadline: Instant,
}

/// The tests that a run must take in. It may run more.
#[derive(Clone)]
pub enum Scope {
    All,
    /// Relative to the project.
    Files(Vec<String>),
    Tests(Vec<String>),
}

impl Lab<'_> {
    pub fn old_tests_on_new_code(&self, scope: &Scope) -> Result<TestResult, NoRun> {
        self.run(&self.split.old_tests_on_new_code()?, scope)
    }

    /// Runs the files of the tests that are new or changed.
    pub fn new_tests_on_old_code(&self) -> Result<TestResult, NoRun> {
        let files = self.split.files_concerned(|file| file.exists);
        self.run(&self.split.new_tests_on_old_code()?, &files.map_or(Scope::All, Scope::Files))
    }

    /// Enough to stay silent on.
    pub fn run(&self, mix: &Mix, scope: &Scope) -> Result<TestResult, NoRun> {
        let command = self.command(scope);
        Ok(self.scratch.run(&self.experiment(mix, &command))?.result)
    }

    /// Enough to block on. `real` is what the check gave in the project.
    pub fn run_confirmed(
        &self,
        mix: &Mix,
        scope: &Scope,
        real: &TestResult,
    ) -> Result<TestResult, NoRun> {
        let command = self.command(scope);
        Ok(self.scratch.run_confirmed(&self.experiment(mix, &command), real)?.result)
    }

    fn experiment<'b>(&'b self, mix: &'b Mix, command: &'b str) -> Experiment<'b> {
        Experiment {
            command,
            overlay: &mix.overlay,
            ..Experiment::new(self.check, &mix.files, self.deadline)
        }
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
        if changes_script {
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
