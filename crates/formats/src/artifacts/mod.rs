//! The files through which one role hands over to the next. A mistake in one is worded for its
//! author to mend.

mod changes;
mod plan;
mod review;

use std::path::Path;

use serde::{Deserialize, Serialize};
use state::STATE_FOLDER;

pub use self::changes::{Changes, FileChange};
pub use self::plan::{Plan, Task, waves};
pub use self::review::{Finding, Review, Severity, Verdict, Wrong};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Artifact {
    #[serde(rename = "plan.md")]
    Plan,
    #[serde(rename = "changes.json")]
    Changes,
    #[serde(rename = "review-report.md")]
    Review,
}

impl Artifact {
    pub const ALL: [Self; 3] = [Self::Plan, Self::Changes, Self::Review];

    /// Its name in `.agent-workspace/`.
    pub const fn file(self) -> &'static str {
        match self {
            Self::Plan => "plan.md",
            Self::Changes => "changes.json",
            Self::Review => "review-report.md",
        }
    }

    /// The artifact that lives at a path in the project.
    pub fn at(path: &str) -> Option<Self> {
        let name = path.strip_prefix(STATE_FOLDER)?.strip_prefix('/')?;
        Self::ALL.into_iter().find(|artifact| artifact.file().eq_ignore_ascii_case(name))
    }
}

/// The path from the project's `root`, however an agent wrote it.
pub fn path_in<'a>(path: &'a str, root: &Path) -> &'a str {
    Path::new(path)
        .strip_prefix(root)
        .ok()
        .and_then(Path::to_str)
        .unwrap_or(path)
        .trim_start_matches("./")
}

/// The value of a line such as `Verify: x`, `- **verify:** x` or `## Verify: x`.
fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (label, value) = line.split_once([':', '：']).filter(|_| !line.starts_with(' '))?;
    let named = label.trim_matches(['#', '-', '*', ' ']).eq_ignore_ascii_case(name);
    named.then(|| value.strip_prefix("**").unwrap_or(value).trim())
}

/// Indented, so that no line of it reads as a heading or a field.
fn prose(text: &str) -> String {
    text.trim().lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect()
}

fn add_prose(text: &mut String, line: &str) {
    *text += line.strip_prefix("  ").unwrap_or(line);
    text.push('\n');
}

fn flat(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
