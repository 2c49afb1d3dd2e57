//! From the events around each use of a tool to calls and batches.
//!
//! The client announces all the calls of one reply, runs them at the same time, and tells of each
//! one's end by itself. It gives them no ids, and says nothing after one that was refused.

use std::time::Duration;

use agent::{Call, CallResult, EventKind, Exit, FinishedCall, Oversight, Report, ShellOutcome};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use state::time;

use super::background::Background;
use super::payload::{EventName, Payload};
use super::results::ShellResult;
use super::session::Session;
use super::tools;
use super::transcript::{self, Transcript};
use crate::open_calls::{Earlier, OpenCall, OpenCalls};

/// Those of the agent that an input is about.
pub struct Calls<'a> {
    payload: &'a Payload,
    input: &'a str,
    session: &'a Session,
    open: OpenCalls,
}

/// What is kept of a call until it has ended.
#[derive(Default, Serialize, Deserialize)]
struct Announced {
    batch: Value,
    tool: String,
    abridged_input: Value,
    input_digest: String,
}

impl<'a> Calls<'a> {
    pub fn of(payload: &'a Payload, input: &'a str, session: &'a Session) -> Result<Self> {
        let open = OpenCalls::of(&session.id, &payload.agent_id, session.state.notices())?;
        Ok(Self { payload, input, session, open })
    }

    /// A call is about to run, so those of earlier batches are over.
    pub fn before(&self) -> Vec<EventKind> {
        let Payload { timestamp, tool_name, tool_input, cwd, .. } = self.payload;
        let notices = self.session.state.notices();
        let announced = Announced {
            batch: timestamp.clone(),
            tool: tool_name.clone(),
            abridged_input: tools::abridged(tool_name, tool_input),
            input_digest: digest(tool_input),
        };
        let announce = || {
            self.open.open(self.input, serde_json::to_value(announced)?)?;
            self.open.before(self.input, |open| Announced::from(open).batch != *timestamp)
        };
        // The guards must see the call whatever has become of our notes.
        let earlier = notices.on_error(announce()).unwrap_or_default();
        // No event says whether a person is there, unless they have just said yes to this call.
        let oversight = match self.session.was_asked_about(self.input) {
            Ok(true) => Oversight::Asks,
            _ => Oversight::MayHaveLeft,
        };
        let calls = tools::calls_ahead(tool_name, self.input, tool_input, cwd).into_iter();
        let events = calls.map(|call| EventKind::BeforeCall {
            call: Call { beside: still_running(&earlier), ..call },
            oversight,
        });
        self.unheard_of(&earlier).into_iter().chain(events).collect()
    }

    /// A call has run.
    pub fn after(&self, background: &Background) -> Result<Vec<EventKind>> {
        let Payload { tool_name, tool_input, .. } = self.payload;
        let input_digest = digest(tool_input);
        let is_this = |open: &OpenCall| {
            let announced = Announced::from(open);
            open.refusal.is_none()
                && announced.tool == *tool_name
                && announced.input_digest == input_digest
        };
        let earlier = self.open.before(self.input, is_this)?;
        // Another's hook may have rewritten the call since it was announced.
        let this = earlier.ended.iter().rfind(|open| is_this(open));
        let id = this.map_or(self.input, |open| &open.input);
        let mut events = Vec::new();
        let result = match tool_input["command"].as_str() {
            Some(command) if tool_name == tools::SHELL && self.failure().is_none() => {
                let (outcome, result) = self.shell_outcome(id, this, background)?;
                events.push(EventKind::AfterShell { command: command.to_owned(), outcome });
                result
            }
            _ => self.tools_result(),
        };
        let finished = |call| FinishedCall {
            call: Call { beside: still_running(&earlier), ..call },
            result: result.clone(),
        };
        let calls = tools::calls_made(tool_name, id, tool_input).into_iter().map(finished);
        let refused = earlier.ended.iter().filter(|open| !is_this(open));
        let refused = refused.flat_map(|open| self.refused(open));
        events.push(EventKind::AfterBatch(calls.chain(refused).collect()));
        Ok(events)
    }

