//! From the client's payload to neutral events.

use agent::{EventKind, Finish, Finishing};
use anyhow::Result;

use super::background::Background;
use super::calls::Calls;
use super::payload::{EventName, Payload};
use super::session::Session;
use super::tools;
use super::transcript::{self, Transcript};

/// How the news that work in the background has ended begins, which arrives as a prompt.
const NOTIFICATION: &str = "<system_notification>";
/// After these tools, each wiring has every hook that follows a command in the background.
const SHELL_TOOLS: &str = "Bash read_bash";

/// `has_own_wiring` is false for a hook that Claude Code's settings started.
pub fn events(
    payload: &Payload,
    input: &str,
    session: &Session,
    has_own_wiring: bool,
) -> Result<Vec<EventKind>> {
    let calls = Calls::of(payload, input, session)?;
    let background = Background::of(payload, session)?;
    let notices = session.state.notices();
    let loose_ends = || {
        let ends = [calls.at_rest(), background.ended(input, "")];
        ends.into_iter().filter_map(|end| notices.on_error(end)?).collect::<Vec<_>>()
    };
    let is_main = payload.agent_id.is_empty();
    let mut events = Vec::new();
    match payload.name() {
        EventName::SessionStart => events.push(EventKind::SessionStart { compacted: false }),
        // In a subagent it is the task, or the feedback of its own stop.
        EventName::UserPromptSubmit if is_main => {
            events.extend(loose_ends());
            let is_machines = payload.prompt.trim_start().starts_with(NOTIFICATION)
                || notices.on_error(session.is_stops_feedback(input, &payload.prompt))
                    == Some(true);
            if !is_machines {
                events.push(EventKind::Prompt(payload.prompt.clone()));
            }
        }
        EventName::PreToolUse => events.extend(calls.before()),
        EventName::PostToolUse | EventName::PostToolUseFailure => {
            if text::listed(SHELL_TOOLS, &payload.tool_name) {
                let is_look = payload.tool_name != tools::SHELL;
                events
                    .extend(background.ended(input, if is_look { payload.result() } else { "" })?);
            }
            events.extend(calls.after(&background)?);
        }
        EventName::Stop => {
            // Claude Code's settings run only the gate here, so there they wait for the next prompt.
            if has_own_wiring {
                events.extend(loose_ends());
            }
            // A subagent's own event follows.
            if is_main {
                events.push(turns_end(payload, session));
            }
        }
        EventName::SubagentStart => events.push(EventKind::SubagentStart),
        EventName::SubagentStop => {
            let message = payload.last_assistant_message.clone();
            events.push(EventKind::Finish(Finish { what: Finishing::Subagent, message }));
        }
        EventName::UserPromptSubmit | EventName::PermissionRequest | EventName::Other => {}
    }
    Ok(events)
}

fn turns_end(payload: &Payload, session: &Session) -> EventKind {
    let path = payload.transcript_path.clone().unwrap_or_else(|| session.transcript());
    let transcript = Transcript::read(&path, transcript::WHOLE);
    let what =
        if transcript.has_subagent_at_work() { Finishing::WaitingTurn } else { Finishing::Turn };
    EventKind::Finish(Finish { what, message: transcript.last_message() })
}
