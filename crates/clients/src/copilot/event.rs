//! From the client's payload to neutral events.

use agent::{EventKind, Finish, Finishing, Report};
use anyhow::Result;

use super::background::Background;
use super::calls::Calls;
use super::payload::{EventName, Payload};
use super::session::Session;
use super::tools;
use super::transcript::Transcript;

/// How the news that work in the background has ended begins, which arrives as a prompt.
const NOTIFICATION: &str = "<system_notification>";
/// How the prompt begins with which autopilot mode sends the agent on.
const AUTOPILOT: &str = "You have not yet marked the task as complete";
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
            let prompt = &payload.prompt;
            if prompt.trim_start().starts_with(NOTIFICATION) {
                // It names no agent by the id that hooks know.
                let report = Report { text: String::new(), is_blank: true };
                events.push(EventKind::BackgroundEnded { tasks: Vec::new(), report });
            } else if !prompt.starts_with(AUTOPILOT)
                && notices.on_error(session.is_stops_feedback(input, prompt)) != Some(true)
            {
                events.push(EventKind::Prompt(prompt.clone()));
            }
        }
        // The client ignores a blocked stop after this call, so it is the moment to judge.
        EventName::PreToolUse if is_main && payload.tool_name == tools::TASK_COMPLETE => {
            let summary = payload.tool_input["summary"].as_str().unwrap_or_default();
            let what = Finishing::Answer(vec![summary.into()]);
            events.push(EventKind::Finish(Finish { what, message: String::new() }));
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
                events.push(turns_end(payload));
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

/// A stop that the transcript does not tell of is judged as one with no last message.
fn turns_end(payload: &Payload) -> EventKind {
    let time = payload.timestamp.as_str().and_then(|time| time.parse().ok());
    let logged = payload.transcript_path.as_deref().zip(time);
    let transcript = logged.and_then(|(path, time)| Transcript::up_to_stop(path, time));
    let transcript = transcript.unwrap_or_default();
    let what =
        if transcript.has_subagent_at_work() { Finishing::WaitingTurn } else { Finishing::Turn };
    EventKind::Finish(Finish { what, message: transcript.last_message() })
}
