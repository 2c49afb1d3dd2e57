//! One simple command of a chain, whose options can be edited.

use std::path::PathBuf;

use text::listed;

use crate::command;
use crate::linting::{FORMATTERS, LINTERS, TYPE_CHECKERS};
use crate::options::{Edit, Options};
use crate::runner::Runner;
use crate::selection::{VALUED, has};

/// In a task's name `standard` may mean anything, and `emit` is of `tsc --noEmit`.
const LINTING: [&str; 4] = [LINTERS, FORMATTERS, TYPE_CHECKERS, "standard emit"];
/// They run the command after them, and `shell` does not follow them.
const WRAPPERS: &str = "c8 nyc env-cmd";
/// One-letter options that take no value, and so may be written as one word, like `-xvs`.
const CLUSTERED: &str = "xvsqlbf";
/// Common long options that take no value.
const FLAGS: &str = "--verbose --quiet --recursive --test --run --ci --coverage --no-cov --exit \
    --doctest-modules --strict-markers --continue-on-collection-errors --allow-all --parallel \
    --runInBand --passWithNoTests --typecheck -race -cover -short";

#[derive(Clone, PartialEq)]
pub struct Step {
    /// As typed, with their quotes.
    pub words: Vec<String>,
    pub cwd: PathBuf,
}

impl Step {
    pub fn text(&self) -> String {
        self.words.join(" ")
    }

    /// Whether later steps depend on it having run in their shell.
    pub fn sets_surroundings(&self) -> bool {
        let first = self.words.first().and_then(|word| word.split(' ').next());
        listed("cd export source . set unset", first.unwrap_or_default())
            || self.words.iter().all(|word| word.contains('='))
    }

    pub fn only_lints(&self) -> bool {
        let is_linting = |word: String| LINTING.iter().any(|words| listed(words, &word));
        !self.sets_surroundings() && command::words(&self.text()).any(is_linting)
    }

    pub fn runs_tests(&self) -> bool {
        let script = shell::read(&self.text(), &self.cwd);
        let mut launches = script.commands.iter().filter_map(|found| command::launch(found, false));
        !self.only_lints() && launches.any(|launch| launch.certain)
    }

    /// Where the first word stands that names such a program.
    pub fn position_of(&self, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        let names_it = |&at: &usize| is_wanted(command::file_name(&self.words[at]));
        (0..self.words.len()).filter(names_it).find(|&at| self.is_program(at))
    }

    /// False for the last words of `cd gradle` and `mypy src/pytest`.
    fn is_program(&self, at: usize) -> bool {
        let name = command::file_name(&self.words[at]);
        let is_wrapped = self.words[..at].iter().any(|word| listed(WRAPPERS, word));
        let script = shell::read(&self.text(), &self.cwd);
        is_wrapped || script.commands.iter().any(|found| command::starts(found, name))
    }

    /// The runner that it starts, and where the word stands that names it.
    pub fn runner(&self) -> Option<(usize, &'static Runner)> {
        let at_word = |at: usize| {
            let program = command::file_name(&self.words[at]);
            Some((at, command::runner(program, &self.words[at + 1..])?.0))
        };
        // In `uv run --with pytest pytest`, the first is an option's value.
        let is_value = |at: usize| at > 0 && listed("--with --from", &self.words[at - 1]);
        let mut named = (0..self.words.len()).filter(|&at| !is_value(at)).filter_map(at_word);
        named.find(|&(at, _)| self.is_program(at))
    }

    pub fn edit_runner(&mut self, edit: impl Fn(&Options) -> &Edit) {
        if let Some((at, runner)) = self.runner() {
            self.edit(at, edit(&runner.options), &runner.options);
        }
    }

