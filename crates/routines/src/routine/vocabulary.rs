//! The names that a routine's templates and steps may use.

use formats::artifacts::Artifact;
use loops::ATTEMPTS_FILE;

/// What `reads` may name, besides an earlier step.
pub const ARTIFACTS: [&str; 8] = [
    "request",
    "diff",
    "checks",
    "checklist",
    Artifact::Plan.file(),
    Artifact::Changes.file(),
    Artifact::Review.file(),
    ATTEMPTS_FILE,
];
/// What every template may use, besides the parameters and the earlier steps.
pub const FACTS: [&str; 4] = ["diff", "files", "suppressions", "time"];
/// Variables that exist in some places only.
pub const LOCALS: [&str; 3] = ["item", "this", "it"];
pub const DIFF_FIELDS: &[&str] = &["text", "added", "files"];
pub const STEP_FIELDS: &[&str] = &[
    "ran", "ok", "problem", "item", "answer", "page", "changed", "passed", "passing", "output",
    "lines", "each",
];

/// A name as a template spells it.
pub fn variable(name: &str) -> String {
    name.replace('-', "_")
}
