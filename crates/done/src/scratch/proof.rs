//! Proof that a result in a copy is the doing of the experiment's files.
//!
//! A copy can be wrong in two ways. It may lack something, and then tests fail that should not: a
//! control run of the present files shows that. Or its tests may load the new code from elsewhere,
//! and then the old code seems to do as the new does: breaking the copy's code shows that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use config::CheckKind;
use config::test_code::{is_code, is_test_file};
use effects::names::file_name;
use runners::{Failure, Outcome, Status, TestResult, same_test};
use text::listed;

use super::contents;
use super::experiment::{Experiment, Overlay, Ran};
use super::no_run::NoRun;
use super::runs::Scratch;
use super::stale::{self, package_of};

/// A syntax error in every language, even PHP.
const BROKEN: &str =
    "<?php )( Tenterhooks broke this copy of the file, to see if the tests notice.\n";
const MOST_BROKEN: usize = 300;
/// To break one of these would break the runner, whichever code it then tests.
const BUILD_SCRIPTS: &str = "setup.py build.rs noxfile.py manage.py mix.exs build.zig gulpfile.js";

impl Scratch<'_> {
    /// Like [`Self::run`], with proof that the result is the files' doing and not the copy's.
    /// `real` is what the check gave in the project. It usually costs one more run.
    ///
    /// A test that fails in any copy is left out of the result.
    pub fn run_confirmed(&self, experiment: &Experiment, real: &TestResult) -> Result<Ran, NoRun> {
        let mut ran = self.run(experiment)?;
        // A linter or a type checker reads the files that it is given.
        if matches!(experiment.check.kind, CheckKind::Lint | CheckKind::Types) {
            return Ok(ran);
        }
        let is_whole = experiment.command == experiment.check.run;
        let reads_otherwise = is_opaque(&ran.result) && ran.result.signature != real.signature;
        if fails_anew(&ran.result, real) || is_whole && reads_otherwise {
            self.drop_failures_of_the_copy(experiment, &mut ran.result, real)?;
        }
        if !fails_anew(&ran.result, real) && !passes_anew(&ran.result, real, is_whole) {
            self.prove_own_code(experiment, real)?;
        }
        Ok(ran)
    }

    fn drop_failures_of_the_copy(
        &self,
        experiment: &Experiment,
        result: &mut TestResult,
        real: &TestResult,
    ) -> Result<(), NoRun> {
        let present = Experiment { files: &self.now, overlay: &[], ..*experiment };
        let mut control = self.run(&present)?.result;
        if is_opaque(&control) && control.signature == result.signature {
            // So the output does not vary from run to run, and yet it is not the project's.
            return Err(NoRun::FailsInCopy);
        }
        if breaks_anew(&control, real) && control.signature != result.signature {
            // The command may name a test file that the present tree no longer has.
            control = self.run(&Experiment { command: &experiment.check.run, ..present })?.result;
        }
        if breaks_anew(&control, real) {
            return Err(NoRun::FailsInCopy);
        }
        let of_the_copy: Vec<_> =
            control.failures.iter().filter(|failure| !has_failure(real, failure)).collect();
        let is_the_copys = |id: &str| of_the_copy.iter().any(|own| same_test(&own.id, id));
        let dropped = result.failures.extract_if(.., |failure| is_the_copys(&failure.id)).count();
        if dropped > 0 {
            result.tests.retain(|test| !is_the_copys(&test.id));
            result.failed = result.failed.map(|failed| failed.saturating_sub(dropped as u32));
            result.complete = false;
        }
        let is_left_empty = result.failures.is_empty() && result.build_errors.is_empty();
        if is_left_empty && !of_the_copy.is_empty() { Err(NoRun::FailsInCopy) } else { Ok(()) }
    }

    fn prove_own_code(&self, experiment: &Experiment, real: &TestResult) -> Result<(), NoRun> {
        let changed = self.changed_code(experiment)?;
        if changed.is_empty() {
            return Ok(());
        }
        let usual = &self.run(experiment)?.result;
        let mut is_proven = false;
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for file in &changed {
            let kind = (package_of(&self.tree.root, file), file.extension());
            by_kind.entry(kind).or_default().push(file.clone());
        }
        // That the tests read a package's Python says nothing of the extension built from its C.
        let built = stale::built_since_changes(self.tree, experiment.files, &changed)?;
        for ((package, _), files) in by_kind {
            if let Some(output) = built.get(package) {
                if !self.notices(experiment, &files, usual)? {
                    let output = self.tree.path_in_project(&output.to_string_lossy());
                    return Err(NoRun::BuiltFromNewCode(output));
                }
                is_proven = true;
            }
        }
        if is_proven || self.notices(experiment, &changed, usual)? {
            return Ok(());
        }
        // These tests may have no use for the changed files. The whole check must use some code.
        let endings: BTreeSet<_> = changed.iter().map(|file| file.extension()).collect();
        let mut all = Vec::from_iter(self.tree.listing(experiment.files)?.into_keys());
        all.retain(|file| endings.contains(&file.extension()) && is_under_test(file, experiment));
        // A package's entry points lie near its top.
        let package = package_of(&self.tree.root, &changed[0]);
        all.sort_by_cached_key(|file| {
            (!file.starts_with(package), file.iter().count(), file.clone())
        });
        all.truncate(MOST_BROKEN);
        let whole = Experiment { command: &experiment.check.run, ..*experiment };
        if all.is_empty() || self.notices(&whole, &all, real)? {
            return Ok(());
        }
        Err(NoRun::NotItsOwnCode)
    }

    /// The code in which the experiment differs from the present tree, from the top of the tree.
    fn changed_code(&self, experiment: &Experiment) -> Result<Vec<PathBuf>> {
        let changes = self.tree.changes(experiment.files, &self.now)?;
        let mut changed: BTreeSet<_> = changes.iter().map(|change| change.path_in_tree()).collect();
        for Overlay { path, .. } in experiment.overlay {
            changed.insert(contents::path_in_tree(self.tree, path)?);
        }
        Ok(changed.into_iter().filter(|file| is_under_test(file, experiment)).collect())
    }

    /// Whether the run fails in a way that `usual` did not when these files are broken.
    fn notices(
        &self,
        experiment: &Experiment,
        files: &[PathBuf],
        usual: &TestResult,
    ) -> Result<bool, NoRun> {
        let broken = files.iter().map(|file| Overlay {
            path: self.tree.path_in_project(&file.to_string_lossy()),
            content: Some(BROKEN.into()),
        });
        let overlay: Vec<_> = experiment.overlay.iter().cloned().chain(broken).collect();
        let ran = self.run_untimed(&Experiment { overlay: &overlay, ..*experiment })?;
        if is_opaque(&ran.result) && is_opaque(usual) {
            return Ok(wording(&ran) != wording(&self.run(experiment)?));
        }
        Ok(fails_anew(&ran.result, usual))
    }
}

