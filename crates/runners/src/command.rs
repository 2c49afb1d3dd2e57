//! Which simple commands run tests.

use shell::{Command, InterpreterKind};
use text::listed;

use crate::runner::{Runner, Shape};
use crate::runners;
use crate::selection::{Selection, has, operands};

/// They run one script of the project's, named first.
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun deno composer pdm hatch pixi poe mise";
const BEFORE_SCRIPT: &str = "run run-script task workspaces foreach recursive";
/// They run each target that they are given.
const BUILD_TOOLS: &str =
    "make gmake just task rake ninja turbo nx lerna mvn mvnw gradle gradlew cmake invoke sbt";
const TEST_WORDS: &str = "test tests spec specs e2e runtests unittest unittests pytest";
/// With one of these, `test` names what a target prepares.
const CHORES: &str =
    "build classes clean compile data deps gen generate install lint list setup typecheck watch";
/// A script that is named with these alone does not pick a part of the suite.
const GENERAL_WORDS: &str = "t test tests spec runtests run all ci check verify sh py";
const GENERAL_TARGETS: &str = "build clean install lint package";
/// They run tests, in words that we cannot read.
const OTHER_RUNNERS: &str = "behave busted cucumber cucumber-js ginkgo karma";
/// To these, `test` is a command wherever it stands, even beside a folder of that name.
const TOOLCHAINS: &str = "ant buck2 cabal clojure crystal dub dune elm forge gleam hardhat lein \
    meson mill ng nimble pants scala-cli stack terraform tofu truffle v xcodebuild zig";
/// To these, `test` is the name of a file, a branch, a user, a host or a database.
const TAKE_A_NAME: &str = "adduser alias cd chmod chown code cp createdb dropdb export git \
    groupadd kill killall ln man mkdir mongo mongosh mv mysql nano open ping pkill popd psql \
    pushd rm rmdir rsync scp screen source sqlite3 ssh su tar tee tmux touch unset unzip useradd \
    userdel venv vi vim virtualenv workon zip";
/// Runners take further options from these.
const OPTION_VARIABLES: &[&str] =
    &["PYTEST_ADDOPTS", "GOFLAGS", "NODE_OPTIONS", "SPEC_OPTS", "TESTOPTS"];

/// A command that runs tests, or may.
pub struct Launch<'a> {
    pub command: &'a Command,
    /// `None` for a script, whose runner only the output shows.
    pub runner: Option<&'static Runner>,
    /// If not, it counts as a test run only once a runner's summary shows.
    pub certain: bool,
    pub selection: Selection,
}

/// A `configured` command is one of the project's test checks, whatever it looks like.
pub fn launch(command: &Command, configured: bool) -> Option<Launch<'_>> {
    let (program, args) = (command.program(), command.args());
    if has(args, "--help -h --version") {
        return None;
    }
    let file = interpreted_file(command);
    let by_file = || file.and_then(|file| runner(file_name(file), after(args, file)));
    if let Some((runner, args)) = runner(program, args).or_else(by_file) {
        let launch = Launch {
            command,
            runner: Some(runner),
            certain: true,
            selection: selection(command, Some(runner), &args),
        };
        return (!runner.idle.iter().any(|word| has(&args, word))).then_some(launch);
    }
    let name = match file {
        Some(file) => Some(file),
        None if listed(BUILD_TOOLS, program) && has(args, "-n --dry-run --just-print --list") => {
            return None;
        }
        None => script_name(command).or_else(|| says_test(command).then_some("test")),
    };
    let name = name.or(configured.then_some(""))?;
    let is_general = |path: &str| {
        listed(GENERAL_TARGETS, path) || words(path).all(|word| listed(GENERAL_WORDS, &word))
    };
    let mut selection = selection(command, None, args);
    let name_path = name.trim_start_matches("./");
    selection
        .paths
        .retain(|path| path != name_path && !listed(BEFORE_SCRIPT, path) && !is_general(path));
    let general = is_general(file_name(name));
    selection.paths.extend((!general).then(|| name_path.to_owned()));
    let certain = configured || names_tests(if general { name } else { file_name(name) });
    Some(Launch { command, runner: None, certain, selection })
}

/// Whether it runs tests itself, unlike a script or tox.
pub fn is_runner(command: &Command) -> bool {
    launch(command, false)
        .and_then(|launch| launch.runner)
        .is_some_and(|runner| runner.shape != Shape::Launcher)
}

