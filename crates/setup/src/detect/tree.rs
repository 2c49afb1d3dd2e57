//! A step as a tree of calls: each script, target and task, with what it really runs beneath it.

use std::path::{Path, PathBuf};

use shell::{Command, Origin, Place, Script, Sink};
use text::listed;
use toolchain::Folder;

use crate::detect::step::{LISTED_FILES, Step, UNKNOWN, Variables, mentions, quoted};
use crate::detect::tasks::{self, Shape};

/// Tasks that call each other deeper than this do so in a circle.
const MOST_NESTED: usize = 8;
/// Bounds the work on tasks that call each other many times over.
const MOST_STEPS: usize = 2_000;
/// Wrappers that give a command its settings, and so must stay before it.
const SETTERS: &str = "dotenv dotenvx env-cmd doppler op infisical direnv faketime";
/// Variables that describe CI's machine.
const MACHINE: &str = "HOME RUNNER_ GITHUB_ CI_ BUILD_ GOPATH";

#[derive(Clone, Debug)]
pub struct Call {
    /// Shell text, a word each, without the wrappers before it.
    pub words: Vec<String>,
    /// The wrappers that must stay, such as `dotenv -e .env.test --`.
    pub setters: Vec<String>,
    pub cwd: PathBuf,
    /// What the commands themselves set for it.
    pub env: Variables,
    /// What CI or a task runner sets around it.
    pub outer_env: Variables,
    /// Whether its failure fails the step.
    pub failure_shows: bool,
    /// Whether the project ignores its failure on purpose, as with `|| true`.
    pub is_optional: bool,
    /// Whether its output is sent to a file of the project's.
    pub writes_a_file: bool,
    pub is_in_background: bool,
    /// Whether its program is fetched from a registry as it starts, as by `pnpm dlx`.
    pub is_downloaded: bool,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    Program,
    Task {
        name: String,
        shape: Shape,
        calls: Vec<Call>,
    },
    /// It runs these in a container of the project's Compose file.
    Container(Vec<Call>),
}

pub fn read(step: &Step, project: &Folder) -> Vec<Call> {
    Reader { project, steps_read: 0 }.step(step, 0)
}

struct Reader<'a> {
    project: &'a Folder<'a>,
    steps_read: usize,
}

/// One step as `shell` has read it.
struct Reading<'a> {
    step: &'a Step,
    script: Script,
    depth: usize,
}

