//! Walks the tree as a shell would, listing each command instead of running it.

use std::mem;
use std::path::Path;

use crate::files::{Entry, Files};
use crate::parse::{Faults, parse};
use crate::state::State;
use crate::tree::{Fd, Node, Redirection, Stmt};
use crate::{
    Access, Command, Gap, Origin, Place, Redirect, Script, Sink, gap, is_known, join, limits,
};

/// Each method takes `at`, a command with no words yet that says where the next one stands.
pub struct Reader<'a> {
    pub script: Script,
    pub state: State,
    pub files: Files,
    pub env: &'a dyn Fn(&str) -> Option<String>,
    /// For each command listed, how many undecided branches enclose it.
    pub doubts: Vec<usize>,
    /// A program has run that may have made files.
    pub ran_program: bool,
    pub doubt: usize,
    depth: usize,
    spent: usize,
}

/// How a statement ends and what it prints, as far as that is known.
#[derive(Default)]
pub struct Outcome {
    pub succeeds: Option<bool>,
    pub output: String,
}

impl Outcome {
    pub fn printing(output: impl Into<String>) -> Self {
        Self { succeeds: Some(true), output: output.into() }
    }

    pub fn status(succeeds: Option<bool>) -> Self {
        Self { succeeds, output: String::new() }
    }

    pub fn then(&mut self, next: Self) {
        self.succeeds = next.succeeds;
        self.output.push_str(&next.output);
    }
}

impl Command {
    /// The place of what this command runs.
    pub(crate) fn inside(&self) -> Self {
        Self { parent: Some(self.id), ..self.beside() }
    }

    pub(crate) fn beside(&self) -> Self {
        let (stdout, stderr) = (self.stdout.clone(), self.stderr.clone());
        let (input, place, env) = (self.input.clone(), self.place.clone(), self.env.clone());
        let Self { piped_from, parent, from_file, failure_shows, background, .. } = *self;
        Self {
            input,
            stdout,
            stderr,
            place,
            env,
            piped_from,
            parent,
            from_file,
            failure_shows,
            background,
            ..Self::default()
        }
    }

    pub(crate) fn hiding_failure(&self, hide: bool) -> Self {
        Self { failure_shows: self.failure_shows && !hide, ..self.beside() }
    }
}

impl<'a> Reader<'a> {
    pub fn new(cwd: &Path, env: &'a dyn Fn(&str) -> Option<String>) -> Self {
        let state = State {
            cwd: cwd.to_owned(),
            arguments: ["bash".to_owned()].into(),
            ..State::default()
        };
        let (script, files) = Default::default();
        Self {
            script,
            state,
            files,
            env,
            doubts: Vec::new(),
            ran_program: false,
            doubt: 0,
            depth: 0,
            spent: 0,
        }
    }

    pub fn read(mut self, text: &str) -> Script {
        let at = Command { failure_shows: true, ..Command::default() };
        // A character that we would take for a gap is as good as any other unknown one.
        let text = if is_known(text) {
            text.into()
        } else {
            std::borrow::Cow::from(text.replace(gap::is_gap, "\u{FFFD}"))
        };
        self.subshell(&at, |reader| reader.text(&text, &at));
        self.script
    }

    pub fn hit_limit(&mut self, why: impl FnOnce() -> String) {
        self.script.limit.get_or_insert_with(why);
    }

