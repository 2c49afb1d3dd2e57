//! What a test run came to.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// At least one test ran, none failed, and no verdict was cut off.
    Passed,
    Failed,
    /// The runner found nothing to run, or skipped all it found.
    NoTests,
    #[default]
    Unknown,
}

/// Why a run failed. Of several, the first in this order stands for the run, so a run is blamed on
/// the environment only if editing source would fix none of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Compile,
    Assertion,
    Timeout,
    Environment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    pub id: String,
    pub outcome: Outcome,
}

/// One failing test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub id: String,
    pub class: Class,
    /// A few lines of the runner's message, with the expected and actual values. May be empty.
    pub excerpt: String,
    /// Equal when the same test fails in the same way.
    pub signature: String,
}

/// Something that kept tests from running: a compiler's error, a file that would not load, a
/// missing tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildError {
    /// As printed: absolute, or relative to where the tool ran.
    pub file: Option<String>,
    pub class: Class,
    pub message: String,
    pub signature: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    pub status: Status,
    /// Only for a failed run, and only if its output shows why.
    pub class: Option<Class>,
    /// The runners whose output was recognised.
    pub runners: Vec<String>,
    /// Counts are `None` where the output does not give them.
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    pub skipped: Option<u32>,
    /// Set for every failed run. Survives timings, addresses, temp paths, order and shifted lines.
    pub signature: Option<String>,
    /// Every test that the output names. Quiet reporters name only the failing ones.
    pub tests: Vec<Test>,
    pub failures: Vec<Failure>,
    pub build_errors: Vec<BuildError>,
    /// The run reached its end, and `failures` has every test that failed.
    pub complete: bool,
    /// It has build errors, and reached its end all the same.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub went_past_errors: bool,
    /// The runner went through its tests without saying how many, as Gradle does when all pass.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untold: bool,
}

impl TestResult {
    /// The outcome of a test that this or another run named, if this run named it too.
    pub fn outcome_of(&self, id: &str) -> Option<Outcome> {
        let exact = self.tests.iter().find(|test| test.id == id);
        exact
            .or_else(|| self.tests.iter().find(|test| same_test(&test.id, id)))
            .map(|test| test.outcome)
    }

    /// A copy that names no more than `most` tests, the failing ones first.
    pub(crate) fn abridged(&self, most: usize) -> Self {
        TestResult {
            runners: self.runners.clone(),
            signature: self.signature.clone(),
            tests: self.tests.iter().take(most).cloned().collect(),
            failures: self.failures.iter().take(most).cloned().collect(),
            build_errors: self.build_errors.iter().take(most).cloned().collect(),
            complete: self.complete && self.tests.len() <= most,
            ..*self
        }
    }

    /// One line, such as `failed (assertion): 2 failed, 4 passed`.
    pub fn headline(&self) -> String {
        if let (Status::Passed, Some(passed @ 1..)) = (self.status, self.passed) {
            let skipped = self.skipped.filter(|&n| n > 0).map(|n| format!(", {n} skipped"));
            let tests = text::count(passed as usize, "test");
            return format!("passed: {tests}{}", skipped.unwrap_or_default());
        }
        let class = self.class.map(|class| format!(" ({class})")).unwrap_or_default();
        let counts: Vec<String> =
            [(self.failed, "failed"), (self.passed, "passed"), (self.skipped, "skipped")]
                .iter()
                .filter_map(|(count, word)| count.filter(|&n| n > 0).map(|n| format!("{n} {word}")))
                .collect();
        format!(
            "{}{class}{}{}",
            self.status,
            if counts.is_empty() { "" } else { ": " },
            counts.join(", ")
        )
    }

    /// The build errors and failing tests with their messages, in at most `max_lines` lines.
    pub fn details(&self, max_lines: usize) -> String {
        let builds = self
            .build_errors
            .iter()
            .map(|error| (error.file.as_deref().unwrap_or("error"), &error.message));
        let entries: Vec<_> = builds
            .chain(self.failures.iter().map(|failure| (failure.id.as_str(), &failure.excerpt)))
            .collect();
        let shown = entries.len().min((max_lines.saturating_sub(1) / 4).max(1));
        let each = max_lines.saturating_sub(1) / shown.max(1);
        let mut lines = Vec::new();
        for (name, message) in &entries[..shown] {
            lines.push(format!("- {name}"));
            lines.extend(
                message.lines().take(each.saturating_sub(1)).map(|line| format!("    {line}")),
            );
        }
        if shown < entries.len() {
            lines.push(format!("- and {} more", entries.len() - shown));
        }
        lines.join("\n")
    }
}

/// The parts of a test's id from its own name outwards, whichever way the runner joins them.
pub fn id_parts(id: &str) -> impl Iterator<Item = &str> {
    id.rsplit([':', '.', '#', '>', '$']).map(str::trim).filter(|part| !part.is_empty())
}

/// Whether two ids may name one test. Reporters differ in how much of the file and suite they
/// print.
pub fn same_test(a: &str, b: &str) -> bool {
    let parts_agree = || id_parts(a).zip(id_parts(b)).all(|(a, b)| a == b);
    !a.is_empty() && !b.is_empty() && (parts_agree() || spells_out(a, b) || spells_out(b, a))
}

/// Whether `title` is `calc adds` and `id` is `a.test.js > calc > adds`, as jest's report and its
/// console have them.
fn spells_out(title: &str, id: &str) -> bool {
    let mut rest = title;
    for part in id.rsplit(" > ") {
        match rest.strip_suffix(part) {
            Some("") => return true,
            Some(before) if before.ends_with(' ') => rest = before.trim_end(),
            _ => return false,
        }
    }
    false
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Status::Passed => "passed",
            Status::Failed => "failed",
            Status::NoTests => "no tests ran",
            Status::Unknown => "unknown",
        })
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Class::Compile => "compile",
            Class::Assertion => "assertion",
            Class::Timeout => "timeout",
            Class::Environment => "environment",
        })
    }
}
