//! The counts in a runner's summaries.

use crate::pattern::{Captures, Field};

#[rustfmt::skip]
const WORDS: &[(Field, &[&str])] = &[
    (Field::Passed, &["passed", "xpassed", "succeeded"]),
    (Field::Failed, &["failed", "failure", "failures", "error", "errors", "timed out",
        "exec failed", "invalid", "unexpected successes"]),
    (Field::Skipped, &["skipped", "skips", "ignored", "pending", "todo", "incomplete", "excluded",
        "xfailed", "expected failures", "pendings", "omissions", "pending spec", "pending specs",
        "todos", "canceled"]),
    (Field::Total, &["total", "test", "tests", "tests run", "runs", "example", "examples",
        "doctest", "doctests", "property", "properties"]),
    (Field::Faults, &["error occurred outside of examples", "errors occurred outside of examples"]),
];

#[derive(Clone, Copy, Default)]
pub struct Tally {
    passed: Option<u32>,
    total: Option<u32>,
    pub failed: u32,
    pub skipped: u32,
    pub faults: u32,
    /// Any count at all was given.
    pub seen: bool,
}

impl Tally {
    /// A report's counts, with the faults that only the `console` knows of.
    pub fn of(passed: u32, failed: u32, skipped: u32, console: Tally) -> Self {
        Tally { passed: Some(passed), total: None, failed, skipped, seen: true, ..console }
    }

    pub fn passed(&self) -> Option<u32> {
        self.passed.or(self
            .total
            .map(|total| total.saturating_sub(self.failed).saturating_sub(self.skipped)))
    }

    /// Adds a line's numbers, and its `{counts}`: a list such as `2 failed, 3 passed` or `errors=1;
    /// skipped: 2`.
    pub fn add(&mut self, captures: &Captures) {
        for (field, _) in WORDS {
            self.bump(*field, captures.get(*field));
        }
        let outside_brackets = captures
            .get(Field::Counts)
            .split('(')
            .map(|piece| piece.rsplit(')').next().unwrap_or(piece));
        for item in outside_brackets.flat_map(|part| part.split([',', ';', '|'])) {
            let (number, label): (String, String) = item.chars().partition(char::is_ascii_digit);
            let label = label.trim_matches([' ', ':', '=', '.']).to_ascii_lowercase();
            if let Some((field, _)) =
                WORDS.iter().find(|(_, words)| words.contains(&label.as_str()))
            {
                self.bump(*field, &number);
            }
        }
    }

    fn bump(&mut self, field: Field, number: &str) {
        let Ok(number) = number.parse() else { return };
        let count = match field {
            Field::Passed => self.passed.get_or_insert(0),
            Field::Total => self.total.get_or_insert(0),
            Field::Failed => &mut self.failed,
            Field::Skipped => &mut self.skipped,
            _ => &mut self.faults,
        };
        *count = count.saturating_add(number);
        self.seen |= field != Field::Faults;
    }
}