/// Code, but neither a test nor what starts or configures the tests.
fn is_under_test(file: &Path, experiment: &Experiment) -> bool {
    let name = file_name(file);
    let mut words = experiment.check.run.split([' ', '/', '\'', '"', ';']);
    let is_tooling =
        listed(BUILD_SCRIPTS, name) || name.contains(".config.") || words.any(|word| word == name);
    is_code(name) && !is_tooling && !is_test_file(&file.to_string_lossy())
}

/// It failed, and its output names neither a test nor a build error that we can read.
fn is_opaque(result: &TestResult) -> bool {
    result.status == Status::Failed && result.failures.is_empty() && result.build_errors.is_empty()
}

/// A run's words, without the numbers and the order, which may vary from run to run.
fn wording(ran: &Ran) -> BTreeSet<&str> {
    let words = ran.output.split_whitespace();
    words.filter(|word| word.chars().all(char::is_alphabetic)).collect()
}

/// Whether `result` fails in some way that `known` does not.
fn fails_anew(result: &TestResult, known: &TestResult) -> bool {
    breaks_anew(result, known) || result.failures.iter().any(|failure| !has_failure(known, failure))
}

/// Whether it does so other than by a test that it names.
fn breaks_anew(result: &TestResult, known: &TestResult) -> bool {
    if is_opaque(result) {
        return !is_opaque(known) || result.failed != known.failed;
    }
    let is_known = |signature| known.build_errors.iter().any(|error| error.signature == signature);
    result.build_errors.iter().any(|error| !is_known(error.signature.as_str()))
}

/// Whether something passes in `result` that fails in `real`.
fn passes_anew(result: &TestResult, real: &TestResult, is_whole: bool) -> bool {
    let passes = |failure: &Failure| result.outcome_of(&failure.id) == Some(Outcome::Passed);
    real.failures.iter().any(passes)
        || is_whole && result.status == Status::Passed && real.status == Status::Failed
}

/// Another form of the command may print more of the same failure, or nothing of it.
fn has_failure(result: &TestResult, failure: &Failure) -> bool {
    let first_line = |failure: &Failure| failure.excerpt.lines().next().map(runners::normalize);
    result.failures.iter().filter(|known| same_test(&known.id, &failure.id)).any(|known| {
        let lines = first_line(known).zip(first_line(failure));
        known.signature == failure.signature || lines.is_none_or(|(one, other)| one == other)
    })
}
