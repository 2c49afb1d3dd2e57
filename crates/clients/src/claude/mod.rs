//! Claude Code: its events, answers, variables, settings files and headless runs.

mod answer;
pub mod editing;
pub(crate) mod environment;
mod event;
pub mod files;
pub mod headless;
pub mod launch;
mod mcp;
pub mod mistakes;
mod notification;
mod payload;
mod results;
mod schedule;
pub(crate) mod settings;
pub mod simulated;
mod tools;
pub mod wiring;

use std::path::{Path, PathBuf};

use agent::{Answer, Event, EventKind, Reply};
use anyhow::{Context, Result};
use state::Notices;

pub use self::environment::PROJECT_DIR;
pub use self::headless::{OLDEST_CLIENT, PROGRAM};
use self::payload::{EventName, Payload};

/// What people call the client.
pub const NAME: &str = "Claude Code";
/// What a person types to get its latest version.
pub const UPDATE_COMMAND: &str = "claude update";

/// What is needed to answer the event that was received.
#[derive(Debug)]
pub struct Origin {
    name: EventName,
    /// The same for each hook that gets this event. `None` if the client gives it no id.
    pub identity: Option<String>,
}

/// Reads what a hook got on stdin.
pub fn receive(json: &str, notices: &Notices) -> Result<(Event, Origin)> {
    let payload: Payload = payload::from_json(json).context("stdin is not a Claude Code event")?;
    let origin = Origin { name: payload.name, identity: event::identity(&payload) };
    notices.on_error(schedule::note(&payload, notices));
    let is_wake_up =
        payload.name == EventName::UserPromptSubmit && schedule::is_wake_up(&payload, notices);
    let mut event = event::event(payload);
    if is_wake_up && matches!(event.kind, EventKind::Prompt(_)) {
        event.kind = EventKind::WakeUp;
    }
    Ok((event, origin))
}

impl Origin {
    pub fn reply(&self, answer: Answer) -> Reply {
        answer::reply(answer, self.name)
    }

    /// How many processes of `binary` get this event with the same `--wired`. It reads files.
    pub fn copies(&self, binary: &str, wired_by: &str, cwd: &Path) -> usize {
        settings::copies(binary, wired_by, &self.name.to_string(), cwd)
    }
}

/// The folder that a session is in, from what the client gives its status line on stdin.
pub fn status_line_folder(json: &str) -> Option<PathBuf> {
    payload::from_json::<Payload>(json).ok().map(|payload| payload.cwd)
}
