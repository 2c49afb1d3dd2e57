//! Simple commands: assignments, and the choice between a function, a wrapper, a builtin and a
//! program.

use std::mem;
use std::rc::Rc;

use text::listed;

use crate::expand::Expander;
use crate::machine::{Machine, Outcome};
use crate::script::Command;
use crate::state::Leaving;
use crate::tree::{Assignment, Value, Word};
use crate::{builtins, programs, wrappers};

const DECLARATIONS: &str = "export local declare typeset readonly";

pub fn simple(
    machine: &mut Machine,
    assignments: &[Assignment],
    words: &[Word],
    mut at: Command,
) -> Outcome {
    let words: Vec<String> =
        words.iter().flat_map(|word| Expander::new(machine).fields(word, &at)).collect();
    let declares = words.first().is_some_and(|program| listed(DECLARATIONS, program));
    let exports = declares && (words[0] == "export" || words.iter().any(|word| word == "-x"));
    let listed_before = machine.listing.script.commands.len();
    let mut env = Vec::new();
    for Assignment { name, value, append } in assignments {
        let mut values =
            if *append { machine.lookup(name, &at).unwrap_or_default() } else { Vec::new() };
        match value {
            Value::Array(words) => values
                .extend(words.iter().flat_map(|word| Expander::new(machine).fields(word, &at))),
            Value::Scalar(word) => {
                let value = values.concat() + &Expander::new(machine).string(word, &at);
                values = vec![if at.from_file {
                    machine.listing.unless_secret(name, value)
                } else {
                    value
                }];
            }
        }
        machine.listing.spend(values.iter().map(|value| value.len() + 24).sum());
        if words.is_empty() || declares {
            machine.state.set(name, values, exports)
        } else {
            env.push((name.clone(), values.concat()))
        }
    }
    if words.is_empty() || (declares && !assignments.is_empty()) {
        let substituted = machine.listing.script.commands.len() > listed_before;
        // An assignment ends as its last substitution does, but `local` and `export` hide that.
        let last = machine.listing.script.commands.len().saturating_sub(1);
        let proves = if substituted && !declares { vec![last] } else { Vec::new() };
        // As in `$(<file)`.
        let mut output = String::new();
        if !at.redirects.is_empty() {
            output.push_str(at.input.as_deref().unwrap_or_default());
            machine.listing.list(Vec::new(), at, &machine.state);
        }
        return Outcome { succeeds: (!substituted).then_some(true), output, proves };
    }
    at.env.retain(|(name, _)| {
        !machine.state.variables.get(name.as_str()).is_some_and(|variable| variable.exported)
    });
    at.env.extend(machine.state.exported().chain(env));
    machine.run(words, at)
}

/// Lists the command and follows it as far as we can.
pub fn run(machine: &mut Machine, mut words: Vec<String>, at: Command) -> Outcome {
    if let Some(program) = words.first().and_then(|word| machine.listing.located_program(word)) {
        words[0] = program;
    }
    machine.deeper(|machine| {
        let command = machine.listing.list(words, at, &machine.state);
        if let Some(mut outcome) =
            function(machine, &command).or_else(|| wrappers::follow(machine, &command))
        {
            machine.listing.script.commands[command.id].followed =
                machine.listing.script.commands.len() > command.id + 1;
            machine.files.may_be_incomplete = true;
            outcome.proves.push(command.id);
            return outcome;
        }
        let outcome = builtins::builtin(machine, &command)
            .or_else(|| programs::program(machine, &command))
            .unwrap_or_else(|| Outcome {
                succeeds: None,
                output: machine.listing.output_of(&command),
                proves: Vec::new(),
            });
        Outcome { proves: vec![command.id], ..outcome }
    })
}

fn function(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let name = command.words.first()?;
    let body = Rc::clone(machine.state.functions.get(name)?);
    // A recursive call holds no command that the outer one did not. `command NAME` skips the
    // function.
    if machine
        .listing
        .script
        .wrappers(command)
        .enumerate()
        .any(|(up, outer)| outer.words[0] == *name || (up == 0 && outer.program() == "command"))
    {
        return None;
    }
    let arguments = machine.state.arguments.iter().take(1).chain(command.args()).cloned().collect();
    let outer = mem::replace(&mut machine.state.arguments, arguments);
    let outcome = machine.stmt(&body, command.inside());
    machine.state.arguments = outer;
    machine.state.stop_leaving(Leaving::Function);
    Some(Outcome { succeeds: None, ..outcome })
}