    /// The agent has stopped, so all of its calls are over.
    pub fn at_rest(&self) -> Result<Option<EventKind>> {
        Ok(self.unheard_of(&self.open.before(self.input, |_| true)?))
    }

    fn shell_outcome(
        &self,
        id: &str,
        announced: Option<&OpenCall>,
        background: &Background,
    ) -> Result<(ShellOutcome, CallResult)> {
        let result = self.payload.result();
        let ended = match ShellResult::read(result) {
            ShellResult::Ended(ended) => ended,
            ShellResult::Running { shell } => {
                let output = background.follow(id, shell)?;
                let outcome = ShellOutcome::Backgrounded { task: id.to_owned(), output };
                return Ok((outcome, CallResult::Backgrounded(result.to_owned())));
            }
        };
        // After a question, nothing says when the command began.
        let duration = match announced {
            Some(open) if !self.session.was_asked_about(id)? => time::since(open.began),
            _ => Duration::ZERO,
        };
        let exit = ended.exit;
        let seen = CallResult::Returned { exit, output: ended.comparable().to_owned() };
        let output = ended.output.to_owned();
        Ok((ShellOutcome::Ended { exit, output, full_output: ended.saved_in, duration }, seen))
    }

    fn failure(&self) -> Option<&str> {
        (self.payload.name() == EventName::PostToolUseFailure).then_some(&self.payload.error)
    }

    fn tools_result(&self) -> CallResult {
        let Payload { tool_name, tool_input, .. } = self.payload;
        let text = self.failure().unwrap_or(self.payload.result()).to_owned();
        if tool_name == tools::SUBAGENT {
            let is_blank = text.contains("produced no response");
            return CallResult::Delegated(Report { text, is_blank });
        }
        if self.failure().is_none() {
            return CallResult::Returned { exit: Exit::Code(0), output: text };
        }
        // A patch or a server's tool may have written something before it failed.
        let is_all_or_nothing = text::listed("Edit Write Read", tool_name)
            && tools::patch_in(tool_name, tool_input).is_none();
        if is_all_or_nothing {
            CallResult::Refused(text)
        } else {
            CallResult::Returned { exit: Exit::Code(1), output: text }
        }
    }

    /// The batch of the calls whose end no hook was told of. One that is not known to have been
    /// refused is left out: it may have run, where the wiring has no hook after its tool.
    fn unheard_of(&self, earlier: &Earlier) -> Option<EventKind> {
        if earlier.ended.is_empty() {
            return None;
        }
        let refused = earlier.ended.iter().flat_map(|open| self.refused(open));
        Some(EventKind::AfterBatch(refused.collect()))
    }

    fn refused(&self, open: &OpenCall) -> Option<FinishedCall> {
        let Announced { tool, abridged_input, input_digest, .. } = Announced::from(open);
        let by_others = || {
            let transcript = Transcript::read(&self.session.transcript(), transcript::RECENT);
            transcript.refusal(open.began, |input| digest(input) == input_digest)
        };
        let reason = open.refusal.clone().or_else(by_others)?;
        let call = tools::calls_made(&tool, &open.input, &abridged_input).pop()?;
        Some(FinishedCall { call, result: CallResult::Refused(reason) })
    }
}

impl From<&OpenCall> for Announced {
    fn from(open: &OpenCall) -> Self {
        Self::deserialize(&open.call).unwrap_or_default()
    }
}

fn still_running(earlier: &Earlier) -> Vec<String> {
    earlier.running.iter().map(|open| open.input.clone()).collect()
}

fn digest(input: &Value) -> String {
    let mut input = input.clone();
    input.sort_all_objects();
    text::digest(input.to_string())
}
