//! Commands that run shell text: `sh -c`, `eval`, `source` and script files.

use std::fs::File;
use std::io::Read;
use std::mem;
use std::path::Path;
use std::rc::Rc;

use text::listed;

use crate::files::Entry;
use crate::reader::{Outcome, Reader};
use crate::state::{Leaving, State};
use crate::{Args, Command, Origin, Place, is_gap, is_known, join, limits};

pub const SHELLS: &str = "sh bash zsh dash ksh ash fish";
/// Scripts that come with a tool. They are long, and nobody reads them before running them either.
const STOCK_SCRIPTS: &str = "configure config.status libtool gradlew mvnw activate nvm.sh";
const INSTALLED: &str =
    "/bin /sbin /usr/bin /usr/sbin /usr/lib /usr/share /usr/local /etc /opt/homebrew /nix /System";

impl Reader<'_> {
    /// `sh`, given its code by `-c`, a file or its input.
    pub fn shell(&mut self, command: &Command) -> Option<Outcome> {
        let (options, rest) = Args::leading(command.args(), "o O rcfile");
        let flags = &command.args()[..command.args().len() - rest.len()];
        let inner = Command { input: None, ..command.inside() };
        match rest {
            _ if options.has("n version help") => None,
            [code, arguments @ ..] if options.has("c") => {
                Some(self.new_shell(code, flags, arguments, &command.inside()))
            }
            [path, ..] if !options.has("s") && !listed("- /dev/stdin", path) => {
                let (code, from_file) = self.script_file(path, command)?;
                Some(self.new_shell(&code, flags, rest, &Command { from_file, ..command.inside() }))
            }
            _ => Some(self.new_shell(
                command.input.as_deref()?,
                flags,
                &[&command.words[..1], rest].concat(),
                &inner,
            )),
        }
    }

    /// Reads `code` in a shell that has only the exported variables.
    pub fn new_shell(
        &mut self,
        code: &str,
        flags: &[String],
        arguments: &[String],
        at: &Command,
    ) -> Outcome {
        let code = self.filled_in(code, 0);
        let outcome = self.subshell(at, |reader| {
            let State { cwd, cwd_if_cd_fails, .. } = mem::take(&mut reader.state);
            reader.state =
                State { cwd, cwd_if_cd_fails, arguments: arguments.into(), ..State::default() };
            reader.set(flags);
            at.env
                .iter()
                .for_each(|(name, value)| reader.state.set(name, vec![value.clone()], true));
            reader.text(&code, at)
        });
        Outcome { succeeds: None, ..outcome }
    }

    pub fn eval(&mut self, command: &Command) -> Outcome {
        let code = self.filled_in(&command.args().join(" "), 0);
        self.text(&code, &command.inside())
    }

    pub fn source(&mut self, command: &Command) -> Option<Outcome> {
        let (code, from_file) = self.script_file(command.args().first()?, command)?;
        let outer = Rc::clone(&self.state.arguments);
        self.state.arguments = command.args().into();
        let outcome = self.text(&code, &Command { from_file, ..command.inside() });
        self.state.arguments = outer;
        self.state.stop_leaving(Leaving::Function);
        Some(Outcome { succeeds: None, ..outcome })
    }

    /// A program given by its path, if it is a shell script.
    pub fn executable(&mut self, command: &Command) -> Option<Outcome> {
        let path = command.words.first().filter(|word| word.contains('/'))?;
        let file = join(&command.cwd, path);
        if self.files.entry(&file) == Entry::File(None)
            && (self.is_installed(&file) || !is_shell_script(&head(&file, 256)?))
        {
            return None;
        }
        let (code, from_file) = self.script_file(path, command)?;
        let flags: Vec<String> = code
            .lines()
            .next()?
            .split(' ')
            .filter(|word| code.starts_with("#!") && word.starts_with('-'))
            .map(Into::into)
            .collect();
        is_shell_script(&code).then(|| {
            self.new_shell(
                &code,
                &flags,
                &command.words,
                &Command { from_file, ..command.inside() },
            )
        })
    }

    /// The text of a script, and whether it was on disk before this command.
    fn script_file(&mut self, path: &str, command: &Command) -> Option<(String, bool)> {
        if command.place != Place::Here || self.runs_itself(command) {
            return None;
        }
        if path == "/dev/stdin" {
            return Some((self.filled_in(command.input.as_deref()?, 0), command.from_file));
        }
        let file = join(&command.cwd, path);
        let on_disk = is_known(path) && !matches!(self.files.entry(&file), Entry::File(Some(_)));
        if on_disk && self.is_installed(&file) {
            return None;
        }
        let content = self.content(path);
        let code = self.filled_in(&content, 0);
        (!on_disk || is_known(&code)).then_some((code, on_disk || command.from_file))
    }

    /// Whether the same command is already being followed, so that following it again would show nothing new.
    pub fn runs_itself(&mut self, command: &Command) -> bool {
        let same = self
            .script
            .wrappers(command)
            .find(|outer| outer.words == command.words && outer.cwd == command.cwd);
        let Some(outer) = same.map(|outer| outer.id) else {
            return false;
        };
        if self.doubts[outer] == self.doubts[command.id] {
            let shown = self.script.show_command(command);
            self.hit_limit(|| format!("`{shown}` runs itself without end"));
        }
        true
    }

    fn is_installed(&self, file: &Path) -> bool {
        let below_home =
            (self.env)("HOME").and_then(|home| Some(file.strip_prefix(home).ok()?.to_owned()));
        let is_dotfile = below_home.is_some_and(|rest| rest.to_string_lossy().starts_with('.'));
        let is_system = INSTALLED.split(' ').any(|folder| file.starts_with(folder));
        ((is_dotfile || is_system)
            && !(file.starts_with(&self.state.cwd) && self.state.cwd.components().count() > 3))
            || file.iter().any(|name| name == "node_modules")
            || file.file_name().is_some_and(|name| listed(STOCK_SCRIPTS, &name.to_string_lossy()))
    }

    /// What the file named by `word` holds. The disk is read only if the text is run, by [`Self::filled_in`].
    pub fn content(&mut self, word: &str) -> String {
        if let Some(Origin::Stream(text)) =
            word.chars().next().and_then(|c| self.script.gap(c)).map(|gap| &gap.origin)
        {
            return text.clone();
        }
        let file = join(&self.state.cwd, word);
        match self.files.entry(&file) {
            Entry::File(Some(content)) if self.spend(content.len()) => content.to_string(),
            _ => self.gap(word, Origin::File(file)),
        }
    }

    /// `code` with each gap that stands for a readable file replaced by the file's text.
    pub fn filled_in(&mut self, code: &str, depth: usize) -> String {
        if is_known(code) || depth > 8 || !self.spend(code.len()) {
            return code.to_owned();
        }
        let mut filled = String::new();
        for c in code.chars() {
            match self.script.gap(c).map(|gap| gap.origin.clone()) {
                Some(Origin::File(file)) if let Some(text) = self.read_file(&file) => {
                    filled.push_str(&text)
                }
                Some(Origin::Output(id)) if self.script.commands[id].program() == "cat" => {
                    let cat = self.script.commands[id].clone();
                    for word in Args::parse(cat.args(), "").operands {
                        let content = self.content(&join(&cat.cwd, word).to_string_lossy());
                        filled.push_str(&self.filled_in(&content, depth + 1));
                    }
                }
                _ => filled.push(c),
            }
        }
        filled
    }

    /// The text of a file, as the script would find it.
    pub fn text_of(&mut self, file: &Path) -> Option<String> {
        match self.files.entry(file) {
            Entry::File(Some(content)) => Some(self.filled_in(&content, 0)),
            Entry::Missing | Entry::Folder => None,
            _ => self.read_file(file),
        }
    }

    fn read_file(&mut self, file: &Path) -> Option<String> {
        let found = file
            .metadata()
            .ok()
            .filter(|found| !found.is_dir() && file != Path::new("/dev/null"))?;
        if !found.is_file() {
            self.hit_limit(|| {
                format!("it runs {}, a pipe or device that cannot be read ahead", file.display())
            });
        } else if found.len() > limits::TEXT as u64 {
            self.hit_limit(|| {
                format!(
                    "it runs {}, which is larger than {} MB",
                    file.display(),
                    limits::TEXT >> 20
                )
            });
        } else if self.spend(found.len() as usize) {
            return Some(
                head(file, limits::TEXT)?
                    .trim_start_matches('\u{FEFF}')
                    .replace(is_gap, "\u{FFFD}"),
            );
        }
        None
    }
}

fn head(file: &Path, length: usize) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(length as u64).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn is_shell_script(text: &str) -> bool {
    match text
        .trim_start_matches('\u{FEFF}')
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"))
    {
        Some(line) => line.split_whitespace().any(|word| listed(SHELLS, crate::program_name(word))),
        None => !text.contains('\0'),
    }
}