    /// Edits the arguments of the program at `at`, which has these `options`.
    pub fn edit(&mut self, at: usize, edit: &Edit, options: &Options) {
        edit.remove.split_whitespace().for_each(|option| self.remove(at, option));
        let in_force = [options.settings_in(&self.cwd), self.text()];
        let is_in_force = |words: &str| {
            let is_separator = |c: char| !c.is_alphanumeric() && c != '-';
            in_force.iter().flat_map(|text| text.split(is_separator)).any(|set| listed(words, set))
        };
        let overruling = edit.overrule.iter().filter(|(words, _)| is_in_force(words));
        let added: Vec<_> =
            edit.add.split_whitespace().chain(overruling.map(|(_, option)| *option)).collect();
        for option in added {
            if !has(&self.words[at..], option.split('=').next().unwrap_or(option)) {
                self.add_options(at, [option.to_owned()]);
            }
        }
    }

    fn remove(&mut self, at: usize, option: &str) {
        let name = option.trim_end_matches('=');
        let mut arguments = self.words.split_off(at + 1).into_iter();
        while let Some(argument) = arguments.next() {
            if argument == name && option.ends_with('=') {
                arguments.next();
            } else if argument.split('=').next() != Some(name) {
                self.words.extend(without_letter(argument, name));
            }
        }
    }

    /// Some runners take options only before their paths, and none takes its own after `--`.
    pub fn add_options(&mut self, at: usize, options: impl IntoIterator<Item = String>) {
        let end = self.end_of_own_arguments(at);
        let first_path = self.paths(at).into_iter().find(|&path| self.is_operand(path));
        let place = first_path.unwrap_or(end);
        self.words.splice(place..place, options);
    }

    pub fn end_of_own_arguments(&self, at: usize) -> usize {
        // Go hands what follows `-args` to the tests.
        let ends_them = |&word: &usize| listed("-- -args", &self.words[word]);
        (at..self.words.len()).find(ends_them).unwrap_or(self.words.len())
    }

    /// Where the arguments stand that name files or folders, and are no known option's value.
    pub fn paths(&self, at: usize) -> Vec<usize> {
        let runner = self.runner().map(|(_, runner)| runner);
        let is_value = |index: usize| {
            let before = self.words[index - 1].as_str();
            let chooses = |runner: &Runner| {
                runner.choosers.contains(&before) || runner.by_name.contains(&before)
            };
            !listed(FLAGS, before) && (VALUED.contains(&before) || runner.is_some_and(chooses))
        };
        // The `test` of `go test` is no path, even beside a folder of that name.
        let subcommands = runner.map_or(usize::MAX, |runner| self.last_subcommand(at, runner));
        let is_path = |index: usize| {
            let word = unquoted(&self.words[index]);
            let names_files = word.contains(['*', '/', '{']) || self.cwd.join(word).exists();
            index > subcommands && !word.starts_with('-') && names_files && !is_value(index)
        };
        (at + 1..self.end_of_own_arguments(at)).filter(|&index| is_path(index)).collect()
    }

    fn last_subcommand(&self, at: usize, runner: &Runner) -> usize {
        let program = command::file_name(&self.words[at]);
        let spelt = runner.commands.iter().filter_map(|spelling| spelling.strip_prefix(program));
        let find = |wanted: &str| (at..self.words.len()).find(|&word| self.words[word] == wanted);
        spelt.flat_map(str::split_whitespace).filter_map(find).max().unwrap_or(at)
    }

    /// False if it may be the value of an option that we do not know.
    pub fn is_operand(&self, index: usize) -> bool {
        let before = &self.words[index - 1];
        !before.starts_with('-')
            || before.contains('=')
            || listed(FLAGS, before)
            || is_cluster(before)
    }
}

pub fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

fn is_cluster(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|letters| letters.chars().all(|c| CLUSTERED.contains(c)))
}

/// `-xvs` without `-x` is `-vs`, and `-qq` without `-q` is nothing.
fn without_letter(argument: String, option: &str) -> Option<String> {
    if option.len() != 2 || !is_cluster(&argument) {
        return Some(argument);
    }
    Some(argument.replace(&option[1..], "")).filter(|left| left != "-")
}
