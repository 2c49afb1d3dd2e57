//! What a person can want of the checks, and which checks that concerns.

use config::{Check, CheckKind};
use serde::{Deserialize, Serialize};

/// The parts of a suite, each with its other names.
const PARTS: [&str; 6] = [
    "e2e end-to-end playwright cypress selenium browser 端到端",
    "integration 集成",
    "unit 单元 单测",
    "smoke 冒烟",
    "database db 数据库",
    "benchmark benchmarks perf performance 性能",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wish {
    pub want: Want,
    pub subject: Subject,
    /// The sentence that says so.
    pub words: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Want {
    Run,
    DoNotRun,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    /// "The tests" or "the checks". Any check may run tests, so it means them all.
    Everything,
    /// Some of the tests, by the words that describe them, such as `e2e`.
    Tests(Vec<String>),
    Kind(CheckKind),
    /// "Them", which may be the tests or anything else that can be run.
    Unnamed,
}

impl Subject {
    /// Whether it singles this check out.
    pub fn names(&self, check: &Check) -> bool {
        match self {
            Self::Everything | Self::Unnamed => false,
            Self::Kind(kind) => check.kind == *kind,
            Self::Tests(words) => {
                may_run_tests(check) && words.iter().any(|word| mentions(check, word))
            }
        }
    }

    /// Whether the check, which is one of `all`, might run any of it.
    pub fn may_be_in(&self, check: &Check, all: &[Check]) -> bool {
        match self {
            Self::Everything | Self::Unnamed => true,
            Self::Kind(_) => self.names(check),
            Self::Tests(_) if self.names(check) => true,
            Self::Tests(_) if !may_run_tests(check) => false,
            Self::Tests(words) => {
                let named: Vec<_> = all.iter().filter(|other| self.names(other)).collect();
                // `pytest` takes in `pytest tests/e2e`.
                let takes_in = |part: &&Check| {
                    let narrowed = part.run.strip_prefix(&check.run);
                    part.cwd == check.cwd && narrowed.is_some_and(|rest| !rest.starts_with(':'))
                };
                // "The slow tests" may be anywhere, but a check of unit tests has no e2e tests.
                let is_another_part = words.iter().all(|word| part_called(word).is_some())
                    && PARTS.iter().any(|part| mentions_any(check, part));
                named.iter().any(takes_in) || named.is_empty() && !is_another_part
            }
        }
    }
}

fn may_run_tests(check: &Check) -> bool {
    matches!(check.kind, CheckKind::Test | CheckKind::Other)
}

fn part_called(word: &str) -> Option<&'static str> {
    PARTS.into_iter().find(|part| text::listed(part, word))
}

fn mentions(check: &Check, word: &str) -> bool {
    mentions_any(check, part_called(word).unwrap_or(word))
}

fn mentions_any(check: &Check, names: &str) -> bool {
    let described = format!("{} {} {}", check.name, check.run, check.cwd.display()).to_lowercase();
    let mut words = described.split(|c: char| !c.is_alphanumeric());
    words.any(|word| !word.is_empty() && text::listed(names, word))
}

/// The name of each part of a suite that these Chinese words mention.
pub fn chinese_parts_in(words: &str) -> impl Iterator<Item = &'static str> {
    let names = PARTS.iter().flat_map(|part| part.split(' '));
    names.filter(move |name| !name.is_ascii() && words.contains(name))
}
