//! What a command line says about the test run in it, before any output is read.

use std::path::{Path, PathBuf};

use config::{Check, CheckKind};
use effects::is_bystander;
use project::Project;
use shell::{Command, Script, Sink};

use crate::command::launch;
use crate::earlier::Earlier;
use crate::reports::is_report;
use crate::runner::{Runner, Shape};
use crate::selection::Selection;
use crate::tool::Tool;
use crate::view::Route;

#[derive(Default)]
pub struct Invocation {
    /// The runners that the command names, once for each time.
    pub(crate) runners: Vec<&'static Runner>,
    /// It runs scripts too, behind which any runner may stand.
    pub(crate) scripted: bool,
    /// A script starts more than one run.
    pub(crate) fans_out: bool,
    /// What it starts, by runner or else by program.
    pub(crate) programs: Vec<String>,
    /// How many runs must each have given a verdict.
    pub(crate) runs: usize,
    pub(crate) routes: Vec<Route>,
    /// Lines that the command prints itself.
    pub(crate) echoed: Vec<String>,
    /// Fixed lines that a script prints, unless it is a runner in its own right.
    pub(crate) recited: Vec<String>,
    /// Exit code 0 would be every run's.
    pub(crate) zero_is_theirs: bool,
    /// Another exit code would be a run's too.
    pub(crate) failure_is_theirs: bool,
    pub(crate) earlier: Earlier,
    /// Each runner and script that it starts, also from within a script.
    pub(crate) tools: Vec<Tool>,
    /// The report files that its options name.
    pub(crate) reports: Vec<PathBuf>,
    /// It also puts files in place, so that an old report could look fresh.
    pub(crate) plants_files: bool,
    pub(crate) under_timeout: bool,
    /// If not, it is a test run only if a runner's summary shows.
    pub certain: bool,
    pub selections: Vec<Selection>,
    /// After the tests it may have changed files, or it leaves them running.
    pub(crate) outlasted: bool,
}

impl Invocation {
    /// `None` if the command runs no tests. `checks` are the project's own test commands.
    pub fn find(script: &Script, checks: &[Script]) -> Option<Self> {
        let is_check = |command: &Command| checks.iter().any(|check| starts_as(command, check));
        let all = script.commands.iter().filter_map(|command| launch(command, is_check(command)));
        let (inner, mut typed): (Vec<_>, Vec<_>) = all.partition(|launch| launch.command.from_file);
        // Of `yarn jest` or `python -m pytest`, the runner says more than what starts it.
        let starters: Vec<usize> = typed
            .iter()
            .flat_map(|launch| script.wrappers(launch.command))
            .map(|wrapper| wrapper.id)
            .collect();
        typed.retain(|launch| !starters.contains(&launch.command.id));
        let scripted = typed
            .iter()
            .any(|launch| launch.runner.is_none_or(|runner| runner.shape == Shape::Launcher));
        let certain = typed.iter().any(|launch| launch.certain);
        typed.retain(|launch| launch.certain == certain);
        let (first, last) = (typed.first()?.command, typed.last()?.command);

        let runs = || {
            typed
                .iter()
                .chain(inner.iter().filter(|launch| launch.runner.is_some()))
                .map(|launch| launch.command)
        };
        let is_run = |command: &Command| typed.iter().any(|launch| launch.command.id == command.id);
        let others = || {
            script
                .leaves()
                .filter(|command| !is_run(command) && !script.wrappers(command).any(is_run))
        };
        let later = || others().filter(|command| command.id > last.id);
        let matters = |command: &Command| !is_bystander(command);
        let behind = || script.leaves().filter(|command| script.wrappers(command).any(is_run));
        let judges_nothing =
            inner.iter().any(|launch| launch.runner.is_some()) || !behind().any(matters);
        let recited = behind().filter(|_| judges_nothing).flat_map(echoed);
        let tools: Vec<_> = typed.iter().chain(&inner).map(Tool::of).collect();
        Some(Invocation {
            recited: recited.filter(|line| !line.contains(shell::is_gap)).collect(),
            runners: typed.iter().filter_map(|launch| launch.runner).collect(),
            programs: typed
                .iter()
                .map(|launch| {
                    launch.runner.map_or(launch.command.program(), |runner| runner.name).to_owned()
                })
                .collect(),
            scripted,
            fans_out: inner.iter().filter(|launch| launch.runner.is_some()).count() > 1
                || tools.iter().any(Tool::fans_out),
            reports: tools.iter().flat_map(named_reports).collect(),
            plants_files: others().any(plants_files),
            tools,
            runs: if certain { typed.len() } else { 1 },
            routes: runs().map(|command| Route::of(script, command)).collect(),
            echoed: others().flat_map(echoed).collect(),
            zero_is_theirs: runs().all(|command| command.failure_shows),
            failure_is_theirs: last.failure_shows && !later().any(matters),
            earlier: Earlier::than(first, script),
            under_timeout: script
                .commands
                .iter()
                .any(|command| ["timeout", "gtimeout"].contains(&command.program())),
            certain,
            outlasted: last.background
                || others().any(|command| command.id > first.id && may_edit(command)),
            selections: typed.into_iter().map(|launch| launch.selection).collect(),
        })
    }

