//! A check's command in other forms: split into steps, going on after a failure, or narrowed.
//!
//! `cwd` is where the command will run, so for a run in a copy it is the copy's folder.

mod narrow;
mod step;
mod unfold;

use std::path::Path;

use text::listed;

use self::narrow::Wanted;
use self::step::Step;
use self::unfold::{Depth, unfold};
use crate::options::{BUILD_TOOLS, Edit, Options};
use crate::selection::has;

/// `lint && test`, also inside a package script, as commands that each run alone. A plain command
/// is its own one step.
pub fn steps(command: &str, cwd: &Path) -> Vec<String> {
    let steps = unfold(command, cwd, Depth::Chains).unwrap_or_default();
    let mut surroundings = Vec::new();
    let mut commands = Vec::new();
    for step in steps {
        if step.sets_surroundings() {
            surroundings.push(step);
        } else {
            commands.push(joined(surroundings.iter().chain([&step])));
        }
    }
    if commands.len() > 1 { commands } else { vec![command.to_owned()] }
}

/// Whether the command only judges the code, and so prepares nothing for a later step.
pub fn only_lints(command: &str, cwd: &Path) -> bool {
    let steps = unfold(command, cwd, Depth::Chains).unwrap_or_default();
    steps.last().is_some_and(Step::only_lints)
}

/// The command in a form that goes on after a failure. Unchanged where none is needed or known.
pub fn past_failures(command: &str, cwd: &Path) -> String {
    edited(command, cwd, |step| {
        step.edit_runner(|options| &options.go_on);
        for (programs, edit) in BUILD_TOOLS {
            match step.position_of(|program| listed(programs, program)) {
                Some(at) if step.words[at].ends_with("pnpm") => go_on_in_packages(step, at, edit),
                Some(at) => step.edit(at, edit, &Options::NONE),
                None => {}
            }
        }
    })
}

/// The command in a form that names each test, passed and skipped ones too. Unchanged where none is
/// needed or known.
pub fn naming_tests(command: &str, cwd: &Path) -> String {
    edited(command, cwd, |step| step.edit_runner(|options: &Options| &options.naming))
}

/// The command in a form whose output shows whether tests were skipped. Most runners' does as it
/// is.
pub fn showing_skips(command: &str, cwd: &Path) -> String {
    edited(command, cwd, |step| {
        step.edit_runner(|options| match options.hides_skips_in {
            Some(_) => &options.naming,
            None => &Edit::NONE,
        });
    })
}

/// The command narrowed to these test files, which are relative to `cwd`. It may run more of its
/// tests, never fewer. `None` where the runner cannot be told, or the command runs none of them.
pub fn only_files(command: &str, cwd: &Path, files: &[String]) -> Option<String> {
    narrowed(command, cwd, Wanted::Files(files))
}

/// As [`only_files`], for tests with ids as in a [`TestResult`](crate::TestResult).
pub fn only_tests(command: &str, cwd: &Path, tests: &[String]) -> Option<String> {
    narrowed(command, cwd, Wanted::Tests(tests))
}

/// pnpm hands the options after a script's name to the script, so its own must come first. It has
/// something to go on to only if it runs in each package.
fn go_on_in_packages(step: &mut Step, at: usize, go_on: &Edit) {
    let is_recursive = step.words.get(at + 1).is_some_and(|first| listed("-r --recursive", first));
    if is_recursive && !has(&step.words, go_on.add) {
        step.words.insert(at + 2, go_on.add.to_owned());
    }
}

fn edited(command: &str, cwd: &Path, edit: impl Fn(&mut Step)) -> String {
    let before = unfold(command, cwd, Depth::All).unwrap_or_default();
    let mut after = before.clone();
    after.iter_mut().for_each(edit);
    if after == before { command.to_owned() } else { joined(&after) }
}

/// The steps that prepare the run stay. Those that only lint go, since they could hide the tests.
fn narrowed(command: &str, cwd: &Path, wanted: Wanted) -> Option<String> {
    let mut steps = unfold(command, cwd, Depth::All)?;
    let at = steps.iter().position(|step| step.runner().is_some())?;
    let mut others = steps.iter().enumerate().filter(|(other, _)| *other != at);
    if others.any(|(_, step)| step.runs_tests()) {
        return None;
    }
    steps.truncate(at + 1);
    let run = narrow::narrow(steps.pop()?, cwd, wanted)?;
    steps.retain(|step| !step.only_lints());
    Some(joined(steps.iter().chain([&run])))
}

fn joined<'a>(steps: impl IntoIterator<Item = &'a Step>) -> String {
    steps.into_iter().map(Step::text).collect::<Vec<_>>().join(" && ")
}