    /// Accounts for `bytes` of work, and says whether reading may go on.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.spent += bytes;
        if self.spent > limits::EXPANDED {
            self.hit_limit(|| format!("it expands to more than {} MB", limits::EXPANDED >> 20));
        } else if self.script.commands.len() >= limits::COMMANDS {
            self.hit_limit(|| format!("it holds more than {} commands", limits::COMMANDS));
        } else {
            return true;
        }
        false
    }

    pub fn gap(&mut self, source: impl Into<String>, origin: Origin) -> String {
        let Some(symbol) = gap::symbol(self.script.gaps.len()) else {
            self.spend(limits::EXPANDED + 1);
            return String::new();
        };
        let mut source = source.into();
        source.truncate(source.floor_char_boundary(120));
        self.script.gaps.push(Gap { source: self.script.show(&source), origin });
        symbol.to_string()
    }

    pub fn one_of(&mut self, name: &str, mut values: Vec<String>) -> String {
        values.dedup();
        match values.len() {
            0 | 1 => values.pop().unwrap_or_default(),
            _ => self.gap(format!("${name}"), Origin::OneOf(values)),
        }
    }

    /// Runs `read` one level deeper, unless that is past a limit.
    pub fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.depth >= limits::DEPTH * 2 {
            self.hit_limit(|| format!("it nests more than {} levels deep", limits::DEPTH));
            return Outcome::default();
        }
        // A step is charged for the variables that it may copy or merge.
        if !self.spend(64 + 8 * self.state.variables.len() + self.state.cwd.as_os_str().len()) {
            return Outcome::default();
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        self.spend(outcome.output.len() / 8);
        outcome
    }

    pub fn text(&mut self, text: &str, at: &Command) -> Outcome {
        if text.len() > limits::TEXT {
            self.hit_limit(|| format!("it is longer than {} MB", limits::TEXT >> 20));
            return Outcome::default();
        }
        if !self.spend(text.len() * 2) {
            return Outcome::default();
        }
        let mut faults = Faults::default();
        let block = match text.contains('\r') {
            true => parse(&text.replace("\r\n", "\n"), &mut faults),
            false => parse(text.trim_start_matches('\u{FEFF}'), &mut faults),
        };
        self.script.garbled |= faults.garbled;
        if faults.too_complex {
            self.hit_limit(|| "it is too long or too deeply nested to parse".to_owned());
        }
        self.block(&block, at)
    }

    /// Runs `read` on a copy of the state, and then the traps that it set.
    pub fn subshell(&mut self, at: &Command, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = self.state.clone();
        self.state.traps.clear();
        let outcome = read(self);
        while let Some(trap) = self.state.traps.pop().filter(|_| self.spend(4096)) {
            self.state.leaving = None;
            self.text(&trap, &at.hiding_failure(true));
        }
        self.state = outer;
        outcome
    }

    pub fn block(&mut self, block: &[Stmt], at: &Command) -> Outcome {
        let mut outcome = Outcome::status(Some(true));
        for (index, stmt) in block.iter().enumerate() {
            if self.state.leaving.is_some() {
                break;
            }
            let ends_on_failure =
                self.state.exits_on_error && !matches!(stmt.node, Node::Chain(..));
            let before = self.state.cwd_if_cd_fails.clone();
            outcome.then(
                self.stmt(stmt, at.hiding_failure(index + 1 < block.len() && !ends_on_failure)),
            );
            if self.state.exits_on_error && self.state.cwd_if_cd_fails.is_some() {
                self.state.cwd_if_cd_fails = before;
            }
        }
        outcome
    }

    pub fn stmt(&mut self, stmt: &Stmt, mut at: Command) -> Outcome {
        at.failure_shows &= !stmt.negated && !stmt.background;
        at.background |= stmt.background;
        let mut outcome = self.deeper(|reader| match stmt.background {
            true => reader.subshell(&at.beside(), |reader| reader.redirected(stmt, at)),
            false => reader.redirected(stmt, at),
        });
        outcome.succeeds = outcome.succeeds.map(|succeeds| succeeds != stmt.negated);
        outcome
    }

    fn redirected(&mut self, stmt: &Stmt, mut at: Command) -> Outcome {
        let mut written = None;
        for redirection in &stmt.redirects {
            match redirection {
                Redirection::Text(word) => at.input = Some(self.string(word, &at).into()),
                Redirection::Copy { from: 2, to: 1 } => at.stderr = at.stdout.clone(),
                Redirection::Copy { from: 1, to: 2 } => at.stdout = at.stderr.clone(),
                Redirection::Copy { .. } => {}
                Redirection::File { fd, access, path } => {
                    let path = self.fields(path, &at).into_iter().next().unwrap_or_default();
                    let file = join(&self.state.cwd, &path);
                    if *access == Access::Read {
                        at.input = Some(self.content(&path).into());
                    } else if !text::listed("/dev/stdout /dev/stderr /dev/tty", &path) {
                        if matches!(fd, Fd::One(2) | Fd::BothOutputs) {
                            at.stderr = Sink::File(file.clone());
                        }
                        if matches!(fd, Fd::One(1) | Fd::BothOutputs) {
                            at.stdout = Sink::File(file);
                            written = Some((path.clone(), *access));
                        }
                    }
                    at.redirects.push(Redirect { access: *access, path });
                }
            }
        }
        let here = at.place == Place::Here;
        let mut outcome = self.node(&stmt.node, at);
        if let Some((path, access)) = written.filter(|_| here) {
            self.write(&path, access, &mem::take(&mut outcome.output));
        }
        outcome
    }

    pub fn write(&mut self, path: &str, access: Access, text: &str) {
        let file = join(&self.state.cwd, path);
        let appends = access == Access::Append && self.files.entry(&file) != Entry::Missing;
        let content = if appends { self.content(path) + text } else { text.to_owned() };
        if self.spend(content.len()) {
            self.files.set(&file, Entry::File(Some(content.into())));
        }
    }

    /// Adds a command to the script and returns a copy.
    pub fn list(&mut self, words: Vec<String>, at: Command) -> Command {
        let (cwd, cwd_if_cd_fails) = (self.state.cwd.clone(), self.state.cwd_if_cd_fails.clone());
        let command = Command { id: self.script.commands.len(), words, cwd, cwd_if_cd_fails, ..at };
        let texts = command.words.iter().chain(command.env.iter().map(|(_, value)| value));
        self.spend(texts.map(|text| text.len() + 24).sum());
        self.script.commands.push(command.clone());
        self.doubts.push(self.doubt);
        command
    }
}
