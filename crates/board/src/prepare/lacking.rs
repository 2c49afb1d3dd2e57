//! Why a check fails in a fresh worktree: because the project is red, or because the worktree lacks
//! what the person's checkout has.

use std::path::{Path, PathBuf};

use anyhow::Result;
use config::CONFIG_FILE;
use effects::generated::{is_in_cache, is_installed};
use git::Git;
use runners::{Class, RecordedRun, same_test};

use super::places::Places;
use crate::ignored::Ignored;
use crate::secrets::{holds_variables, variables};

/// How programs say that something is not there, in lower case.
#[rustfmt::skip]
const COMPLAINTS: [&str; 16] = [
    "no such file", "enoent", "not found", "notfound", "not exist", "n't exist", "missing",
    "cannot find", "can't find", "could not find", "couldn't find", "unable to", "cannot open",
    "can't open", "could not open", "couldn't read",
];
/// Those that name a module, which has no ending.
#[rustfmt::skip]
const IMPORT_COMPLAINTS: [&str; 7] = [
    "no module named", "find module", "find package", "cannot import", "resolve import",
    "load url", "load such file",
];
/// A line with one of these goes on without what it misses.
const SHRUGS: [&str; 5] = ["warn", "default", "skipping", "ignoring", "optional"];
/// What each variable holds in a decoy.
const DECOY_VALUE: &str = "tenter-decoy";

/// The ignored files and folders of the checkout that the worktree does not have.
pub struct Absent<'a> {
    places: &'a Places,
    ignored: Ignored,
}

impl<'a> Absent<'a> {
    pub fn find(places: &'a Places) -> Result<Self> {
        Ok(Self { places, ignored: Ignored::now(&Git::at(places.checkout()))? })
    }

    /// One that the run's output says is missing, from the top of the tree.
    pub fn complained_of(&self, run: &RecordedRun) -> Option<PathBuf> {
        let log = std::fs::read(&run.log).unwrap_or_else(|_| run.last_lines.clone().into());
        String::from_utf8_lossy(&log).lines().find_map(|line| self.named_in(line, &run.cwd))
    }

    /// Those that a run may miss without a word: files of variables, and what its command names.
    pub fn suspects(&self, run: &RecordedRun) -> Vec<PathBuf> {
        let script = shell::read(&run.command, &run.cwd);
        let named = script.commands.iter().flat_map(|command| {
            command.words.iter().filter_map(|word| self.at(&command.cwd, word))
        });
        let is_near = |path: &PathBuf| {
            let folder = self.places.top().join(path).with_file_name("");
            folder.starts_with(&run.cwd) || run.cwd.starts_with(&folder)
        };
        let settings = self.paths().filter(|path| holds_variables(path)).filter(is_near);
        let mut suspects: Vec<_> = named.chain(settings).collect();
        suspects.retain(|path| self.places.checkout().join(path).is_file());
        suspects.sort();
        suspects.dedup();
        suspects
    }

    /// What can stand for the person's file in an experiment. It has none of their secrets, and
    /// leads to no database of theirs.
    pub fn decoy(&self, path: &Path) -> String {
        if !holds_variables(path) {
            return String::new();
        }
        let source = text::read_through_links(&self.places.checkout().join(path));
        let source = source.ok().flatten().unwrap_or_default();
        let decoy = |(name, value): (&str, &str)| {
            // Other values would keep a program that parses them from starting.
            let is_plain = value.parse::<u16>().is_ok() || value.parse::<bool>().is_ok();
            format!("{name}={}\n", if is_plain { value } else { DECOY_VALUE })
        };
        variables(&source).map(decoy).collect()
    }

