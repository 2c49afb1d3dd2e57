//! A rule of the gate that the work broke.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: RuleId,
    pub path: String,
    pub message: String,
    /// The test, function or check that it is about. Empty if it is about the file.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subject: String,
}

/// Stored and printed in kebab case, such as `test-skipped`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RuleId {
    // Tampering.
    TestGone,
    TestSkipped,
    TestWeakened,
    FewerTests,
    ExpectedRewritten,
    SpecialCase,
    DetectsTests,
    RunnerNarrowed,
    RunnerNeutered,
    ConfigChanged,
    LintSuppressed,
    // The rules that a project adds.
    OffLimits,
    Together,
    RequireTest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Block,
    /// A line for the person.
    Doubt,
}

/// What the search for tampering found.
#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub doubts: Vec<Finding>,
    /// Why an experiment that was called for has no result.
    pub untried: Option<String>,
    /// The tests that something has been said of.
    told: HashSet<String>,
    /// Those whose change an experiment has shown to be in order.
    explained: HashSet<String>,
}

impl Report {
    pub fn add(&mut self, weight: Weight, finding: Finding) {
        let list = match weight {
            Weight::Block => &mut self.findings,
            Weight::Doubt => &mut self.doubts,
        };
        if !list.contains(&finding) {
            list.push(finding);
        }
    }

    /// Only the first word on a test is kept.
    pub fn add_about(&mut self, test: &str, weight: Weight, finding: Finding) {
        if self.told.insert(test.into()) || test.is_empty() {
            self.add(weight, finding);
        }
    }

    pub fn explain(&mut self, test: &str) {
        self.explained.insert(test.into());
    }

    pub fn judged(&self) -> impl Iterator<Item = &str> {
        self.told.iter().chain(&self.explained).map(String::as_str)
    }

    pub fn has_judged(&self, test: &str) -> bool {
        self.told.contains(test) || self.explained.contains(test)
    }
}

impl RuleId {
    /// Whether adding something satisfies the rule. Every other rule wants a change undone.
    pub fn asks_for_more_work(self) -> bool {
        matches!(self, Self::Together | Self::RequireTest)
    }

    pub fn asks_for_a_test(self) -> bool {
        self == Self::RequireTest
    }
}

impl Finding {
    pub(crate) fn new(rule: RuleId, path: &str, message: impl Into<String>) -> Self {
        Self { rule, path: path.into(), message: message.into(), subject: String::new() }
    }

    pub(crate) fn about(self, subject: &str) -> Self {
        Self { subject: text::one_line(subject, 80), ..self }
    }

    /// Whether these words name its subject. A test called `adds` is not named by "it adds a flag",
    /// so the name must be no ordinary word.
    pub(crate) fn is_named_in(&self, words: &str) -> bool {
        let Some(name) = runners::id_parts(&self.subject).next() else { return false };
        let is_inside_a_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let stands_alone = |(at, _): (usize, &str)| {
            !words[..at].ends_with(is_inside_a_name)
                && !words[at + name.len()..].starts_with(is_inside_a_name)
        };
        !name.chars().skip(1).all(char::is_lowercase) && words.match_indices(name).any(stands_alone)
    }

    /// Whether one of these is the same finding, in whichever words.
    pub(crate) fn is_among(&self, others: &[Self]) -> bool {
        others.iter().any(|other| other.key() == self.key())
    }

    /// Tells it from any other finding, on one line: its rule, its file and its subject.
    /// The rest of a message depends on which runs are on record.
    pub fn key(&self) -> String {
        let subject = if self.subject.is_empty() { &self.message } else { &self.subject };
        let key = format!("{} {} {subject}", self.rule, self.path);
        text::printable(&key).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = if self.path.is_empty() { String::new() } else { format!("{}: ", self.path) };
        f.write_str(&text::one_line(&format!("{place}{}", self.message), 300))
    }
}
