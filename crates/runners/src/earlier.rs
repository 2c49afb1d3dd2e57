//! In `lint && test`, whether the command got as far as the tests.

use effects::is_bystander;
use shell::{Command, Script};
use text::listed;

use crate::command::file_name;
use crate::pattern::{self, Field, Matcher};

/// They are silent unless they fail, and then they give their name.
const CHORES: &str = ". cat cd chmod cp export ln mkdir mv pushd rm sed set source touch unset";

/// Lines in which a script runner or the shell names the step that it starts or cannot start.
const NAMING_LINES: &[&str] = &[
    "^> {{}@{} |}{id}{ /{}|}",
    "^[{id}] {$ {}|ERROR task failed}",
    "^{make|gmake}: *** [{{}: |}{id}] Error {n}",
    "^error: Recipe `{id}` failed{}",
    "^task: [{id}] {}",
    "{}: command not found: {id}",
    "{{}: {}: |{}: }{id}: {command not found|not found|No such file or directory}",
    "{}: No module named {id}",
    "{}Missing script: \"{id}\"",
    "File \"{id}\", line {n}{}",
];

/// The steps that had to succeed before the tests could start.
#[derive(Default)]
pub struct Earlier {
    /// The programs of those that are among the [`CHORES`].
    chores: Vec<String>,
    /// Another step, whose failure could look like anything.
    has_work: bool,
    /// The test command's program and operands.
    names: Vec<String>,
}

impl Earlier {
    pub fn than(tests: &Command, script: &Script) -> Self {
        let mut earlier = Earlier::default();
        let started = || std::iter::once(tests).chain(script.wrappers(tests));
        let mut pending: Vec<_> = started().flat_map(|link| link.runs_after.to_vec()).collect();
        let mut seen = Vec::new();
        while let Some(id) = pending.pop() {
            if seen.contains(&id) {
                continue;
            }
            seen.push(id);
            let step = &script.commands[id];
            pending.extend(step.runs_after.iter());
            if listed(CHORES, step.program()) {
                earlier.chores.push(step.program().to_owned());
            } else {
                earlier.has_work |= !is_bystander(step) && !step.words.is_empty();
            }
        }
        let words = started().flat_map(|link| &link.words).filter(|word| !word.starts_with('-'));
        earlier.names = words.map(|word| file_name(word).to_owned()).collect();
        earlier
    }

    /// For an output without a line of any runner's: whether a failure may be one of these steps'.
    pub fn may_have_failed(&self, output: &str) -> bool {
        let complains = |program: &String| {
            let mut speakers = output.lines().flat_map(|line| line.split(':').take(3));
            speakers.any(|speaker| speaker.trim() == program)
        };
        self.chores.iter().any(complains) || self.has_work && !self.names_the_tests(output)
    }

    fn names_the_tests(&self, output: &str) -> bool {
        let matcher = Matcher::new(NAMING_LINES.iter().map(|template| (*template, ())), output);
        let named = pattern::lines(output).filter_map(|line| matcher.find(line));
        named
            .map(|((), captures)| file_name(captures.get(Field::Id)))
            .any(|name| self.names.iter().any(|known| known == name))
    }
}
