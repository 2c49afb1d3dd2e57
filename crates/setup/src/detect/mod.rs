//! Finding a project's checks from its files. Nothing is run.
//!
//! Each of the `sources` yields jobs of shell text: CI first, then the project's own tasks, then
//! guesses from its manifests. All go through one pipeline. `tree` follows the text to what it
//! really runs, with `tasks` for the runners that `shell` does not know. `pick` finds the `tools`
//! in that tree and spells each so that it changes nothing. `merge` keeps each check once, from the
//! best source. Last come `demote`, `scope` and `names`.

mod candidate;
mod chores;
mod demote;
mod files;
mod found;
mod merge;
mod names;
mod pick;
mod scope;
mod source_code;
mod sources;
mod spelling;
mod step;
mod tasks;
#[cfg(test)]
mod tests;
mod tools;
mod tree;

use std::path::Path;

use config::Check;
use toolchain::{Ecosystem, Folder};

use self::candidate::Candidate;
use self::files::Files;
pub use self::found::{Demotion, Detected, Found, string as toml_string};
use self::merge::Chosen;
use self::sources::{github, gitlab, guesses, malformed, usual_tasks};
use self::step::Job;
use self::tools::Role;
pub use self::tools::read_only_options;

/// A sentence for each file that should hold checks and cannot be read.
pub fn malformed_sources(root: &Path) -> Vec<String> {
    malformed::notes(&Folder::top(root))
}

pub fn detect(root: &Path) -> Detected {
    let project = Folder::top(root);
    let files = Files::of(&project);
    let mut candidates = choose(&project, &files);
    candidates.sort_by(|a, b| (&a.cwd, a.role).cmp(&(&b.cwd, b.role)));
    let names = names::of(&candidates, &project);
    let finish = |(candidate, name): (&Candidate, &String)| {
        let folder = project.at(&candidate.cwd);
        let run = runners::past_failures(&candidate.run, &candidate.cwd);
        let check = Check {
            cwd: folder.relative().into(),
            paths: scope::paths(candidate, &project, &files),
            ..Check::new(name, candidate.role.kind(), &run)
        };
        let demotion = demote::demotion(candidate, &folder);
        Found { check, origin: candidate.origin.clone(), demotion }
    };
    let checks = candidates.iter().zip(&names).map(finish).collect();
    Detected { checks, setup: toolchain::setup_command(root) }
}

fn choose(project: &Folder, files: &Files) -> Vec<Candidate> {
    let mut chosen = Chosen::new(project);
    let ci = [github::jobs(project), gitlab::jobs(project)].concat();
    chosen.fill_gaps(candidates(&ci, project));
    let checked_by_ci: Vec<_> = chosen.checks.iter().map(|check| check.ecosystem).collect();
    let runs_ctest = |job: &&Job| job.steps.iter().any(|step| step.code.contains("ctest"));
    let ctest_job = ci.iter().find(runs_ctest);

    let parts = project.with_parts();
    for job in parts.iter().flat_map(usual_tasks::jobs) {
        let mut own = candidates(&[job], project);
        own.retain(|candidate| candidate.role != Role::Build);
        chosen.fill_gaps(own);
    }
    for part in &parts {
        // A manifest further down often serves only the packaging.
        let is_meant = |guess: &Candidate| {
            let has_tests = |ecosystem| files.has_tests(part, ecosystem);
            part.path() == project.path() || guess.ecosystem.is_some_and(has_tests)
        };
        let mut guessed = candidates(&guesses::lints(part), project);
        // A linter that CI could run and does not is not the project's standard.
        guessed.retain(|lint| !checked_by_ci.contains(&lint.ecosystem));
        guessed.extend(candidates(&guesses::tests(part, files), project));
        guessed.retain(is_meant);
        chosen.fill_gaps(guessed);
        // CMake is often a second way to build the same code.
        if ctest_job.is_some() || !chosen.has_tests_in(part) {
            chosen.fill_gaps(ctest(part, ctest_job).into_iter().filter(is_meant).collect());
        }
    }
    chosen.finish()
}

fn candidates(jobs: &[Job], project: &Folder) -> Vec<Candidate> {
    jobs.iter().flat_map(|job| pick::candidates(job, project)).collect()
}

fn ctest(part: &Folder, job: Option<&Job>) -> Option<Candidate> {
    let run = guesses::cmake(part)?;
    let guessed = || guesses::origin(part, "CMakeLists.txt");
    Some(Candidate {
        ecosystem: Some(Ecosystem::Cmake),
        origin: job.map_or_else(guessed, |job| job.origin.clone()),
        ..Candidate::new(run, part.path().to_owned(), Role::Test, "ctest".to_owned())
    })
}
