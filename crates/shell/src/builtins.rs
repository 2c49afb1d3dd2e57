//! The builtins that change what the shell knows.

use std::mem;

use crate::args::Args;
use crate::files::{Entry, join, normalize};
use crate::gap::{Origin, is_gap, is_known};
use crate::machine::{Machine, Outcome};
use crate::script::{Command, Place};
use crate::state::Leaving;

pub fn builtin(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let args = command.args();
    match command.program() {
        "cd" | "pushd" | "popd" => return Some(cd(machine, command)),
        "test" | "[" | "[[" => {
            let args = if command.program() == "test" { args } else { args.split_last()?.1 };
            return Some(Outcome::status(test(machine, args, command)));
        }
        "true" | ":" => {}
        "false" => return Some(Outcome::status(Some(false))),
        "break" | "continue" => machine.state.leaving = Some(Leaving::Loop),
        "return" => machine.state.leaving = Some(Leaving::Function),
        "exit" => machine.state.leaving = Some(Leaving::Shell),
        "set" if !args.is_empty() => machine.state.set_options(args),
        "shift" => {
            let count = args.first().map_or(Ok(1), |count| count.parse()).unwrap_or(1);
            let (name, rest) = machine.state.arguments.split_first()?;
            machine.state.arguments =
                [name].into_iter().chain(rest.iter().skip(count)).cloned().collect();
        }
        "trap" => machine.state.traps.extend(
            Args::leading(args, "")
                .1
                .first()
                .filter(|code| *code != "-")
                .map(|code| code.as_str().into()),
        ),
        "unset" => args.iter().for_each(|name| machine.state.set(name, Vec::new(), false)),
        "export" => {
            for name in args {
                match name.split_once('=') {
                    Some((name, value)) => machine.state.set(name, vec![value.to_owned()], true),
                    None if let Some(values) = machine.lookup(name, command) => {
                        machine.state.set(name, values, true)
                    }
                    None => {}
                }
            }
        }
        "read" | "mapfile" | "readarray" | "getopts" => {
            read_into_variables(machine, command);
            return Some(Outcome::default());
        }
        _ => return None,
    }
    Some(Outcome::status(Some(true)))
}

fn read_into_variables(machine: &mut Machine, command: &Command) {
    let reads_one = command.program() == "read";
    let args = Args::parse(command.args(), if reads_one { "d n N p t u" } else { "d n O s u" });
    let lines: Option<Vec<String>> = command.input.as_deref().map(|input| match args.value("d") {
        Some(_) if reads_one && !input.contains('\0') => vec![input.to_owned()],
        _ => input.split_terminator(['\n', '\0']).map(str::to_owned).collect(),
    });
    if !machine.listing.spend(command.input.as_deref().map_or(0, str::len) * args.operands.len()) {
        return;
    }
    // With several names each takes one field, which is certain only for plain text split at
    // blanks.
    let splits = command.var("IFS").is_none() && !machine.state.variables.contains_key("IFS");
    for (index, name) in args.operands.iter().enumerate() {
        let field = |line: &String| {
            let fields = line.split_whitespace().collect::<Vec<_>>();
            (splits && is_known(line) && fields.len() == args.operands.len())
                .then(|| fields[index].to_owned())
        };
        let lines = match &lines {
            Some(lines) if args.operands.len() > 1 => lines.iter().map(field).collect(),
            lines => lines.clone(),
        };
        let values = match lines {
            Some(lines) if reads_one => vec![machine.listing.one_of(name, lines)],
            Some(lines) => lines,
            None => vec![machine.listing.gap(format!("${name}"), Origin::Unknown)],
        };
        machine.state.set(name, values, false);
    }
}

fn cd(machine: &mut Machine, command: &Command) -> Outcome {
    let word = match Args::parse(command.args(), "").operands.first() {
        _ if command.program() == "popd" => "-".to_owned(),
        Some(word) => (*word).to_owned(),
        None => machine.lookup("HOME", command).unwrap_or_default().concat(),
    };
    let target = match machine.state.previous_cwd.clone().filter(|_| word == "-") {
        Some(previous) => previous,
        None => normalize(&join(&machine.state.cwd, &word)),
    };
    // A folder whose name is unknown makes every path below it unknown, which is doubt enough.
    let exists = command.place != Place::Here
        || word.contains(is_gap)
        || machine.files.is_surely_folder(&target, &command.runs_after);
    let from = mem::replace(&mut machine.state.cwd, target);
    let elsewhere = machine.state.cwd_if_cd_fails.take();
    machine.state.cwd_if_cd_fails = match elsewhere {
        _ if exists && (word.starts_with('/') || word == "-") => None,
        Some(elsewhere) if word.starts_with("..") => Some(normalize(&elsewhere.join(word))),
        None if !exists => Some(from.clone()),
        elsewhere => elsewhere,
    };
    machine.state.previous_cwd = Some(from);
    Outcome::status((exists && command.place == Place::Here).then_some(true))
}

fn test(machine: &Machine, args: &[String], command: &Command) -> Option<bool> {
    let words: Vec<&str> = args.iter().map(String::as_str).collect();
    let negations = words.iter().take_while(|word| **word == "!").count();
    let holds = match words[negations..] {
        _ if !words.iter().all(|word| is_known(word)) => return None,
        ["-z", value] => value.is_empty(),
        ["-n", value] | [value] => !value.is_empty(),
        [left, "=" | "==" | "-eq", right] if !right.contains(['*', '?', '[']) => left == right,
        [left, "!=" | "-ne", right] if !right.contains(['*', '?', '[']) => left != right,
        ["-s", path] if command.place == Place::Here => {
            match machine.files.entry(&command.cwd.join(path)) {
                Entry::File(None)
                    if command.cwd.join(path).metadata().is_ok_and(|file| file.len() > 0) =>
                {
                    true
                }
                _ => return None,
            }
        }
        [flag @ ("-e" | "-f" | "-d"), path] if command.place == Place::Here => {
            match machine.files.entry(&command.cwd.join(path)) {
                Entry::Missing if machine.files.may_be_incomplete => return None,
                Entry::Missing => false,
                Entry::Folder => flag != "-f",
                Entry::File(_) => flag != "-d",
                Entry::Special => flag == "-e",
            }
        }
        _ => return None,
    };
    Some(holds == (negations % 2 == 0))
}
