//! GitHub Copilot CLI. It loads hooks of its own and those of Claude Code's project settings, and
//! runs an event's hooks one after the other, up to the first that refuses.

mod answer;
mod background;
mod calls;
pub(crate) mod environment;
mod event;
pub mod files;
mod payload;
mod results;
mod session;
mod tools;
mod transcript;

use std::path::Path;

use agent::{Agent, Answer, Decision, Event, EventKind, Reply};
use anyhow::{Context, Result};
use state::Notices;

pub(crate) use self::answer::to_person;
use self::payload::{EventName, Payload};
use self::session::Session;
use crate::dialect::{Origin, Received, ReceivedEvent};
use crate::open_calls::OpenCalls;
use crate::{halt, json};

/// One input, as far as its answer depends on it.
struct Input {
    name: EventName,
    identity: String,
    agent: Agent,
    session: Session,
}

/// Reads what a hook got on stdin. `has_own_wiring` is false if Claude Code's settings started it.
pub(crate) fn receive(input: &str, has_own_wiring: bool, notices: &Notices) -> Result<Received> {
    let payload: Payload = json::from_json(input).context("stdin is not a Copilot CLI event")?;
    let input = Input {
        name: payload.name(),
        identity: payload.identity(),
        agent: Agent { id: payload.agent_id.clone(), name: payload.agent_type.clone() },
        session: Session::of(&payload, notices)?,
    };
    if input.name == EventName::PermissionRequest {
        notices.on_error(input.session.note_can_interrupt());
    }
    let kinds = event::events(&payload, &input.identity, &input.session, has_own_wiring)?;
    let events = kinds.into_iter().map(|kind| ReceivedEvent {
        identity: Some(format!("{} {}", input.identity, part(&kind))),
        event: Event {
            session: input.session.id.clone(),
            cwd: payload.cwd.clone(),
            agent: input.agent.clone(),
            kind,
        },
    });
    // A call that is refused now would never get to the event that can end the turn.
    let awaits_interrupt = input.name == EventName::PreToolUse
        && text::listed(tools::NEEDING_PERMISSION, &payload.tool_name)
        && input.session.can_interrupt()
        && input.halt().is_some();
    let received = Received { events: events.collect(), origin: Box::new(input) };
    Ok(if awaits_interrupt { received } else { halt::by_refusing(received, notices) })
}

/// Tells the events of one input from each other. Not every hook gets all of them.
fn part(kind: &EventKind) -> String {
    match kind {
        EventKind::BeforeCall { call, .. } => format!("{} {:?}", call.digest, call.purpose()),
        EventKind::BackgroundEnded { tasks, .. } => format!("{} ended", tasks.len()),
        other => format!("{:?}", std::mem::discriminant(other)),
    }
}

impl Input {
    /// Why the agent has been halted, if it has.
    fn halt(&self) -> Option<String> {
        self.session.state.notices().on_error(halt::standing(&self.session.state, &self.agent))?
    }

    /// Keeps what later inputs must know of an answer.
    fn note(&self, answer: &mut Answer) -> Result<()> {
        let Self { session, identity, agent, .. } = self;
        match (&answer.decision, self.name) {
            (Some(Decision::Block(reason)), EventName::Stop) => session.note_blocked_stop(reason),
            (Some(Decision::Block(reason)), EventName::PreToolUse) => {
                OpenCalls::of(&session.id, &agent.id, session.state.notices())?
                    .refuse(identity, reason)
            }
            (Some(Decision::Ask(question)), EventName::PreToolUse) => {
                // A guard that is wired twice runs again only after the person's yes.
                if !session.note_question(identity, question)? {
                    answer.decision = None;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

impl Origin for Input {
    fn reply(&self, mut answer: Answer) -> Reply {
        if self.name == EventName::PermissionRequest {
            answer.decision = self.halt().map(Decision::Halt);
        }
        if let Err(error) = self.note(&mut answer) {
            answer = answer.tell_person(format!("Tenterhooks: {error:#}"));
        }
        answer::reply(answer, self.name)
    }

    /// Never asked, since every event has an identity.
    fn copies(&self, _binary: &str, _wired_by: &str, _cwd: &Path) -> usize {
        1
    }

    fn runs_hooks_in_turn(&self) -> bool {
        true
    }
}
