//! A project's own commands. What they do cannot be read, so their names are all there is to go by.

use shell::{Args, Command, InterpreterKind, Script};
use text::listed;

use crate::destination::names::has_word;

const RUNNERS: &str = "npm pnpm yarn bun make just task rake rails mix flask invoke inv poe \
    composer artisan manage.py django-admin deno";
/// What follows one of these is the name of something else.
const ABOUT_SOMETHING: &str = "g generate make makemigrations new create add install i remove \
    help lint format fmt check test build view show info search why revision";

/// The name of the script or task that `command` runs, with its subcommands: `admin db drop`.
pub fn name(script: &Script, command: &Command) -> Option<String> {
    if command.followed || command.code.is_some() {
        return None;
    }
    let args = Args::parse(command.args(), "C c f k m p bin package config env prefix filter");
    if args.has("h help dry-run version n check") {
        return None;
    }
    let program = command.program();
    let path = command.words.first()?;
    let operands = args.operands.strip_prefix(&["run"]).unwrap_or(&args.operands);
    let is_module = script.wrappers(command).next().is_some_and(|outer| {
        outer.program().starts_with("python")
            && (path.contains(['.', '_']) || listed("app cli", path))
    });
    let runs_files = command.interpreter().is_some_and(|run| run.kind != InterpreterKind::Launcher);
    let (file, rest) = match program {
        "cargo" if args.operand(0) == "run" => (args.value("bin").unwrap_or_default(), operands),
        "go" | "dotnet" if args.operand(0) == "run" => (*operands.first()?, &operands[1..]),
        _ if listed(RUNNERS, program) && !operands.first()?.contains('/') => ("", operands),
        _ if runs_files || listed(RUNNERS, program) => (*operands.first()?, &operands[1..]),
        _ if is_module || is_in_project(path) => (path.as_str(), &args.operands[..]),
        _ => return None,
    };
    let is_subcommand = |word: &&&str| !word.contains(['/', ' ', '=']) && !word.ends_with(".py");
    let mut name = vec![file.rsplit('/').next().unwrap_or_default()];
    for word in rest.iter().take_while(is_subcommand).take(3) {
        name.push(word);
        if has_word(word.split([':', '-', '_']).next().unwrap_or_default(), ABOUT_SOMETHING) {
            break;
        }
    }
    Some(name.join(" "))
}

fn is_in_project(program: &str) -> bool {
    let is_installed = program.contains("node_modules") || program.contains("venv");
    program.contains('/') && !program.starts_with('/') && !is_installed
}
