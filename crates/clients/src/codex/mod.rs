//! Codex CLI: its events, answers, variables and settings files.

mod answer;
mod endings;
pub(crate) mod environment;
mod event;
pub mod files;
mod payload;
mod tools;
mod transcript;

use std::path::Path;

use agent::{Answer, Reply};
use anyhow::{Context, Result};
use state::Notices;

use self::event::Input;
use self::payload::{EventName, Payload};
use crate::dialect::{Origin, Received};
use crate::{halt, json};

/// Reads what a hook got on stdin.
pub(crate) fn receive(text: &str, notices: &Notices) -> Result<Received> {
    environment::act_as_hook();
    let payload: Payload = json::from_json(text).context("stdin is not a Codex event")?;
    let id = match payload.tool_use_id.as_str() {
        "" => text::digest(text),
        call => format!("{} {call}", payload.name),
    };
    let start = environment::start_folder().unwrap_or_else(|| payload.cwd.clone());
    let input = Input { payload, id, start, notices: notices.clone() };
    let received = Received { events: input.events(), origin: Box::new(input) };
    Ok(halt::by_refusing(received, notices))
}

impl Origin for Input {
    fn reply(&self, answer: Answer) -> Reply {
        if self.payload.name == EventName::PreToolUse
            && let Some(reason) = answer::refusal(&answer)
        {
            // Without this note the refusal is still found, in the transcript.
            let _ = self.open_calls().and_then(|calls| calls.refuse(&self.id, reason));
        }
        answer::reply(&answer, self.payload.name)
    }

    /// Each scope has one file of hooks, and each scope's `--wired` is its own.
    fn copies(&self, _binary: &str, _wired_by: &str, _cwd: &Path) -> usize {
        1
    }
}
