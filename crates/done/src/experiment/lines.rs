//! What a line of code is, as far as its first words tell in any language.

use std::ops::Range;

use similar::{DiffTag, TextDiff};
use text::listed;

use crate::diff::words;

const IMPORTING: &str = "import from use using require require_relative require_once package alias";
/// A word that starts like one of these is an assertion, in some framework.
const ASSERTING: &str = "assert expect refute require should must_ wont_ verify check raises \
    debug_assert errorf fatal fail flunk throws rejects";

/// Lines that gave way to others. Either side may be empty.
pub struct Hunk<'a> {
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
    /// Counted from 0.
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Each line keeps its line break.
pub fn hunks<'a>(before: &'a str, after: &'a str) -> Vec<Hunk<'a>> {
    let diff = TextDiff::configure()
        .algorithm(similar::Algorithm::Patience)
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(before, after);
    let changes = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    let hunk = |op: &similar::DiffOp| Hunk {
        removed: diff.old_slices()[op.old_range()].to_vec(),
        added: diff.new_slices()[op.new_range()].to_vec(),
        old: op.old_range(),
        new: op.new_range(),
    };
    changes.map(hunk).collect()
}

/// `before`, with each hunk's lines replaced by what `choose` makes of it.
pub fn patched(before: &str, after: &str, mut choose: impl FnMut(&Hunk) -> String) -> String {
    let lines: Vec<_> = before.split_inclusive('\n').collect();
    let mut text = String::new();
    let mut at = 0;
    for hunk in hunks(before, after) {
        text.extend(lines.get(at..hunk.old.start).unwrap_or_default().iter().copied());
        text += &choose(&hunk);
        at = hunk.old.end;
    }
    text.extend(lines.get(at..).unwrap_or_default().iter().copied());
    text
}

/// Blank, or a comment that no tool reads.
pub fn is_idle(line: &str) -> bool {
    let line = line.trim();
    let is_directive =
        ["#[", "#![", "#if", "//go:", "// +build"].iter().any(|start| line.starts_with(start));
    line.is_empty() || !is_directive && (line.starts_with('#') || line.starts_with("//"))
}

pub fn is_import(line: &str) -> bool {
    let first = line.split([' ', '(']).find(|word| !word.is_empty());
    let imports = first.is_some_and(|word| listed(IMPORTING, word)) || line.contains("= require(");
    let does_more = ["=>", "function", ".skip", ".todo"].iter().any(|sign| line.contains(sign));
    imports && !does_more
}

pub fn is_assertion(line: &str) -> bool {
    let asserts = |word: &str| {
        let word = word.to_lowercase();
        ASSERTING.split_whitespace().any(|start| word.starts_with(start)) && word != "expected"
    };
    let outside_strings = line.split(['"', '\'']).step_by(2);
    !is_idle(line) && !is_import(line) && outside_strings.flat_map(words).any(asserts)
}

pub fn assertions_in(text: &str) -> usize {
    text.lines().filter(|line| is_assertion(line)).count()
}

/// Whether the two texts differ, and in their numbers alone.
pub fn differ_in_numbers(before: &str, after: &str) -> bool {
    let [old, new] = [before, after].map(|text| text.replace(|c: char| c.is_ascii_digit(), ""));
    before != after && old == new
}

/// The numbers and strings that could tell one test from another.
pub fn values_in(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !is_idle(line) && !is_import(line));
    let values = lines.flat_map(|line| {
        let quote = line.chars().find(|c| "\"'`".contains(*c)).unwrap_or('"');
        let strings = line.split(quote).skip(1).step_by(2);
        let code = line.split(quote).step_by(2).flat_map(words);
        strings.chain(code.filter(|word| word.starts_with(|c: char| c.is_ascii_digit())))
    });
    values.filter(|value| value.trim().len() > 1)
}
