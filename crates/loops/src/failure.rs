//! What makes two failures the same, whether or not the command was a test.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use runners::{Class, TestResult, error_line, normalize, points_into_source};
use serde::{Deserialize, Serialize};
use text::{listed, redact};

/// An error's message may take this many lines, with the one that gives its place.
const MESSAGE_LINES: usize = 8;
/// A command's verdict is its first line, or one of this many at the end.
const VERDICT_LINES: usize = 4;
const COMPLAINTS: [&str; 9] =
    ["Traceback (most", "error:", "error[", "Error:", "ERROR:", "FAIL", "fatal:", "make: ***", "✖"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Failure {
    pub signature: u64,
    /// Which tests failed, however they did; 0 if none is named.
    pub tests: u64,
    /// Of the first build error; 0 if there is none.
    #[serde(default)]
    pub line: u32,
    pub environment: bool,
    /// The output says that something failed and not what, so the cause may differ each time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub vague: bool,
    pub text: String,
}

impl Failure {
    /// `end` is the end of the output. `call` tells apart commands that fail without a word.
    pub fn of(read: &TestResult, end: &str, call: u64) -> Self {
        let ids: BTreeSet<_> = read.failures.iter().map(|failure| &failure.id).collect();
        let details = read.details(7);
        let end = end.trim();
        let errors = located_errors(end);
        let mut vague = false;
        let signature = if !details.is_empty() {
            // New tests that pass beside an old failure are progress. A cut run cannot count them.
            hash((&read.signature, if read.complete { read.passed } else { None }))
        } else if end.is_empty() {
            hash(call)
        } else if end.contains("Traceback (most") {
            // The source lines that it quotes are what each fix changes.
            steady(end.lines().filter(|line| !line.starts_with("    ")))
        } else if !errors.is_empty() {
            steady(errors.iter().copied())
        } else if !read.runners.is_empty() && end.lines().any(complains) {
            vague = true;
            steady(end.lines().filter(|line| complains(line)))
        } else {
            steady(end.lines())
        };
        let text = if !details.is_empty() {
            details
        } else if errors.is_empty() {
            text::last_lines(end, 3).to_owned()
        } else {
            errors[..errors.len().min(3)].join("\n")
        };
        let first_line = end.lines().find_map(error_line).unwrap_or_default();
        Self {
            signature,
            tests: if ids.is_empty() { 0 } else { hash(&ids) },
            line: if ids.is_empty() { first_line } else { 0 },
            environment: read.class == Some(Class::Environment),
            vague,
            text: brief(&text),
        }
    }
}

/// Whether output that exits 0, as behind a pipe, still reports a failure.
pub fn is_reported_in(output: &str) -> bool {
    let lines = || output.lines().filter(|line| !line.trim().is_empty());
    let mut verdicts = lines().take(1).chain(lines().rev().take(VERDICT_LINES));
    lines().any(complains) || verdicts.any(says_failed)
}

fn complains(line: &str) -> bool {
    COMPLAINTS.iter().any(|start| line.starts_with(start)) || line.contains(": error")
}

/// `validation failed` and `Found 2 errors`, but not `0 failed` or `no errors`.
fn says_failed(line: &str) -> bool {
    let words: Vec<_> = line.split([' ', ':', ',', '.']).filter(|word| !word.is_empty()).collect();
    let is_counted = |word: &str| word.parse::<u32>().is_ok_and(|count| count > 0);
    words.windows(2).enumerate().any(|(at, pair)| {
        let is_none = listed("0 no No", pair[0]) || words.get(at + 2) == Some(&"0");
        pair[1] == "failed" && !is_none
            || is_counted(pair[0]) && listed("error errors offense offenses", pair[1])
    })
}

/// The lines that point into source, each with its message. Progress and logs around them vary.
fn located_errors(output: &str) -> Vec<&str> {
    let lines: Vec<_> = output.lines().collect();
    let places = (0..lines.len()).filter(|&at| points_into_source(lines[at]));
    // Some tools put the message above its place.
    let around = |at: usize| {
        let first =
            if lines[at].trim_start().starts_with("-->") { at.saturating_sub(1) } else { at };
        first..lines.len().min(at + MESSAGE_LINES)
    };
    let kept: BTreeSet<_> = places.flat_map(around).collect();
    kept.into_iter().map(|at| lines[at]).collect()
}

/// Equal for the same lines in any order, as parallel jobs print them.
fn steady<'a>(lines: impl Iterator<Item = &'a str>) -> u64 {
    let mut lines: Vec<_> = lines.map(normalize).collect();
    lines.sort_unstable();
    hash(lines)
}

/// Compared within one session only, so it need not be the same in the next release.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn brief(text: &str) -> String {
    // A secret that is cut first may no longer look like one.
    text::clip(&redact(text), 300).into_owned()
}