    /// As [`Self::find`], for a command that has ended in `cwd`, and only if it tested this
    /// project.
    pub(crate) fn in_project(project: &Project, command: &str, cwd: &Path) -> Option<Self> {
        let script = shell::read(command, cwd);
        let config = project.notices.on_error(project.config().map_err(Into::into));
        let related = |check: &&Check| {
            check.kind == CheckKind::Test
                && script.commands.iter().any(|command| check.run.contains(command.program()))
        };
        let checks: Vec<_> = config
            .iter()
            .flat_map(|config| &config.checks)
            .filter(related)
            .map(|check| shell::read(&check.run, cwd))
            .collect();
        let mut found = Invocation::find(&script, &checks)?;
        // `cwd` is where the shell is now, so after `cd tests` the command must be read from
        // further up.
        let is_placed =
            |found: &Invocation| found.selections.iter().all(|selection| selection.cwd.is_dir());
        if !is_placed(&found) {
            let starts =
                cwd.ancestors().skip(1).take_while(|start| start.starts_with(&project.root));
            found = starts
                .filter_map(|start| Invocation::find(&shell::read(command, start), &checks))
                .find(is_placed)
                .unwrap_or(found);
        }
        let root = project.root.canonicalize().ok()?;
        let outside = |selection: &Selection| {
            selection.cwd.canonicalize().is_ok_and(|cwd| !cwd.starts_with(&root))
        };
        (!found.selections.iter().all(outside)).then_some(found)
    }

    /// For a command that the caller knows to run tests, whatever it looks like. If any of it
    /// fails, so does the run.
    pub(crate) fn assume(script: &Script, cwd: &Path) -> Self {
        let found = Invocation::find(script, &[]).unwrap_or_else(|| Invocation {
            scripted: true,
            runs: 1,
            programs: script
                .leaves()
                .last()
                .map(|command| command.program().to_owned())
                .into_iter()
                .collect(),
            zero_is_theirs: true,
            selections: vec![Selection { cwd: cwd.to_owned(), ..Selection::default() }],
            ..Invocation::default()
        });
        Invocation { certain: true, failure_is_theirs: true, earlier: Earlier::default(), ..found }
    }

    /// Whether it asks for every test that `other` does. What a script runs is not known, so it
    /// must be the same script.
    pub(crate) fn takes_in(&self, other: &Self) -> bool {
        let is_started = |wanted: &Tool| {
            self.tools.iter().any(|tool| tool.program == wanted.program && tool.args == wanted.args)
        };
        let is_selected =
            |wanted: &Selection| self.selections.iter().any(|own| own.covers(wanted, ""));
        self.programs == other.programs
            && other.selections.iter().all(is_selected)
            && (!other.scripted || other.tools.iter().all(is_started))
    }

    /// The file into which the command put all of its one run's output.
    pub(crate) fn log(&self) -> Option<&Path> {
        self.routes.first().filter(|_| self.runs == 1)?.log.as_deref()
    }

    /// The output is now taken from [`Self::log`], which nothing cut.
    pub(crate) fn read_from_log(&mut self) {
        self.routes.clear();
        self.echoed.clear();
    }
}

/// Whether `command` is the last command of `check`, perhaps with more arguments.
fn starts_as(command: &Command, check: &Script) -> bool {
    let last =
        check.commands.iter().rfind(|command| command.parent.is_none() && !is_bystander(command));
    last.is_some_and(|last| {
        let fixed = last.args().iter().take_while(|arg| !arg.contains('{')).count();
        command.program() == last.program() && command.args().starts_with(&last.args()[..fixed])
    })
}

fn named_reports(tool: &Tool) -> impl Iterator<Item = PathBuf> {
    let values = tool.args.iter().map(|arg| Path::new(arg.rsplit('=').next().unwrap_or(arg)));
    values.filter(|path| is_report(path)).map(|path| tool.cwd.join(path))
}

fn plants_files(command: &Command) -> bool {
    let writes_report = matches!(&command.stdout, Sink::File(file) if is_report(file));
    writes_report || text::listed("cp rsync tar touch unzip", command.program())
}

fn echoed(command: &Command) -> Vec<String> {
    let text = match command.program() {
        "echo" | "printf" => command
            .args()
            .iter()
            .filter(|arg| !arg.starts_with('-') || arg.len() > 3)
            .cloned()
            .collect(),
        "cat" if command.piped_from.is_none() && command.redirects.is_empty() => {
            Vec::from_iter(command.input.as_deref().map(str::to_owned))
        }
        _ => Vec::new(),
    };
    let text = if command.stdout == Sink::Shown {
        text.join(" ").replace("\\n", "\n")
    } else {
        String::new()
    };
    text.lines()
        .map(|line| line.trim_start_matches("%s").trim().to_owned())
        .filter(|line| !line.is_empty())
        .collect()
}

/// Staging, committing and keeping the log leave what was tested as it is.
fn may_edit(command: &Command) -> bool {
    let records = command.program() == "git"
        && command.args().first().is_some_and(|verb| text::listed("add commit push", verb));
    !records && command.program() != "tee" && !effects::only_reads(command)
}
