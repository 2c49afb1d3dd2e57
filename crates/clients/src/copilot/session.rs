//! What one input must know of the earlier ones in its session.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::{Notices, State};

use super::files::LAYOUT;
use super::payload::{EventName, Payload};
use super::tools;

/// In the folder of a subagent that starts others: the id of the person's session.
const BELONGS_TO: &str = "belongs-to";
const FEEDBACK: &str = "stop-feedback.json";
const QUESTIONS: &str = "questions.jsonl";
/// More than are put about one batch of calls.
const RECENT_QUESTIONS: u64 = 8 << 10;
const CAN_INTERRUPT: &str = "can-interrupt";

/// The person's session, also for what happens in a subagent.
#[derive(Clone)]
pub struct Session {
    pub id: String,
    pub state: State,
}

/// Why the last stop was blocked. The client sends it back as if the person had typed it.
#[derive(Serialize, Deserialize)]
struct Feedback {
    reason: String,
    /// The input that brought it back.
    came_as: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Question {
    call: String,
    digest: String,
}

impl Session {
    /// A subagent's events name only the agent that started it.
    pub fn of(payload: &Payload, notices: &Notices) -> Result<Self> {
        let user = State::of_user(notices)?;
        if payload.parent_agent_id.is_empty() {
            let id = payload.session_id.clone();
            return Ok(Self { state: user.session(&id), id });
        }
        let id = match notices
            .on_error(user.session(&payload.parent_agent_id).read(BELONGS_TO))
            .flatten()
        {
            Some(id) => String::from_utf8_lossy(&id).into_owned(),
            None => payload.parent_agent_id.clone(),
        };
        if payload.name() == EventName::PreToolUse && payload.tool_name == tools::SUBAGENT {
            notices.on_error(user.session(&payload.agent_id).write(BELONGS_TO, &id));
        }
        Ok(Self { state: user.session(&id), id })
    }

    /// Only a stop says where it is.
    pub fn transcript(&self) -> PathBuf {
        let folder = LAYOUT.user_folder().unwrap_or_default().join("session-state");
        folder.join(&*text::file_name(&self.id)).join("events.jsonl")
    }

    pub fn note_blocked_stop(&self, reason: &str) -> Result<()> {
        self.state.write_json(FEEDBACK, &Feedback { reason: reason.trim().into(), came_as: None })
    }

    /// Each block comes back once, so the person may paste the same words later.
    pub fn is_stops_feedback(&self, input: &str, prompt: &str) -> Result<bool> {
        let Some(feedback) = self.state.read_json::<Feedback>(FEEDBACK)? else { return Ok(false) };
        if let Some(came_as) = &feedback.came_as {
            return Ok(came_as == input);
        }
        if !prompt.contains(&feedback.reason) {
            return self.state.remove(FEEDBACK).map(|()| false);
        }
        self.state.write_json(FEEDBACK, &Feedback { came_as: Some(input.into()), ..feedback })?;
        Ok(true)
    }

    /// Returns false if this was asked about the call before.
    pub fn note_question(&self, call: &str, question: &str) -> Result<bool> {
        // What follows the finding may differ, once there is a copy.
        let digest = text::digest(question.lines().next().unwrap_or_default());
        self.state.journal(QUESTIONS).extend(RECENT_QUESTIONS, |asked: Vec<Question>| {
            let is_new = !asked.iter().any(|old| old.call == call && old.digest == digest);
            (vec![Question { call: call.into(), digest }], is_new)
        })
    }

    pub fn was_asked_about(&self, call: &str) -> Result<bool> {
        let asked = self.state.journal(QUESTIONS).tail::<Question>(RECENT_QUESTIONS)?;
        Ok(asked.iter().any(|question| question.call == call))
    }

    /// A hook of ours is wired to the one event that can end a turn.
    pub fn note_can_interrupt(&self) -> Result<()> {
        if self.can_interrupt() { Ok(()) } else { self.state.write(CAN_INTERRUPT, "") }
    }

    pub fn can_interrupt(&self) -> bool {
        self.state.age(CAN_INTERRUPT).is_some()
    }
}
