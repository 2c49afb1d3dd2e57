//! Simple commands: assignments, functions, and the builtins that change what the shell knows.

use std::mem;
use std::rc::Rc;

use text::listed;

use crate::files::Entry;
use crate::reader::{Outcome, Reader};
use crate::state::Leaving;
use crate::tree::{Assignment, Value, Word};
use crate::{Args, Command, Origin, Place, Sink, is_gap, is_known, join, normalize};

const DECLARATIONS: &str = "export local declare typeset readonly";

impl Reader<'_> {
    pub fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        mut at: Command,
    ) -> Outcome {
        let words: Vec<String> = words.iter().flat_map(|word| self.fields(word, &at)).collect();
        let declares = words.first().is_some_and(|program| listed(DECLARATIONS, program));
        let exports = declares && (words[0] == "export" || words.iter().any(|word| word == "-x"));
        let (listed_before, mut env) = (self.script.commands.len(), Vec::new());
        for Assignment { name, value, append } in assignments {
            let mut values =
                if *append { self.lookup(name, &at).unwrap_or_default() } else { Vec::new() };
            match value {
                Value::Array(words) => {
                    values.extend(words.iter().flat_map(|word| self.fields(word, &at)))
                }
                Value::Scalar(word) => {
                    let value = values.concat() + &self.string(word, &at);
                    values =
                        vec![if at.from_file { self.unless_secret(name, value) } else { value }];
                }
            }
            self.spend(values.iter().map(|value| value.len() + 24).sum());
            match words.is_empty() || declares {
                true => self.state.set(name, values, exports),
                false => env.push((name.clone(), values.concat())),
            }
        }
        if words.is_empty() || (declares && !assignments.is_empty()) {
            let substituted = self.script.commands.len() > listed_before;
            // As in `$(<file)`.
            let output = at
                .input
                .as_deref()
                .filter(|_| !at.redirects.is_empty())
                .unwrap_or_default()
                .to_owned();
            if !at.redirects.is_empty() {
                self.list(Vec::new(), at);
            }
            return Outcome { succeeds: (!substituted).then_some(true), output };
        }
        at.env.retain(|(name, _)| {
            !self.state.variables.get(name.as_str()).is_some_and(|variable| variable.exported)
        });
        at.env.extend(self.state.exported().chain(env));
        self.run(words, at)
    }

    /// Lists the command and follows it as far as we can.
    pub fn run(&mut self, mut words: Vec<String>, at: Command) -> Outcome {
        if let Some(program) = words.first().and_then(|word| self.located_program(word)) {
            words[0] = program;
        }
        self.deeper(|reader| {
            let command = reader.list(words, at);
            if let Some(outcome) = reader.function(&command).or_else(|| reader.follow(&command)) {
                reader.script.commands[command.id].followed =
                    reader.script.commands.len() > command.id + 1;
                reader.ran_program = true;
                return outcome;
            }
            reader
                .builtin(&command)
                .or_else(|| reader.program(&command))
                .unwrap_or_else(|| Outcome { succeeds: None, output: reader.output_of(&command) })
        })
    }

    /// A gap for what `command` prints, if anything may read that.
    pub fn output_of(&mut self, command: &Command) -> String {
        if command.stdout == Sink::Shown {
            return String::new();
        }
        let words: Vec<&str> = command
            .words
            .iter()
            .take(8)
            .map(|word| &word[..word.floor_char_boundary(60)])
            .collect();
        self.gap(format!("$({})", words.join(" ")), Origin::Output(command.id))
    }

    /// The program that `$(which program)` names.
    fn located_program(&self, word: &str) -> Option<String> {
        let [Origin::Output(id)] = self.script.origins(word)[..] else {
            return None;
        };
        let finder = &self.script.commands[*id];
        finder
            .words
            .last()
            .filter(|_| listed("which command type", finder.program()) && word.chars().count() == 1)
            .cloned()
    }

    fn function(&mut self, command: &Command) -> Option<Outcome> {
        let name = command.words.first()?;
        let body = Rc::clone(self.state.functions.get(name)?);
        // A recursive call holds no command that the outer one did not. `command NAME` skips the function.
        if self
            .script
            .wrappers(command)
            .enumerate()
            .any(|(up, outer)| outer.words[0] == *name || (up == 0 && outer.program() == "command"))
        {
            return None;
        }
        let arguments =
            self.state.arguments.iter().take(1).chain(command.args()).cloned().collect();
        let outer = mem::replace(&mut self.state.arguments, arguments);
        let outcome = self.stmt(&body, command.inside());
        self.state.arguments = outer;
        self.state.stop_leaving(Leaving::Function);
        Some(Outcome { succeeds: None, ..outcome })
    }

    fn builtin(&mut self, command: &Command) -> Option<Outcome> {
        let args = command.args();
        match command.program() {
            "cd" | "pushd" | "popd" => return Some(self.cd(command)),
            "test" | "[" | "[[" => {
                let args = if command.program() == "test" { args } else { args.split_last()?.1 };
                return Some(Outcome::status(self.test(args, command)));
            }
            "true" | ":" => {}
            "false" => return Some(Outcome::status(Some(false))),
            "break" | "continue" => self.state.leaving = Some(Leaving::Loop),
            "return" => self.state.leaving = Some(Leaving::Function),
            "exit" => self.state.leaving = Some(Leaving::Shell),
            "set" if !args.is_empty() => self.set(args),
            "shift" => {
                let count = args.first().map_or(Ok(1), |count| count.parse()).unwrap_or(1);
                let (name, rest) = self.state.arguments.split_first()?;
                self.state.arguments =
                    [name].into_iter().chain(rest.iter().skip(count)).cloned().collect();
            }
            "trap" => self.state.traps.extend(
                Args::leading(args, "")
                    .1
                    .first()
                    .filter(|code| *code != "-")
                    .map(|code| code.as_str().into()),
            ),
            "unset" => args.iter().for_each(|name| self.state.set(name, Vec::new(), false)),
            "export" => {
                for name in args {
                    match name.split_once('=') {
                        Some((name, value)) => self.state.set(name, vec![value.to_owned()], true),
                        None if let Some(values) = self.lookup(name, command) => {
                            self.state.set(name, values, true)
                        }
                        None => {}
                    }
                }
            }
            "read" | "mapfile" | "readarray" | "getopts" => {
                self.read_into_variables(command);
                return Some(Outcome::default());
            }
            _ => return None,
        }
        Some(Outcome::status(Some(true)))
    }

    pub fn set(&mut self, args: &[String]) {
        let (options, rest) = Args::leading(args, "o");
        self.state.exits_on_error |=
            options.has("e") || options.values("o").any(|name| name == "errexit");
        self.state.pipefail |= options.values("o").any(|name| name == "pipefail");
        if rest.first().is_some_and(|first| first.starts_with('+')) {
            self.state.exits_on_error &= !rest[0].contains('e');
            self.state.pipefail &= !rest.iter().any(|word| word == "pipefail");
        } else if !rest.is_empty() {
            self.state.arguments =
                self.state.arguments.iter().take(1).chain(rest).cloned().collect();
        }
    }

    fn read_into_variables(&mut self, command: &Command) {
        let reads_one = command.program() == "read";
        let args = Args::parse(command.args(), if reads_one { "d n N p t u" } else { "d n O s u" });
        let lines: Option<Vec<String>> =
            command.input.as_deref().map(|input| match args.value("d") {
                Some(_) if reads_one && !input.contains('\0') => vec![input.to_owned()],
                _ => input.split_terminator(['\n', '\0']).map(str::to_owned).collect(),
            });
        if !self.spend(command.input.as_deref().map_or(0, str::len) * args.operands.len()) {
            return;
        }
        // With several names each takes one field, which is certain only for plain text split at blanks.
        let splits = command.var("IFS").is_none() && !self.state.variables.contains_key("IFS");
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
                Some(lines) if reads_one => vec![self.one_of(name, lines)],
                Some(lines) => lines,
                None => vec![self.gap(format!("${name}"), Origin::Unknown)],
            };
            self.state.set(name, values, false);
        }
    }

    fn cd(&mut self, command: &Command) -> Outcome {
        let word = match Args::parse(command.args(), "").operands.first() {
            _ if command.program() == "popd" => "-".to_owned(),
            Some(word) => (*word).to_owned(),
            None => self.lookup("HOME", command).unwrap_or_default().concat(),
        };
        let target = match self.state.previous_cwd.clone().filter(|_| word == "-") {
            Some(previous) => previous,
            None => normalize(&join(&self.state.cwd, &word)),
        };
        // A folder whose name is unknown makes every path below it unknown, which is doubt enough.
        let exists = command.place != Place::Here
            || word.contains(is_gap)
            || self.files.entry(&target) == Entry::Folder;
        let from = mem::replace(&mut self.state.cwd, target);
        let elsewhere = self.state.cwd_if_cd_fails.take();
        self.state.cwd_if_cd_fails = match elsewhere {
            _ if exists && (word.starts_with('/') || word == "-") => None,
            Some(elsewhere) if word.starts_with("..") => Some(normalize(&elsewhere.join(word))),
            None if !exists => Some(from.clone()),
            elsewhere => elsewhere,
        };
        self.state.previous_cwd = Some(from);
        Outcome::status((exists && command.place == Place::Here).then_some(true))
    }

    fn test(&self, args: &[String], command: &Command) -> Option<bool> {
        let words: Vec<&str> = args.iter().map(String::as_str).collect();
        let negations = words.iter().take_while(|word| **word == "!").count();
        let holds = match words[negations..] {
            _ if !words.iter().all(|word| is_known(word)) => return None,
            ["-z", value] => value.is_empty(),
            ["-n", value] | [value] => !value.is_empty(),
            [left, "=" | "==" | "-eq", right] if !right.contains(['*', '?', '[']) => left == right,
            [left, "!=" | "-ne", right] if !right.contains(['*', '?', '[']) => left != right,
            ["-s", path] if command.place == Place::Here => {
                match self.files.entry(&command.cwd.join(path)) {
                    Entry::File(None)
                        if command.cwd.join(path).metadata().is_ok_and(|file| file.len() > 0) =>
                    {
                        true
                    }
                    _ => return None,
                }
            }
            [flag @ ("-e" | "-f" | "-d"), path] if command.place == Place::Here => {
                match self.files.entry(&command.cwd.join(path)) {
                    Entry::Missing if self.ran_program => return None,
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
}