    fn named_in(&self, line: &str, cwd: &Path) -> Option<PathBuf> {
        let lower = line.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let is_import = says(&IMPORT_COMPLAINTS);
        if !is_import && !says(&COMPLAINTS) || says(&SHRUGS) {
            return None;
        }
        let quoted = || line.split(['\'', '"', '`']).skip(1).step_by(2);
        let words = line.split(|c: char| c.is_whitespace() || "'\"`:,()[]".contains(c));
        // A bare word of the sentence, such as `build`, names nothing.
        let paths =
            words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains(['.', '/']));
        let file =
            quoted().chain(paths).find_map(|word| self.at(cwd, word).or(self.ending_in(word)));
        if file.is_some() || !is_import {
            return file;
        }
        quoted().find_map(|name| self.module(name, cwd))
    }

    /// The one that `word` names, as seen from `cwd` in the worktree.
    fn at(&self, cwd: &Path, word: &str) -> Option<PathBuf> {
        let path = shell::join(cwd, word);
        let path = path.strip_prefix(self.places.top()).ok()?;
        self.holds(path).then(|| path.to_owned())
    }

    /// For a path from a folder that the output does not name.
    fn ending_in(&self, word: &str) -> Option<PathBuf> {
        let tail = without_dots(word);
        self.paths().find(|path| tail.contains('.') && path.ends_with(tail))
    }

    fn module(&self, name: &str, cwd: &Path) -> Option<PathBuf> {
        let tail = without_dots(name);
        let is_it = |path: &PathBuf| {
            let stem = path.with_extension("");
            !tail.is_empty() && (stem.ends_with(tail) || stem.ends_with(tail.replace('.', "/")))
        };
        let package = || cwd.ancestors().find_map(|home| self.at(&home.join("node_modules"), name));
        self.paths().find(is_it).or_else(package)
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let paths = self.ignored.paths().filter(|path| !is_in_cache(path)).map(PathBuf::from);
        paths.filter(|path| self.holds(path))
    }

    fn holds(&self, path: &Path) -> bool {
        self.ignored.holds(path)
            && !path.starts_with(state::STATE_FOLDER)
            && self.places.checkout().join(path).exists()
            && !self.places.top().join(path).exists()
    }

    /// Which files are missed, and what the person can do about it.
    pub fn explain(&self, missed: &[PathBuf]) -> String {
        let names: Vec<_> = missed.iter().map(|path| self.places.in_project(path)).collect();
        let advice = if names.iter().all(|name| is_installed(&format!("{name}/"))) {
            "Set `setup` to the command that installs or builds it,".to_owned()
        } else {
            format!("Add `copy = {}`", serde_json::Value::from(names.clone()))
        };
        format!(
            "for want of {}, which your checkout has and git ignores. {advice} under `[work]` in \
             {CONFIG_FILE}",
            text::listing(&names, 5)
        )
    }

    pub fn is_any(&self) -> bool {
        self.paths().next().is_some()
    }
}

/// Whether no test could run, for want of a program or a package.
pub fn cannot_start(run: &RecordedRun) -> bool {
    let result = &run.result;
    let ran_nothing = result.failures.is_empty() && result.passed.unwrap_or(0) == 0;
    result.class == Some(Class::Environment) && ran_nothing && run.diagnostics.is_empty()
}

/// Whether what failed in `run` went otherwise once the decoys were there.
pub fn turned_on_decoys(run: &RecordedRun, again: &RecordedRun) -> bool {
    let shows_decoy = |text: &str| text.contains(DECOY_VALUE);
    let has_changed = |failure: &runners::Failure| match again
        .result
        .failures
        .iter()
        .find(|other| same_test(&other.id, &failure.id))
    {
        Some(other) => shows_decoy(&other.excerpt),
        None => again.result.complete && again.result.build_errors.is_empty(),
    };
    let now_builds = !run.result.build_errors.is_empty() && again.result.build_errors.is_empty();
    let is_opaque = run.result.failures.is_empty();
    again.passed()
        || now_builds
        || is_opaque && shows_decoy(&again.last_lines)
        || run.result.failures.iter().any(has_changed)
}

/// `../../a/b` as `a/b`.
fn without_dots(path: &str) -> &str {
    path.trim_start_matches("./").trim_start_matches("../")
}
