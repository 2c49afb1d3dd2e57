//! Claude Code: its events, answers, variables, settings files and headless runs.

pub(crate) mod answer;
pub mod editing;
pub(crate) mod environment;
mod event;
pub mod files;
pub mod headless;
pub mod launch;
pub mod mistakes;
mod notification;
pub(crate) mod payload;
pub mod plugin;
mod results;
mod schedule;
pub(crate) mod settings;
pub(crate) mod tools;
pub mod wiring;

use std::path::{Path, PathBuf};

use agent::{Answer, EventKind, Reply};
use anyhow::{Context, Result};
use state::Notices;

pub use self::environment::PROJECT_DIR;
pub use self::headless::{OLDEST_CLIENT, PROGRAM};
use self::payload::{EventName, Payload};
use crate::client::Client;
use crate::dialect::{Origin, Received, ReceivedEvent};
use crate::json;

/// What people call the client.
pub const NAME: &str = Client::Claude.name();
/// What a person types to get its latest version.
pub const UPDATE_COMMAND: &str = "claude update";

/// Reads what a hook got on stdin.
pub(crate) fn receive(input: &str, notices: &Notices) -> Result<Received> {
    let payload: Payload = json::from_json(input).context("stdin is not a Claude Code event")?;
    let origin = Box::new(payload.name);
    let identity = event::identity(&payload);
    notices.on_error(schedule::note(&payload, notices));
    let is_wake_up =
        payload.name == EventName::UserPromptSubmit && schedule::is_wake_up(&payload, notices);
    let mut event = event::event(payload);
    if is_wake_up && matches!(event.kind, EventKind::Prompt(_)) {
        event.kind = EventKind::WakeUp;
    }
    Ok(Received { events: vec![ReceivedEvent { event, identity }], origin })
}

impl Origin for EventName {
    fn reply(&self, answer: Answer) -> Reply {
        answer::reply(answer, *self)
    }

    fn copies(&self, binary: &str, wired_by: &str, cwd: &Path) -> usize {
        settings::copies(binary, wired_by, &self.to_string(), cwd)
    }
}

/// The folder that a session is in, from what the client gives its status line on stdin.
pub fn status_line_folder(json: &str) -> Option<PathBuf> {
    json::from_json::<Payload>(json).ok().map(|payload| payload.cwd)
}