impl Reader<'_> {
    fn step(&mut self, step: &Step, depth: usize) -> Vec<Call> {
        self.steps_read += 1;
        let is_too_much = depth > MOST_NESTED || self.steps_read > MOST_STEPS;
        // What cannot be read counts as a command that may do anything.
        let code = if is_too_much { UNKNOWN } else { &step.code };
        // Nothing of this process's environment may end up in the config.
        let variable = |name: &str| {
            let set = step.env.iter().rev().find(|(own, _)| own == name);
            let is_of_machine = MACHINE.split(' ').any(|start| name.starts_with(start));
            let unset = if is_of_machine { UNKNOWN } else { "" };
            let value = set.map_or(unset, |(_, value)| value);
            Some(if value.contains('$') { UNKNOWN } else { value }.to_owned())
        };
        let script = shell::read_unglobbed(&format!("set -e\n{code}"), &step.cwd, &variable);
        self.calls(&Reading { step, script, depth }, None)
    }

    fn calls(&mut self, reading: &Reading, parent: Option<usize>) -> Vec<Call> {
        children(&reading.script, parent).map(|command| self.call(reading, command)).collect()
    }

    fn call(&mut self, reading: &Reading, command: &Command) -> Call {
        let script = &reading.script;
        let spell = |word: &String| self.spelling(script, word, &command.cwd);
        let words: Vec<_> = command.words.iter().map(spell).collect();
        let next = children(script, command.parent).find(|other| other.id > command.id);
        let is_excused = next.is_some_and(|next| listed("true :", next.program()));
        let top = self.project.path();
        let mut call = Call {
            setters: Vec::new(),
            cwd: command.cwd.clone(),
            env: command.env.iter().map(|(name, value)| (name.clone(), spell(value))).collect(),
            outer_env: reading.step.env.clone(),
            failure_shows: command.failure_shows,
            is_optional: is_excused && !command.failure_shows,
            writes_a_file: matches!(&command.stdout, Sink::File(file) if file.starts_with(top)),
            is_in_background: command.background,
            is_downloaded: command.words[0].ends_with("@latest"),
            body: Body::Program,
            words,
        };
        let folder = self.project.at(&command.cwd);
        if let Some(task) = tasks::called_by(&call.words, &folder) {
            let mut calls = Vec::new();
            for mut step in task.steps {
                step.env.splice(..0, reading.step.env.clone());
                calls.extend(self.step(&step, reading.depth + 1));
            }
            calls.iter_mut().for_each(|inner| inner.inherit(&call));
            call.body = Body::Task { name: task.name, shape: task.shape, calls };
        } else if let Some(inner) = wrapped(script, command) {
            let mut inner_call = self.call(reading, inner);
            inner_call.is_in_background |= command.background;
            inner_call.is_downloaded |= command.args().first().is_some_and(|verb| verb == "dlx");
            if listed(SETTERS, command.program()) {
                call.words.truncate(command.words.len() - inner.words.len());
                inner_call.put_behind(&call.words);
            }
            return inner_call;
        } else if command.followed {
            call.body = self.body(reading, command);
        }
        call
    }

    fn body(&mut self, reading: &Reading, command: &Command) -> Body {
        let script = &reading.script;
        let calls = self.calls(reading, Some(command.id));
        match children(script, Some(command.id)).next().map(|first| &first.place) {
            Some(Place::Remote(_)) if mentions(&command.words[..2].join(" "), "compose") => {
                return Body::Container(calls);
            }
            Some(Place::Here) => {}
            _ => return Body::Program,
        }
        // What a Makefile includes is not read, and may add to any target.
        let makefile = || self.project.at(&command.cwd).read_all("Makefile GNUmakefile makefile");
        let has_includes = || {
            makefile()
                .lines()
                .any(|line| line.trim_start_matches(['-', 's']).starts_with("include "))
        };
        let is_opaque = command.program().ends_with("make") && has_includes();
        let is_in_file = children(script, Some(command.id)).all(|inner| inner.from_file);
        let is_sourced = listed("source . xargs eval", command.program());
        let is_function = !is_runner(command.program()) && !command.words[0].contains('/');
        let can_be_called = is_in_file && !is_opaque && !is_sourced && !is_function;
        let shape = if can_be_called { Shape::Script } else { Shape::Inline };
        let name = if is_in_file && !is_function { task_name(command) } else { String::new() };
        Body::Task { name, shape, calls }
    }

    /// An expanded word as shell text that means the same in any checkout.
    fn spelling(&self, script: &Script, word: &str, cwd: &Path) -> String {
        if shell::is_known(word) {
            let top = self.project.path().to_string_lossy();
            let way_up = self.project.at(cwd).way_up_to(self.project);
            let way_up = if way_up.is_empty() { "." } else { way_up.trim_end_matches('/') };
            return quoted(&word.replace(&*top, way_up));
        }
        let glob = script.show(word);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "*?./_-:@".contains(c);
        let stand_in = match script.origins(word)[..] {
            [Origin::Pattern(_)] if glob.chars().all(is_plain) => return glob,
            [Origin::Number | Origin::Variable(_), ..] => UNKNOWN,
            _ => LISTED_FILES,
        };
        if word.starts_with('-') { format!("-{stand_in}") } else { stand_in.to_owned() }
    }
}

impl Call {
    /// A task's steps are read apart from the command that calls it.
    fn inherit(&mut self, caller: &Self) {
        self.env.splice(..0, caller.env.clone());
        self.failure_shows &= caller.failure_shows;
        if let Body::Task { calls, .. } = &mut self.body {
            calls.iter_mut().for_each(|inner| inner.inherit(caller));
        }
    }

    fn put_behind(&mut self, setter: &[String]) {
        self.setters.splice(..0, setter.iter().cloned());
        if let Body::Task { calls, .. } = &mut self.body {
            calls.iter_mut().for_each(|inner| inner.put_behind(setter));
        }
    }

    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        self.words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }
}

fn children(script: &Script, parent: Option<usize>) -> impl Iterator<Item = &Command> {
    let later = &script.commands[parent.unwrap_or(0)..];
    later.iter().filter(move |command| command.parent == parent && !command.words.is_empty())
}

/// The command that ends this one's own words, as `pytest -q` does `uv run pytest -q`.
fn wrapped<'a>(script: &'a Script, command: &Command) -> Option<&'a Command> {
    let mut inner = children(script, Some(command.id));
    let only = inner.next().filter(|_| inner.next().is_none())?;
    let is_here = only.place == command.place && only.from_file == command.from_file;
    let is_tail = command.words.len() > only.words.len() && command.words.ends_with(&only.words);
    (is_here && is_tail && command.program() != "sudo").then_some(only)
}

fn is_runner(program: &str) -> bool {
    listed("npm pnpm yarn bun make gmake just sh bash zsh dash", program)
}

/// The script, the targets or the file that a command names.
fn task_name(command: &Command) -> String {
    let options = shell::Args::parse(command.args(), "C f prefix dir cwd directory w workspace");
    let mut names = options.operands.into_iter();
    let is_name = |word: &&str| !listed("run run-script", word) && !word.contains('=');
    let name = match command.program() {
        "make" | "gmake" => names.filter(is_name).collect::<Vec<_>>().join(" "),
        program if is_runner(program) => names.find(is_name).unwrap_or_default().to_owned(),
        program => program.to_owned(),
    };
    name.rsplit('/').next().unwrap_or_default().to_owned()
}
