//! `[[check]]`: one command of the Definition of Done.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::globs::Globs;
use crate::span::Span;

const DEFAULT_TIMEOUT: Span = Span::seconds(30 * 60);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    pub kind: CheckKind,
    /// A shell command. `{files}` stands for the changed files.
    pub run: String,
    /// Run only when something here changed. Default: anything in the project.
    #[serde(default)]
    pub paths: Globs,
    /// The folder to run in, relative to the project.
    #[serde(default)]
    pub cwd: PathBuf,
    /// When to give up and kill it. Default: 30 minutes.
    pub timeout: Option<Span>,
    #[serde(default)]
    pub when: When,
}

impl Check {
    pub const FILES: &str = "{files}";

    pub fn new(name: &str, kind: CheckKind, run: &str) -> Self {
        let (paths, cwd) = (Globs::default(), PathBuf::new());
        Self {
            name: name.into(),
            kind,
            run: run.into(),
            paths,
            cwd,
            timeout: None,
            when: When::Stop,
        }
    }

    pub fn time_limit(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT).0
    }

    pub fn takes_files(&self) -> bool {
        self.run.contains(Self::FILES)
    }

    /// Whether a change to `path` calls for this check. A neighbour in the same repository counts
    /// only if named.
    pub fn covers(&self, path: &str) -> bool {
        let is_neighbour = |path: &str| path.starts_with("../");
        let in_reach =
            !is_neighbour(path) || self.paths.written().iter().any(|pattern| is_neighbour(pattern));
        in_reach && (self.paths.is_empty() || self.paths.matches(path))
    }
}

/// How a check's output is read. Of checks that have never run, the earlier kind runs first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CheckKind {
    Lint,
    Types,
    Build,
    Test,
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// Whenever an agent stops after changing something.
    #[default]
    Stop,
    /// Only for tasks, routines and `tenter check`.
    Task,
}
