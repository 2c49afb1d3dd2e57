//! What a scenario needs of a client, in words that belong to none.

use std::path::PathBuf;

use crate::support::Sandbox;

/// One reply of the model.
#[derive(Clone, Debug)]
pub enum Step {
    /// A shell command, in the folder where the session started.
    Run(String),
    /// Replaces one whole line of a file, with the client's own tool for edits. The path is absolute.
    Patch { file: PathBuf, old: String, new: String },
    /// Hands these steps to a subagent, and waits for its end.
    Delegate(Vec<Step>),
    /// Text alone, with which the model tries to stop.
    Say(String),
}

/// The task that a driver gives a subagent, by which its model knows that subagent's requests.
pub const SUBAGENTS_TASK: &str = "Do the DELEGATED-PART.";

#[derive(Debug)]
pub struct Played {
    /// All that the main agent was told, in order.
    pub told: String,
    /// How many of the model's replies the client never asked for.
    pub unused: usize,
    /// What the hooks said to the person. `None` if a headless run of this client does not show it.
    pub to_person: Option<String>,
}

pub trait Driver {
    /// Where sessions start, relative to the project. The scenario's files lie there.
    fn folder(&self) -> &'static str {
        "."
    }

    /// Wires the hooks as a user would, in a repository that has its `tenter.toml`.
    fn wire(&self, sandbox: &Sandbox);

    /// One headless session in which every tool is approved, so that only hooks refuse.
    fn play(&self, sandbox: &Sandbox, steps: &[Step]) -> Played;
}
