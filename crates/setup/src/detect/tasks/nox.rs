//! The commands of nox's sessions, as far as a noxfile spells them out.

use shell::Args;
use toolchain::Folder;

use crate::detect::step::{LISTED_FILES, Step, UNKNOWN, bare, mentions, quoted};
use crate::detect::tasks::task::Task;

/// The sessions that are taken when none is named.
const USUAL: &str = "test tests lint typing typecheck types mypy";

pub fn task(args: &[String], folder: &Folder) -> Option<Task> {
    let noxfile = folder.read("noxfile.py");
    let options = Args::parse(args, "p python db default-venv-backend force-python f");
    let named = if options.has("s e session sessions") { &options.operands[..] } else { &[] };
    let named = named.iter().copied().chain(options.values("session sessions"));
    // `tests-3.12(x)` is the session `tests` with parameters.
    let named: Vec<_> = named.filter_map(|name| bare(name).split(['(', '-']).next()).collect();
    let mut steps = Vec::new();
    for function in noxfile.split("\ndef ").skip(1) {
        let name = function.split('(').next()?;
        let is_usual = named.is_empty() && mentions(name, USUAL) && !name.contains('_');
        if is_usual || named.contains(&name) {
            let calls = function.split(".run(").skip(1);
            steps.extend(calls.map(|call| Step::new(command_of(call), folder.path())));
        }
    }
    (!noxfile.is_empty()).then(|| Task { name: named.join(" "), ..Task::inline(steps) })
}

/// `"pytest", "-q", *session.posargs)` as shell text.
fn command_of(call: &str) -> String {
    let word = |argument: &str| {
        let literal = argument.strip_prefix(['"', '\'']).and_then(|t| t.strip_suffix(['"', '\'']));
        let is_keyword = argument.split_once('=').is_some_and(|(name, _)| !name.contains('"'));
        match literal {
            Some(text) => Some(quoted(text)),
            None if argument.is_empty() || is_keyword || argument.contains("posargs") => None,
            None if argument.starts_with('*') => Some(LISTED_FILES.to_owned()),
            None if argument.starts_with("f\"-") => None,
            None => Some(UNKNOWN.to_owned()),
        }
    };
    arguments(call).iter().filter_map(|text| word(text.trim())).collect::<Vec<_>>().join(" ")
}

/// The arguments of a Python call, up to its closing bracket and without comments.
fn arguments(call: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut argument = String::new();
    let mut depth = 0;
    // What ends the string or the comment that we are in.
    let mut until = None;
    for c in call.chars() {
        match (until, c) {
            (Some(end), _) if c == end => until = None,
            (Some('\n'), _) => continue,
            (Some(_), _) => {}
            (None, '#') => {
                until = Some('\n');
                continue;
            }
            (None, '"' | '\'') => until = Some(c),
            (None, ')') if depth == 0 => break,
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            (None, ',') if depth == 0 => {
                arguments.push(std::mem::take(&mut argument));
                continue;
            }
            (None, _) => {}
        }
        argument.push(c);
    }
    arguments.push(argument);
    arguments
}
