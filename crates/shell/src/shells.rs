//! Commands that run shell text: `sh -c`, `eval`, `source` and script files.

use std::path::Path;
use std::rc::Rc;

use text::listed;

use crate::args::Args;
use crate::contents::head;
use crate::files::{Entry, join};
use crate::gap::is_known;
use crate::interpreters::is_shell;
use crate::machine::{Machine, Outcome};
use crate::script::{Command, Place};
use crate::state::Leaving;
use crate::words::program_name;

/// Scripts that come with a tool. They are long, and nobody reads them before running them either.
const STOCK_SCRIPTS: &str = "configure config.status libtool gradlew mvnw activate nvm.sh";
const INSTALLED: &str =
    "/bin /sbin /usr/bin /usr/sbin /usr/lib /usr/share /usr/local /etc /opt/homebrew /nix /System";

/// `sh`, given its code by `-c`, a file or its input.
pub fn shell(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let (options, rest) = Args::leading(command.args(), "o O rcfile");
    let flags = &command.args()[..command.args().len() - rest.len()];
    let inner = Command { input: None, ..command.inside() };
    match rest {
        _ if options.has("n version help") => None,
        [code, arguments @ ..] if options.has("c") => {
            Some(machine.new_shell(code, flags, arguments, &command.inside()))
        }
        [path, ..] if !options.has("s") && !listed("- /dev/stdin", path) => {
            let (code, from_file) = script_file(machine, path, command)?;
            Some(machine.new_shell(&code, flags, rest, &Command { from_file, ..command.inside() }))
        }
        _ => Some(machine.new_shell(
            command.input.as_deref()?,
            flags,
            &[&command.words[..1], rest].concat(),
            &inner,
        )),
    }
}

pub fn eval(machine: &mut Machine, command: &Command) -> Outcome {
    let code = machine.contents().filled_in(&command.args().join(" "), 0);
    machine.text(&code, &command.inside())
}

pub fn source(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let (code, from_file) = script_file(machine, command.args().first()?, command)?;
    let outer = Rc::clone(&machine.state.arguments);
    machine.state.arguments = command.args().into();
    let outcome = machine.text(&code, &Command { from_file, ..command.inside() });
    machine.state.arguments = outer;
    machine.state.stop_leaving(Leaving::Function);
    Some(Outcome { succeeds: None, ..outcome })
}

/// A program given by its path, if it is a shell script.
pub fn executable(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let path = command.words.first().filter(|word| word.contains('/'))?;
    let file = join(&command.cwd, path);
    if machine.files.entry(&file) == Entry::File(None)
        && (is_installed(machine, &file) || !is_shell_script(&head(&file, 256)?))
    {
        return None;
    }
    let (code, from_file) = script_file(machine, path, command)?;
    let flags: Vec<String> = code
        .lines()
        .next()?
        .split(' ')
        .filter(|word| code.starts_with("#!") && word.starts_with('-'))
        .map(Into::into)
        .collect();
    is_shell_script(&code).then(|| {
        machine.new_shell(&code, &flags, &command.words, &Command { from_file, ..command.inside() })
    })
}

/// The text of a script, and whether it was on disk before this command.
fn script_file(machine: &mut Machine, path: &str, command: &Command) -> Option<(String, bool)> {
    if command.place != Place::Here || machine.listing.runs_itself(command) {
        return None;
    }
    if path == "/dev/stdin" {
        return Some((
            machine.contents().filled_in(command.input.as_deref()?, 0),
            command.from_file,
        ));
    }
    let file = join(&command.cwd, path);
    let on_disk = is_known(path) && !matches!(machine.files.entry(&file), Entry::File(Some(_)));
    if on_disk && is_installed(machine, &file) {
        return None;
    }
    let content = machine.contents().content(path);
    let code = machine.contents().filled_in(&content, 0);
    (!on_disk || is_known(&code)).then_some((code, on_disk || command.from_file))
}

fn is_installed(machine: &Machine, file: &Path) -> bool {
    let below_home =
        (machine.env)("HOME").and_then(|home| Some(file.strip_prefix(home).ok()?.to_owned()));
    let is_dotfile = below_home.is_some_and(|rest| rest.to_string_lossy().starts_with('.'));
    let is_system = INSTALLED.split(' ').any(|folder| file.starts_with(folder));
    ((is_dotfile || is_system)
        && !(file.starts_with(&machine.state.cwd) && machine.state.cwd.components().count() > 3))
        || file.iter().any(|name| name == "node_modules")
        || file.file_name().is_some_and(|name| listed(STOCK_SCRIPTS, &name.to_string_lossy()))
}

fn is_shell_script(text: &str) -> bool {
    match text
        .trim_start_matches('\u{FEFF}')
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"))
    {
        Some(line) => line.split_whitespace().any(|word| is_shell(program_name(word))),
        None => !text.contains('\0'),
    }
}
