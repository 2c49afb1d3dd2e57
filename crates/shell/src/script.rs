//! What reading a piece of shell text yields.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use crate::gap::{self, Gap, Origin};
use crate::interpreters::Interpreter;
use crate::words::program_name;

/// The commands that a piece of shell text would run.
#[derive(Debug, Default)]
pub struct Script {
    /// The variables that hold a URL or a host, with their values, which no message may show.
    pub locations: Vec<(String, String)>,
    /// In the order they would start. A command's index here is its id.
    pub commands: Vec<Command>,
    /// Some of the text is not valid shell. What could be made of it is among the commands.
    pub garbled: bool,
    /// The first limit that kept part of the text from being read, as a sentence without its full
    /// stop.
    pub limit: Option<String>,
    /// The text as it was typed.
    pub typed: String,
    /// The commands that have run and succeeded if the whole text exits with 0.
    pub proven_by_success: Vec<usize>,
    /// What the caller knows of where the text runs, such as the name of a tool's server.
    pub addresses: Vec<String>,
    pub(crate) gaps: Vec<Gap>,
}

/// One simple command.
///
/// A command that runs others (`sudo`, `npm test`, `bash x.sh`) is listed too, with `followed` set,
/// and what it runs comes after it, with `parent` pointing back.
#[derive(Debug, Clone, Default)]
pub struct Command {
    pub id: usize,
    /// The expanded words, program first; empty for a bare redirection. They may hold
    /// [gaps](crate::Gap).
    pub words: Vec<String>,
    /// Variables that the text exports to it.
    pub env: Vec<(String, String)>,
    pub cwd: PathBuf,
    /// Where it runs instead if an earlier `cd` fails, since nothing stops the script when it does.
    pub cwd_if_cd_fails: Option<PathBuf>,
    /// Its standard input, from a pipe, a heredoc or a file.
    pub input: Option<Rc<str>>,
    /// The last command of the pipeline stage before its own.
    pub piped_from: Option<usize>,
    pub stdout: Sink,
    pub stderr: Sink,
    /// The files that its own redirections open.
    pub redirects: Vec<Redirect>,
    pub parent: Option<usize>,
    /// Its work is done by the commands that name it as their parent.
    pub followed: bool,
    /// Program text that it runs and that is not known yet, as in `curl URL | sh`.
    pub unread_code: Option<String>,
    /// For an interpreter, the files that its inline code plainly writes, as the code names them.
    pub code_writes: Vec<String>,
    /// For an interpreter, its inline code.
    pub code: Option<Rc<Code>>,
    /// The start of the statement that it comes from.
    pub source: Rc<str>,
    /// The latest commands that have succeeded if it runs at all, as those before an `&&` have.
    pub runs_after: Rc<[usize]>,
    /// It stands in a script, a Makefile or a package.json that is already on disk.
    pub from_file: bool,
    /// If it fails, the whole text exits with a failure: no pipe, `||` or later command hides it.
    pub failure_shows: bool,
    pub background: bool,
    pub place: Place,
}

/// Inline code in another language.
#[derive(Debug)]
pub struct Code {
    pub text: String,
    /// The code without its comments and blanks, and with every string emptied.
    pub outline: String,
    /// The URLs, hosts, databases and buckets that it names, and the variables that hold them.
    pub addresses: Vec<String>,
}

/// Where a stream of output goes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Sink {
    /// To whoever ran the text.
    #[default]
    Shown,
    Pipe,
    /// Into a substitution.
    Captured,
    /// Into a file, `/dev/null` included.
    File(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redirect {
    pub access: Access,
    /// As written, so relative to the command's `cwd`.
    pub path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Truncate,
    Append,
}

/// Whose files and processes a command sees.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Here,
    /// Another machine or a running container, by name.
    Remote(Rc<str>),
    /// A container made for this command, with its writable mounts as (inside, outside).
    Container(Rc<[(PathBuf, PathBuf)]>),
}

