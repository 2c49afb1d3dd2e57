//! From the client's payload to neutral events.

use std::path::{Path, PathBuf};

use agent::{Agent, Event, EventKind, Finish, Finishing, Oversight, Tool};
use anyhow::Result;
use state::{Notices, State};

use super::endings::{Ending, Endings};
use super::payload::{EventName, Payload};
use super::tools::ToolUse;
use crate::dialect::ReceivedEvent;
use crate::open_calls::OpenCalls;

/// One input of a hook.
pub struct Input {
    pub payload: Payload,
    /// The same in each hook that gets it.
    pub id: String,
    /// The session's folder.
    pub start: PathBuf,
    pub notices: Notices,
}

impl Input {
    /// Those about earlier calls come first. If our notes on them fail, a call is still judged.
    pub fn events(&self) -> Vec<ReceivedEvent> {
        let announced = (self.payload.name == EventName::PreToolUse)
            .then(|| ToolUse::of(&self.payload, &self.start));
        let endings = self.notices.on_error(self.endings(announced.as_ref())).unwrap_or_default();
        let ended = |Ending { kind, cwd, identity }| self.event(kind, &cwd, Some(identity));
        let mut events = Vec::from_iter(endings.events.into_iter().map(ended));
        match announced {
            Some(tool_use) => events.extend(self.before_call(&tool_use, endings.has_company)),
            None => events.push(self.event(self.kind(), &self.payload.cwd, None)),
        }
        events
    }

    pub fn open_calls(&self) -> Result<OpenCalls> {
        OpenCalls::of(&self.payload.session_id, &self.payload.agent_id, &self.notices)
    }

    fn endings(&self, announced: Option<&ToolUse>) -> Result<Endings> {
        use EventName::*;
        let calls = self.open_calls()?;
        match self.payload.name {
            PreToolUse | PostToolUse | Stop | SubagentStop => {}
            UserPromptSubmit => return calls.forget(|_| true).map(|()| Endings::default()),
            SessionStart | SubagentStart | Interrupt | Other => return Ok(Endings::default()),
        }
        // A patch that was typed as a command takes that command's place.
        if let Some(command) = &self.payload.parent_tool_use_id {
            calls.forget(|open| open.call["id"] == **command)?;
        }
        if let Some(tool_use) = announced {
            calls.open(&self.id, serde_json::to_value(tool_use)?)?;
        }
        let session = State::of_user(&self.notices)?.session(&self.payload.session_id);
        Endings::find(&calls, &self.id, &self.payload, &session)
    }

    fn before_call(&self, tool_use: &ToolUse, has_company: bool) -> Vec<ReceivedEvent> {
        let mut events = Vec::new();
        for (number, mut call) in tool_use.calls_ahead().into_iter().enumerate() {
            // Otherwise the opening of one would be taken for the end of the other.
            if let Tool::Shell(shell) = &mut call.tool {
                shell.in_background = has_company;
            }
            // The client cannot ask, even when a person is there.
            let kind = EventKind::BeforeCall { call, oversight: Oversight::Nobody };
            events.push(self.event(
                kind,
                &tool_use.judged_in,
                Some(format!("{} {number}", self.id)),
            ));
        }
        events
    }

    fn kind(&self) -> EventKind {
        let Payload { name, source, prompt, last_assistant_message, .. } = &self.payload;
        let finish =
            |what| EventKind::Finish(Finish { what, message: last_assistant_message.clone() });
        match name {
            EventName::SessionStart => EventKind::SessionStart { compacted: source == "compact" },
            // With some models a subagent's task comes as a prompt, though no person spoke.
            EventName::UserPromptSubmit if !self.payload.agent_id.is_empty() => EventKind::Other,
            EventName::UserPromptSubmit => EventKind::Prompt(prompt.clone()),
            // A subagent that still works does not wake its parent, so no later stop is sure to come.
            EventName::Stop => finish(Finishing::Turn),
            EventName::SubagentStart => EventKind::SubagentStart,
            EventName::SubagentStop => finish(Finishing::Subagent),
            EventName::Interrupt => EventKind::Interrupted,
            EventName::PreToolUse | EventName::PostToolUse | EventName::Other => EventKind::Other,
        }
    }

    fn event(&self, kind: EventKind, cwd: &Path, identity: Option<String>) -> ReceivedEvent {
        let Payload { session_id, agent_id, agent_type, .. } = &self.payload;
        let agent = Agent { id: agent_id.clone(), name: agent_type.clone() };
        let event = Event { session: session_id.clone(), cwd: cwd.to_owned(), agent, kind };
        ReceivedEvent { event, identity }
    }
}
