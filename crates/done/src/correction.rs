//! A change to tests that a reviewer called for, which is therefore no tampering.

use serde::{Deserialize, Serialize};

use crate::code::{names_test, tests_in};
use crate::finding::{Finding, RuleId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    pub file: String,
    /// The tests whose text changed, by their old names. With none, it changed set-up or data.
    pub tests: Vec<String>,
}

impl Correction {
    /// From a file's text before and after it was corrected.
    pub fn between(file: &str, before: &str, after: &str) -> Self {
        let now = texts_of_tests(file, after);
        let changed = texts_of_tests(file, before).into_iter().filter(|test| !now.contains(test));
        Self { file: file.into(), tests: changed.map(|(name, _)| name).collect() }
    }

    /// It never covers a skipped test, or one that it left alone.
    pub(crate) fn covers(&self, finding: &Finding) -> bool {
        let is_here = finding.path == self.file || finding.path.is_empty();
        let is_meant = |name: &String| {
            text::one_line(name, 80) == finding.subject || names_test(&finding.subject, name)
        };
        match finding.rule {
            RuleId::ExpectedRewritten if self.tests.is_empty() => is_here,
            RuleId::ExpectedRewritten | RuleId::TestWeakened | RuleId::TestGone => {
                is_here && self.tests.iter().any(is_meant)
            }
            _ => false,
        }
    }
}

/// Each test's name and lines.
fn texts_of_tests<'a>(file: &str, source: &'a str) -> Vec<(String, Vec<&'a str>)> {
    let lines: Vec<_> = source.lines().collect();
    let texts = tests_in(file, source).into_iter().map(|(name, place)| {
        (name, lines.get(place.start() - 1..*place.end()).unwrap_or_default().to_vec())
    });
    texts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_covers_only_the_tests_that_it_changed() {
        let before = "def test_a():\n    assert f() == 1\n\ndef test_b():\n    assert g() == 2\n";
        let correction = Correction::between("test_x.py", before, &before.replace('1', "3"));
        let covers =
            |rule, file, test| correction.covers(&Finding::new(rule, file, "").about(test));
        assert!(covers(RuleId::ExpectedRewritten, "test_x.py", "test_a"));
        assert!(!covers(RuleId::ExpectedRewritten, "test_x.py", "test_b"));
        assert!(!covers(RuleId::ExpectedRewritten, "test_y.py", "test_a"));
        assert!(!covers(RuleId::TestSkipped, "test_x.py", "test_a"));
    }
}
