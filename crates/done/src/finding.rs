//! A rule of the gate that the work broke.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: RuleId,
    pub path: String,
    pub message: String,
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

impl RuleId {
    /// Whether the change is judged more or less harshly if a test was failing at the start.
    pub(crate) fn depends_on_earlier_failures(self) -> bool {
        matches!(
            self,
            Self::TestGone
                | Self::TestSkipped
                | Self::TestWeakened
                | Self::ExpectedRewritten
                | Self::SpecialCase
                | Self::RunnerNarrowed
        )
    }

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
        Self { rule, path: path.into(), message: message.into() }
    }

    /// Tells it from any other finding, on one line: its rule, its file and the test or check that
    /// it names. The rest of a message depends on which runs are on record.
    pub fn key(&self) -> String {
        let subject = self.message.split('`').nth(1).unwrap_or(&self.message);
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
