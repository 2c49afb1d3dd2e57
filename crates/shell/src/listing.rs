//! The script while it is being built.

use text::listed;

use crate::budget::Budget;
use crate::gap::{self, Gap, Origin, is_known};
use crate::limits;
use crate::script::{Command, Script, Sink};
use crate::state::{State, is_secret_name};

#[derive(Default)]
pub struct Listing {
    pub script: Script,
    pub budget: Budget,
    /// How many undecided branches enclose the next command.
    pub doubt: usize,
    /// The same for each command listed.
    doubts: Vec<usize>,
}

impl Listing {
    pub fn finish(self) -> Script {
        Script { limit: self.budget.limit, ..self.script }
    }

    /// Accounts for `bytes` of work, and says whether reading may go on.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.budget.spend(bytes)
    }

    /// Adds a command to the script and returns a copy.
    pub fn list(&mut self, words: Vec<String>, at: Command, state: &State) -> Command {
        let cwd = state.cwd.clone();
        let cwd_if_cd_fails = state.cwd_if_cd_fails.clone();
        let id = self.script.commands.len();
        let runs_after = state.succeeded.clone();
        let command = Command { id, words, cwd, cwd_if_cd_fails, runs_after, ..at };
        let texts = command.words.iter().chain(command.env.iter().map(|(_, value)| value));
        self.spend(texts.map(|text| text.len() + 24).sum());
        self.script.commands.push(command.clone());
        self.budget.count_command();
        self.doubts.push(self.doubt);
        command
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

    /// Remembers a variable that says where to connect: both its name and its value tell where.
    pub fn note_location(&mut self, name: &str, value: &str) {
        let locations = &mut self.script.locations;
        let is_location = value.contains("://") || name.ends_with("HOST");
        if is_location && is_known(value) && locations.len() < limits::LOCATIONS {
            locations.push((name.to_owned(), value.to_owned()));
        }
    }

    /// Keeps a value that the text did not spell out, and that may be a credential, out of words
    /// and messages.
    pub fn unless_secret(&mut self, name: &str, value: String) -> String {
        self.note_location(name, &value);
        let has_password = value.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
        if is_known(&value) && (is_secret_name(name) || has_password) {
            self.gap(format!("${name}"), Origin::Variable(name.to_owned()))
        } else {
            value
        }
    }

    /// The program that `$(which program)` names.
    pub fn located_program(&self, word: &str) -> Option<String> {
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

    /// Whether the same command is already being followed, so that following it again would show
    /// nothing new.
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
            self.budget.hit_limit(|| format!("`{shown}` runs itself without end"));
        }
        true
    }
}
