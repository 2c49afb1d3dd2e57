//! Plain calls in Python, JavaScript, Ruby, Perl and PHP code, listed as the shell commands that do
//! the same.
//!
//! This is no interpreter: it finds calls by name, and knows an argument only if it is a literal, a
//! simple variable, or a path built from those.

mod action;
mod calls;
mod environment;
mod outline;
mod tokens;
mod values;

use calls::PRINTING;
use text::listed;
use tokens::Token::Name;
use values::Values;

use crate::args::Args;
use crate::files::Entry;
use crate::gap::{Origin, is_gap};
use crate::interpreters::without_version;
use crate::machine::Machine;
use crate::script::{Command, Place, Sink};

pub fn inline_code(machine: &mut Machine, command: &Command) {
    let Some((code, argv)) = code_of(machine, command) else {
        return;
    };
    if !machine.listing.spend(code.len() * 4) {
        return;
    }
    if code.trim_start().starts_with(is_gap) {
        machine.listing.script.commands[command.id].unread_code = Some(code);
        return;
    }
    let tokens =
        tokens::tokens(&code, command.interpreter().map_or("#", |interpreter| interpreter.comment));
    machine.listing.script.commands[command.id].code = Some(outline::code(&code, &tokens).into());
    let home = machine.lookup("HOME", command).unwrap_or_default().concat();
    let mentions =
        |names| tokens.iter().any(|token| matches!(token, Name(name) if listed(names, name)));
    let cwd = command.cwd.to_string_lossy().into_owned();
    let mut values = Values::new(home, cwd, argv, mentions("if filter chdir"));
    let prints = (mentions(PRINTING) && !code.contains(".keys())"))
        || command.args().iter().any(|word| word == "-p");
    let stdout = if prints { command.stdout.clone() } else { Sink::Captured };
    let at = Command { input: None, stdout, ..command.inside().hiding_failure(true) };
    let mut actions = calls::actions(&tokens, &mut values);
    if command.args().iter().any(|word| listed("-p --print", word)) {
        let result = tokens.rsplit(|token| *token == tokens::Token::Mark(';')).next();
        actions.extend(environment::printed_variables(result.unwrap_or_default()));
    }
    for action in actions {
        let writes = action.writes();
        let id = machine.listing.script.commands.len();
        action.read(machine, &at);
        let commands = &mut machine.listing.script.commands;
        if writes
            && let Some(file) = commands.get(id).and_then(|write| write.args().last().cloned())
        {
            commands[command.id].code_writes.push(file);
        }
    }
}

/// The code, and the arguments that it is given.
fn code_of<'c>(machine: &mut Machine, command: &'c Command) -> Option<(String, &'c [String])> {
    let program = without_version(command.program());
    if listed("awk gawk", program) {
        return command
            .args()
            .iter()
            .find(|word| word.contains("system("))
            .map(|code| (code.clone(), &[][..]));
    }
    let names =
        command.interpreter().filter(|interpreter| interpreter.has_inline_code())?.code_options;
    let (options, rest) = Args::leading(command.args(), &format!("{names} M I W X r require"));
    let given: Vec<&str> = options.values(names).collect();
    let code = match rest.first().map(String::as_str) {
        _ if !given.is_empty() => given.join("\n"),
        Some("eval") => rest.get(1)?.clone(),
        None | Some("-") => command.input.as_deref()?.to_owned(),
        Some(path) if matches!(machine.listing.script.origins(path)[..], [Origin::Output(_)]) => {
            machine.contents().content(path)
        }
        // Only a file that this very text wrote: the project's own programs are not read.
        Some(path) if command.place == Place::Here => {
            match machine.files.entry(&command.cwd.join(path)) {
                Entry::File(Some(content)) => content.to_string(),
                _ => return None,
            }
        }
        Some(_) => return None,
    };
    Some((
        machine.contents().filled_in(&code, 0),
        rest.get(usize::from(given.is_empty())..).unwrap_or_default(),
    ))
}