impl Command {
    /// The program's name without its folder or version tag: `jest` for `./node_modules/.bin/jest`
    /// and `jest@29`.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| program_name(word))
    }

    pub fn interpreter(&self) -> Option<&'static Interpreter> {
        Interpreter::named(self.program())
    }

    pub fn args(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The value of a variable that the text exports to this command.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

impl Script {
    /// The commands that do the work: all but those that only run others.
    pub fn leaves(&self) -> impl Iterator<Item = &Command> {
        self.commands.iter().filter(|command| !command.followed && !command.words.is_empty())
    }

    /// The commands that run `command`, nearest first.
    pub fn wrappers<'a>(
        &'a self,
        command: &Command,
    ) -> impl Iterator<Item = &'a Command> + use<'a> {
        let parent = |command: &Command| command.parent.map(|id| &self.commands[id]);
        std::iter::successors(parent(command), move |command| parent(command))
    }

    /// The first command of the pipeline stage that reads what `command` prints.
    pub fn piped_into(&self, command: &Command) -> Option<&Command> {
        let stage =
            self.commands[command.id + 1..].iter().find(|next| next.piped_from >= Some(command.id));
        stage.filter(|_| command.stdout == Sink::Pipe)
    }

    /// Everything that the gaps in `text` draw on.
    pub fn origins(&self, text: &str) -> Vec<&Origin> {
        let gaps_in = |text: &str| gap::indices(text).collect::<Vec<_>>();
        let (mut pending, mut seen, mut origins) = (gaps_in(text), BTreeSet::new(), Vec::new());
        while let Some(index) = pending.pop() {
            match self.gaps.get(index).filter(|_| seen.insert(index)).map(|gap| &gap.origin) {
                Some(Origin::OneOf(values)) => {
                    pending.extend(values.iter().flat_map(|value| gaps_in(value)))
                }
                Some(Origin::Stream(content)) => pending.extend(gaps_in(content)),
                origin => origins.extend(origin),
            }
        }
        origins
    }

    pub fn gap(&self, c: char) -> Option<&Gap> {
        self.gaps.get(gap::index(c)?)
    }

    /// `text` for people to read, with each gap as it was written.
    pub fn show(&self, text: &str) -> String {
        let mut shown = String::with_capacity(text.len());
        for c in text.chars() {
            match self.gap(c) {
                Some(gap) => shown.push_str(&gap.source),
                None => shown.push(c),
            }
        }
        shown
    }

    /// The nearest piece of the typed text that leads to `command`.
    pub fn quote<'a>(&'a self, command: &'a Command) -> &'a str {
        let chain = std::iter::once(command).chain(self.wrappers(command));
        let mut sources = chain.filter(|link| !link.from_file).map(|link| &*link.source);
        let is_typed = |source: &&str| !source.is_empty() && self.typed.contains(source);
        sources.find(is_typed).unwrap_or(&self.typed)
    }

    /// A command's words for people to read.
    pub fn show_command(&self, command: &Command) -> String {
        let quoted = |word: &String| {
            let shown = self.show(word);
            let is_one_word =
                !word.is_empty() && !word.contains([' ', '\n', ';', '|', '&', '<', '>']);
            if is_one_word { shown } else { text::quote(&shown).into_owned() }
        };
        command.words.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}

/// A command with no words yet says where the next one stands. Such a command is called `at`.
impl Command {
    /// The place of what this command runs.
    pub(crate) fn inside(&self) -> Self {
        Self { parent: Some(self.id), ..self.beside() }
    }

    pub(crate) fn beside(&self) -> Self {
        let Self { piped_from, parent, from_file, failure_shows, background, .. } = *self;
        Self {
            input: self.input.clone(),
            stdout: self.stdout.clone(),
            stderr: self.stderr.clone(),
            place: self.place.clone(),
            env: self.env.clone(),
            source: Rc::clone(&self.source),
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
