//! A program that a command starts to run tests, and whether it stops at the first failure.

use std::path::PathBuf;

use text::listed;

use crate::command::Launch;
use crate::options::{BUILD_TOOLS, Edit};
use crate::runner::{Place, Runner};
use crate::runners;
use crate::selection::has;

pub struct Tool {
    pub program: String,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// Known for `gradle build` too, which is no certain test run.
    pub runner: Option<&'static Runner>,
}

impl Tool {
    pub fn of(launch: &Launch) -> Self {
        let program = launch.command.program();
        let is_build_tool = |runner: &&Runner| {
            let mut programs = runner.commands.iter().filter_map(|words| words.split(' ').next());
            matches!(runner.reports.place, Place::Modules(_))
                && programs.any(|known| known == program)
        };
        Tool {
            program: program.to_owned(),
            args: launch.command.args().to_vec(),
            cwd: launch.command.cwd.clone(),
            runner: launch.runner.or_else(|| runners::ALL.iter().copied().find(is_build_tool)),
        }
    }

    /// Whether it runs the tests of several packages.
    pub fn fans_out(&self) -> bool {
        let has_packages = listed("turbo nx lerna", &self.program)
            || has(&self.args, "-r --recursive -ws --workspaces workspaces");
        self.runner.is_none() && has_packages
    }

    /// Whether a failure may have left tests unrun, by its options or the project's settings. Most
    /// runners do not say so in their output. `shown` is the runner that the output gave away.
    pub fn halts_at_failure(&self, shown: Option<&Runner>) -> bool {
        let stops_at_package = |(programs, go_on): &(&str, Edit)| {
            listed(programs, &self.program) && !has(&self.args, go_on.add)
        };
        if self.fans_out() && BUILD_TOOLS.iter().any(stops_at_package) {
            return true;
        }
        let Some(options) = self.runner.or(shown).map(|runner| &runner.options) else {
            return false;
        };
        let is_lifted = |undo: &str| self.args.iter().any(|arg| arg == undo);
        if options.go_on.overrule.iter().any(|(_, undo)| is_lifted(undo)) {
            return false;
        }
        if has(&self.args, &options.go_on.remove.replace('=', "")) {
            return true;
        }
        let settings = options.settings_in(&self.cwd);
        options
            .halting
            .iter()
            .any(|(text, lifted_by)| settings.contains(text) && !has(&self.args, lifted_by))
    }
}
