//! Why tests did not get to run, in the words of a compiler, an interpreter or the shell.

use std::collections::HashSet;
use std::path::Path;

use crate::cause::cause;
use crate::normalize::signature;
use crate::pattern::{self, Field, Matcher};
use crate::result::{BuildError, Class};
use crate::scan::is_message;

/// A failure to start shows at one end of the output, so the middle of a long one is not searched.
const SEARCHED_LINES: usize = 150;

#[derive(Clone, Copy)]
enum Form {
    Whole,
    /// The message, whose file follows on a later line.
    Message,
    File,
    Harmless,
}

const FORMS: &[(&str, Form)] = &[
    ("{warning|note|help}{:|[}{}", Form::Harmless),
    ("{}:{n}{:{n}|}: {warning|note}{}", Form::Harmless),
    ("^error{[{}]|}: {text}", Form::Message),
    ("--> {id}:{n}:{n}", Form::File),
    ("^TS{n} [ERROR]: {text}", Form::Message),
    ("at file://{id}:{n}:{n}", Form::File),
    ("^[ERROR] {id}:[{n},{n}] {text}", Form::Whole),
    ("^[error] -- {}Error: {id}:{n}:{n}{text}", Form::Whole),
    ("^[error] {id}:{n}{:{n}|}: {text}", Form::Whole),
    ("^e: {file://|}{id}:{n}:{n} {text}", Form::Whole),
    ("^{id}({n},{n}): error {text}", Form::Whole),
    ("^{id}:{n}:{n} - error {text}", Form::Whole),
    ("^{id}:{n}{:{n}|}: {fatal |}error: {text}", Form::Whole),
    ("^{id}:{n}:{n}: {text}", Form::Whole),
];

/// The errors that name a file and a line.
pub fn compiler_errors(output: &str, cwd: &Path) -> Vec<BuildError> {
    let matcher = Matcher::new(FORMS.iter().copied(), output);
    let mut message = None;
    let mut seen = HashSet::new();
    let located = pattern::lines(output).filter_map(|line| {
        let (form, captures) = matcher.find(line)?;
        let (file, text) = (captures.get(Field::Id), captures.get(Field::Text));
        let waiting =
            std::mem::replace(&mut message, matches!(form, Form::Message).then_some(text));
        match form {
            // A file has an extension, unlike the time at the start of a line in a log.
            Form::Whole => {
                Some((line.text, file, text)).filter(|_| Path::new(file).extension().is_some())
            }
            Form::File => Some((line.text, file, waiting?)),
            Form::Message | Form::Harmless => None,
        }
    });
    // A compiler repeats an error for each target. The same words at another place are another
    // error.
    located
        .filter(|error| seen.insert(*error))
        .map(|(_, file, text)| build_error(Some(file), &[text], cwd))
        .collect()
}

/// The line that says why a run ended without a verdict.
pub fn fatal_line<'a>(output: &'a str, cwd: &Path) -> Option<(Class, &'a str)> {
    let first = output.lines().take(SEARCHED_LINES);
    let last: Vec<_> = output.lines().rev().take(SEARCHED_LINES).collect();
    let lines = first.chain(last.into_iter().rev()).flat_map(pattern::lines).map(|line| line.text);
    let causes: Vec<_> =
        lines.filter(|line| is_message(line)).filter_map(|line| cause([line], cwd)).collect();
    // Words of comparison are common in any text, so they count last.
    causes.iter().find(|(class, _)| *class != Class::Assertion).or(causes.last()).copied()
}

pub fn build_error(file: Option<&str>, lines: &[&str], cwd: &Path) -> BuildError {
    let outside = |line: &&str| matches!(cause([*line], cwd), Some((Class::Environment, _)));
    let key = lines
        .iter()
        .position(|line| cause([*line], cwd).is_some_and(|(class, _)| class != Class::Assertion));
    BuildError {
        file: file.map(str::to_owned),
        class: if key.is_some_and(|at| outside(&lines[at])) {
            Class::Environment
        } else {
            Class::Compile
        },
        message: excerpt(&lines[key.unwrap_or(0)..]),
        signature: signature(file.into_iter().chain(lines[key.unwrap_or(0)..].iter().copied())),
    }
}

pub fn excerpt(lines: &[&str]) -> String {
    let short = lines.iter().take(8).map(|line| &line[..line.floor_char_boundary(200)]);
    let text = short.collect::<Vec<_>>().join("\n");
    let is_stray = |c: char| c.is_control() && c != '\n';
    if text.contains(is_stray) { text.replace(is_stray, " ") } else { text }
}
