//! A runner's command, told to run only some of its tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::options::Choice;
use crate::rerun::step::{Step, unquoted};
use crate::runner::Runner;
use crate::selection::has;

/// Past this many, the whole suite costs little more, and a command line may not hold them.
const MOST_CHOSEN: usize = 200;

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// Relative to where the whole command starts.
    Files(&'a [String]),
    Tests(&'a [String]),
}

pub fn narrow(mut step: Step, start: &Path, wanted: Wanted) -> Option<Step> {
    let (at, runner) = step.runner()?;
    let (Wanted::Files(items) | Wanted::Tests(items)) = wanted;
    if items.is_empty() || items.len() > MOST_CHOSEN {
        return None;
    }
    let mut narrowing = Narrowing { step: &mut step, at, runner };
    match wanted {
        Wanted::Files(files) => {
            narrowing.choose_files(files.iter().map(|file| start.join(file)).collect())?;
        }
        Wanted::Tests(ids) => {
            let files: Option<_> = ids.iter().map(|id| narrowing.file_of(id)).collect();
            let by_file = files.and_then(|files| narrowing.choose_files(files));
            narrowing.choose_tests(ids).or(by_file)?;
        }
    }
    step.edit_runner(|options| &options.partial);
    Some(step)
}

struct Narrowing<'a> {
    step: &'a mut Step,
    /// Where the runner's name stands.
    at: usize,
    runner: &'static Runner,
}

impl Narrowing<'_> {
    fn file_of(&self, id: &str) -> Option<PathBuf> {
        let first = id.split("::").next()?.split(" > ").next()?;
        Some(self.step.cwd.join(first)).filter(|file| file.is_file())
    }

    /// Leaves the step as it is if it returns `None`.
    fn choose_files(&mut self, files: Vec<PathBuf>) -> Option<()> {
        let mut inside = BTreeSet::new();
        for file in files.iter().map(|file| shell::normalize(file)).filter(|file| file.exists()) {
            if let Ok(file) = file.strip_prefix(shell::normalize(&self.step.cwd)) {
                inside.insert(file.to_str()?.to_owned());
            }
        }
        // Any test may use a helper or a file of data.
        if !inside.iter().all(|file| is_one_of(self.runner.options.test_files, file)) {
            return None;
        }
        match self.runner.options.files {
            Choice::Paths => self.replace_paths(inside, |file| file.to_owned()),
            Choice::Folders => self.replace_paths(inside, |file| {
                format!("./{}", file.rsplit_once('/').map_or("", |(folder, _)| folder))
            }),
            choice => {
                let stem = |file: &String| Path::new(file).file_stem()?.to_str().map(str::to_owned);
                self.add_names(choice, inside.iter().map(stem).collect::<Option<_>>()?)
            }
        }
    }

    /// A file that the command's own paths leave out stays out: it may need a database.
    fn replace_paths(
        &mut self,
        mut files: BTreeSet<String>,
        operand: fn(&str) -> String,
    ) -> Option<()> {
        let given = self.step.paths(self.at);
        if !given.iter().all(|&index| self.step.is_operand(index)) {
            return None;
        }
        let words = &self.step.words;
        files.retain(|file| {
            given.is_empty() || given.iter().any(|&index| takes_in(unquoted(&words[index]), file))
        });
        let operands: BTreeSet<_> = files.iter().map(|file| as_operand(operand(file))).collect();
        operands.first()?;
        given.iter().rev().for_each(|&index| _ = self.step.words.remove(index));
        let end = self.step.end_of_own_arguments(self.at);
        self.step.words.splice(end..end, operands);
        Some(())
    }

    fn choose_tests(&mut self, ids: &[String]) -> Option<()> {
        let choice = self.runner.options.tests;
        let name = match choice {
            Choice::AfterDashes => |id: &String| (!id.contains(' ')).then(|| id.clone()),
            _ => |id: &String| function_name(id).map(str::to_owned),
        };
        self.add_names(choice, ids.iter().map(name).collect::<Option<_>>()?)
    }

    fn add_names(&mut self, choice: Choice, names: BTreeSet<String>) -> Option<()> {
        let is_plain = |c: char| c.is_alphanumeric() || "_-:".contains(c);
        if names.is_empty() || !names.iter().all(|name| name.chars().all(is_plain)) {
            return None;
        }
        let names = Vec::from_iter(names);
        let words = match choice {
            Choice::EachName(option) => {
                names.into_iter().flat_map(|name| [option.to_owned(), name]).collect()
            }
            Choice::Names(option, before, between, after) => {
                let value = text::quote(&format!("{before}{}{after}", names.join(between))).into();
                if option.ends_with('=') {
                    vec![format!("{option}{value}")]
                } else {
                    vec![option.to_owned(), value]
                }
            }
            Choice::AfterDashes => {
                if !has(&self.step.words[self.at..], "--") {
                    self.step.words.push("--".to_owned());
                }
                self.step.words.extend(names);
                return Some(());
            }
            Choice::None | Choice::Paths | Choice::Folders => return None,
        };
        // A second filter would replace or widen the command's own.
        if has(&self.step.words[self.at + 1..], words[0].split('=').next()?) {
            return None;
        }
        self.step.add_options(self.at, words);
        Some(())
    }
}

/// `test_a` of `tests/a.py::Suite::test_a[1]` or `test_a (a.Suite)`, and `TestA` of `TestA/case`.
fn function_name(id: &str) -> Option<&str> {
    let own = id.split(['[', '(', ' ']).next()?.rsplit("::").next()?;
    let name = match own.split_once('/') {
        Some((parent, _)) if parent.starts_with("Test") => parent,
        _ => own.rsplit(['.', '#']).next()?,
    };
    Some(name).filter(|name| name.to_lowercase().starts_with("test"))
}

fn is_one_of(patterns: &str, file: &str) -> bool {
    let path = format!("/{file}");
    let name = path.rsplit('/').next().unwrap_or_default();
    patterns.split_whitespace().any(|pattern| match pattern.strip_prefix("*/") {
        Some(end) => {
            let parts = end.matches('/').count() + 1;
            let start = path.rmatch_indices('/').nth(parts - 1).map_or(0, |(at, _)| at + 1);
            shell::matches(end, &path[start..])
        }
        None => shell::matches(pattern, name),
    })
}

/// Whether a file lies under a path, or under what comes before a pattern's first wildcard.
fn takes_in(given: &str, file: &str) -> bool {
    let given = given.trim_start_matches("./").trim_end_matches("...");
    let (fixed, pattern) = given.split_at(given.find(['*', '{']).unwrap_or(given.len()));
    if pattern.is_empty() {
        return fixed == "." || Path::new(file).starts_with(fixed);
    }
    file.starts_with(fixed) && file.ends_with(pattern.rsplit(['*', '}']).next().unwrap_or_default())
}

/// No name may pass for an option.
fn as_operand(path: String) -> String {
    let path = if path.starts_with('-') { format!("./{path}") } else { path };
    text::quote(&path).into_owned()
}
