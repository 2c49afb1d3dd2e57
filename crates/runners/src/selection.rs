//! A runner's arguments, and which tests they choose.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::runner::Runner;
use crate::runners;

/// Common options whose value chooses no tests. The value of any other is taken for a choice, which
/// errs towards a narrower run.
#[rustfmt::skip]
pub const VALUED: &[&str] = &["-C", "-I", "-R", "-W", "-c", "-cp", "-f", "-j", "-n", "-o", "-p",
    "-w", "--color", "--config", "--cov", "--cov-report", "--cwd", "--dir", "--directory",
    "--features",
    "--filter", "--format", "--import", "--junitxml", "--loader", "--manifest-path", "--order",
    "--prefix", "--profile", "--reporter", "--require", "--target", "--tb", "--test-dir",
    "--test-reporter", "--timeout", "-timeout", "--workspace"];

/// The arguments that are neither options nor their values.
pub fn operands(args: &[String]) -> impl Iterator<Item = &str> {
    let valued = |at: usize| at > 0 && VALUED.contains(&args[at - 1].as_str());
    let is_operand =
        move |(at, arg): &(usize, &String)| !arg.starts_with(['-', '+']) && !valued(*at);
    args.iter().enumerate().filter(is_operand).map(|(_, arg)| arg.as_str())
}

/// Whether `args` has one of the space-separated options or words, alone or with `=value`.
pub fn has(args: &[String], wanted: &str) -> bool {
    args.iter().any(|arg| text::listed(wanted, arg.split('=').next().unwrap_or(arg)))
}

/// The part of a suite that a command asks for. With no paths and no filters, all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub cwd: PathBuf,
    /// A test runs if any of these names it.
    pub paths: Vec<String>,
    /// And if it fits all of these.
    pub filters: Vec<String>,
}

impl Selection {
    /// Behind a script the runner is not known yet, so every runner's options count.
    pub fn of(runner: Option<&Runner>, args: &[String], cwd: &Path) -> Self {
        let known = |option: &str, list: fn(&Runner) -> &[&str]| match runner {
            Some(runner) => list(runner).contains(&option),
            None => runners::ALL.iter().any(|runner| list(runner).contains(&option)),
        };
        let mut selection = Selection { cwd: cwd.to_owned(), ..Selection::default() };
        let mut rest = Vec::new();
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next() {
            let (option, joined) =
                arg.split_once('=').map_or((arg.as_str(), None), |(a, b)| (a, Some(b)));
            let by_name = known(option, |runner| runner.by_name);
            if by_name || known(option, |runner| runner.choosers) {
                let value = joined
                    .or_else(|| args.next_if(|next| !next.starts_with('-')).map(String::as_str));
                let value = value.unwrap_or_default();
                selection.filters.push(if by_name {
                    value.to_owned()
                } else {
                    format!("{option}={value}")
                });
            } else {
                rest.push(arg.clone());
            }
        }
        let paths = operands(&rest).map(|path| {
            path.trim_start_matches("./").trim_end_matches("...").trim_end_matches('/')
        });
        let chooses = |path: &&str| !matches!(*path, "" | ".") && path.parse::<f32>().is_err();
        selection.paths = paths.filter(chooses).map(str::to_owned).collect();
        selection
    }

    /// Whether this takes in the test `id`, which `earlier` ran.
    pub fn covers(&self, earlier: &Selection, id: &str) -> bool {
        let within = |path: &String| {
            !earlier.paths.is_empty()
                && earlier.paths.iter().all(|given| Path::new(given).starts_with(path))
                || id
                    .strip_prefix(path.as_str())
                    .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        let paths =
            self.paths.is_empty() || self.paths == earlier.paths || self.paths.iter().any(within);
        let fits =
            |filter: &String| earlier.filters.contains(filter) || id.contains(filter.as_str());
        earlier.cwd.starts_with(&self.cwd) && paths && self.filters.iter().all(fits)
    }
}
