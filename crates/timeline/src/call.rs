//! Anything that may write: an agent's call, or something that we run ourselves.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};

const LONGEST_LABEL: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// What a person types after `tenter undo`.
    pub id: String,
    pub time: Timestamp,
    /// The command, or the tool and its file, with secrets redacted.
    pub label: String,
    pub purpose: Purpose,
    #[serde(flatten)]
    pub by: Actor,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<Turn>,
    /// It was started to run beside the agent's other calls, as a server is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_background: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// An agent's command, or a tool that may do anything.
    Command,
    /// An agent's edit, which spells out what it writes.
    Edit,
    /// A check or a verifier.
    Check,
    /// A routine's own command.
    Step,
    /// An undo or a rollback.
    Undo,
}

/// On whose behalf a call runs. All is empty for what a person starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Actor {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub session: String,
    /// A subagent's id.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub agent: String,
    /// The routine's run that it belongs to.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub run: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub began: Timestamp,
    /// The start of the person's prompt, with secrets redacted.
    pub prompt: String,
}

/// Where a call may write.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// Absolute, with symlinks resolved. A folder stands for all that it holds.
    pub named: BTreeSet<PathBuf>,
    /// Whether it may write elsewhere too.
    pub anywhere: bool,
    /// It has run already, so no look is taken before it.
    pub has_run: bool,
    /// The ids of the agent's calls that run at the same time.
    pub beside: Vec<String>,
}

impl Reach {
    pub fn anywhere() -> Self {
        Self { anywhere: true, ..Self::default() }
    }

    /// For a call that is first heard of when it has run.
    pub fn since_last_look() -> Self {
        Self { has_run: true, ..Self::anywhere() }
    }

    pub fn only(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { named: paths.into_iter().collect(), ..Self::default() }
    }
}

impl Call {
    /// Every hook that gives the same `key` gets the same id.
    pub fn new(key: &str, label: &str, purpose: Purpose, by: Actor) -> Self {
        Self {
            id: Self::id_of(key),
            time: time::now(),
            label: Self::label_of(label),
            purpose,
            by,
            turn: None,
            in_background: false,
        }
    }

    /// One that we make ourselves.
    pub fn own(label: &str, purpose: Purpose, by: Actor) -> Self {
        let key = format!("{} {:?} {label}", std::process::id(), time::now());
        Self::new(&key, label, purpose, by)
    }

    pub fn label_of(command: &str) -> String {
        // Cut generously first, so that the last cut cannot halve a secret out of recognition.
        let label = text::redact(&text::clip(command, 4 * LONGEST_LABEL));
        text::clip(&label, LONGEST_LABEL).into_owned()
    }

    pub fn id_of(key: &str) -> String {
        text::digest(key)[..8].to_owned()
    }

    pub fn is_agents(&self) -> bool {
        matches!(self.purpose, Purpose::Command | Purpose::Edit)
    }
}

impl Actor {
    /// An agent of a session, in the run that started this process if one did.
    pub fn agent(session: &str, agent: &str) -> Self {
        let run = state::current_run().map(|folder| Self::run(&folder)).unwrap_or_default();
        Self { session: session.to_owned(), agent: agent.to_owned(), ..run }
    }

    /// Whoever started this command: an agent, or else a person.
    pub fn caller() -> Self {
        Self::agent(&clients::calling_session().unwrap_or_default(), "")
    }

    /// The run whose records are in `folder`.
    pub fn run(folder: &std::path::Path) -> Self {
        let run = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { run, ..Self::default() }
    }

    /// The agents of one session work as one, and so do all the sessions and steps of one run.
    pub fn works_with(&self, other: &Self) -> bool {
        let same = |ours: &str, theirs: &str| !ours.is_empty() && ours == theirs;
        same(&self.session, &other.session) || same(&self.run, &other.run)
    }
}