fn selection(command: &Command, runner: Option<&Runner>, args: &[String]) -> Selection {
    let given = OPTION_VARIABLES.iter().filter_map(|name| command.var(name));
    let options: Vec<_> = given.flat_map(str::split_whitespace).map(str::to_owned).collect();
    let mut selection = Selection::of(runner, args, &command.cwd);
    selection.filters.extend(Selection::of(runner, &options, &command.cwd).filters);
    selection
}

/// The runner that the words start, and the arguments that are left.
pub fn runner(program: &str, args: &[String]) -> Option<(&'static Runner, Vec<String>)> {
    let left = |spelling: &str| {
        let words =
            spelling.strip_prefix(program).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        let is_jar = || program.ends_with(".jar") && program.starts_with(spelling);
        let words = words.or_else(|| is_jar().then_some(""))?;
        let mut args = args.to_vec();
        for word in words.split_whitespace() {
            if !word.starts_with('-') && operands(&args).next() != Some(word) {
                return None;
            }
            args.remove(args.iter().position(|arg| arg == word)?);
        }
        Some(args)
    };
    runners::ALL.iter().find_map(|runner| {
        Some((*runner, runner.commands.iter().find_map(|spelling| left(spelling))?))
    })
}

/// Whether the command runs this program, itself or through an interpreter.
pub fn starts(command: &Command, program: &str) -> bool {
    command.program() == program || interpreted_file(command).map(file_name) == Some(program)
}

/// The file that an interpreter is given to run.
fn interpreted_file(command: &Command) -> Option<&str> {
    if command.interpreter()?.kind == InterpreterKind::Toolkit {
        return None;
    }
    let args = command.args();
    let file = operands(args).find(|word| *word != "run")?;
    let options = &args[..args.len() - after(args, file).len()];
    (!has(options, "-c -e - -n --check")).then_some(file)
}

/// The target, package script or program of the project's own that a command runs.
fn script_name(command: &Command) -> Option<&str> {
    let (program, operands) = (command.program(), || operands(command.args()));
    if listed(BUILD_TOOLS, program) {
        operands().find(|target| names_tests(target)).or(Some(""))
    } else if listed(PACKAGE_MANAGERS, program) {
        let package = if operands().next() == Some("workspace") { 2 } else { 0 };
        operands().skip(package).find(|word| !listed(BEFORE_SCRIPT, word))
    } else {
        let is_own = |path: &&str| {
            path.contains('/')
                && !["/bin/", "/usr/", "/opt/"].iter().any(|folder| path.starts_with(folder))
        };
        command.words.first().map(String::as_str).filter(is_own)
    }
}

/// `PROGRAM test`, for a program that we know nothing else about.
fn says_test(command: &Command) -> bool {
    let program = command.program();
    let mut operands = operands(command.args());
    if listed(OTHER_RUNNERS, program) {
        return !operands.any(|word| listed("bootstrap build generate help init version", word));
    }
    if listed(TOOLCHAINS, program) {
        return operands.any(|word| listed("test runtest", word));
    }
    // `eslint test` is about the folder.
    let is_command = operands.next() == Some("test") && !command.cwd.join("test").exists();
    let is_other = || listed(TAKE_A_NAME, program) || effects::only_reads(command);
    is_command && !command.followed && !is_other() && !effects::is_bystander(command)
}

fn after<'a>(args: &'a [String], word: &str) -> &'a [String] {
    args.iter().position(|arg| arg == word).map_or(&[], |at| &args[at + 1..])
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// In lower case, however they are joined.
pub fn words(name: &str) -> impl Iterator<Item = String> {
    let word_ends = |a: &u8, b: &u8| {
        !a.is_ascii_alphanumeric()
            || !b.is_ascii_alphanumeric()
            || a.is_ascii_lowercase() && b.is_ascii_uppercase()
    };
    let runs = name
        .as_bytes()
        .chunk_by(move |a, b| !word_ends(a, b))
        .filter(|run| !run[0].is_ascii_punctuation());
    runs.map(|run| String::from_utf8_lossy(run).to_ascii_lowercase())
}

/// `test:unit`, `run_tests.sh`, `testDebugUnitTest`, `calc.t` and npm's `t`, but not `test-compile`
/// or `latest`.
fn names_tests(name: &str) -> bool {
    let among = |list: &str| words(name).any(|word| listed(list, &word));
    among(TEST_WORDS) && !among(CHORES) || name.ends_with(".t") || name == "t"
}
