//! Cursor and VS Code, which load our wiring and send payloads of their own.
//!
//! This is written from descriptions of them, and neither was run. So only their shell calls are
//! judged. Both are said to accept Claude Code's answers.

use std::path::{Path, PathBuf};

use agent::{Agent, Answer, Event, EventKind, Oversight, Reply};
use serde_json::{Value, json};

use crate::claude::answer;
use crate::claude::payload::EventName;
use crate::claude::tools;
use crate::dialect::{Origin, Received, ReceivedEvent};

pub const CURSOR_SHELL: &str = "Shell";
pub const VS_CODE_SHELL: &str = "run_in_terminal";

struct Foreign(EventName);

/// Nothing that the payload has or lacks is a fault.
pub fn receive(payload: &Value) -> Received {
    let name = first_text(payload, "hook_event_name hookEventName").to_lowercase();
    let call_id = first_text(payload, "tool_use_id toolUseId");
    let (answered_as, kind) = match name.as_str() {
        "pretooluse" | "beforeshellexecution" => {
            (EventName::PreToolUse, before_shell(payload, call_id))
        }
        "userpromptsubmit" | "beforesubmitprompt" => {
            let prompt = first_text(payload, "prompt").to_owned();
            (EventName::UserPromptSubmit, Some(EventKind::Prompt(prompt)))
        }
        // An empty batch closes the command, so that later changes are not taken for its doing.
        "posttooluse" => (EventName::PostToolUse, Some(EventKind::AfterBatch(Vec::new()))),
        _ => (EventName::Other, None),
    };
    let events = kind.map(|kind| ReceivedEvent {
        event: Event {
            session: first_text(payload, "session_id sessionId conversation_id").to_owned(),
            cwd: folder(payload),
            agent: Agent::default(),
            kind,
        },
        identity: (!call_id.is_empty()).then(|| format!("{name}{call_id}")),
    });
    Received { events: Vec::from_iter(events), origin: Box::new(Foreign(answered_as)) }
}

fn before_shell(payload: &Value, id: &str) -> Option<EventKind> {
    let tool = first_text(payload, "tool_name toolName");
    let (command, oversight) = match tool {
        VS_CODE_SHELL => (&payload["tool_input"]["command"], Oversight::Asks),
        // Of Cursor it is only known that it heeds a denial.
        CURSOR_SHELL => (&payload["tool_input"]["command"], Oversight::Nobody),
        "" => (&payload["command"], Oversight::Nobody),
        _ => return None,
    };
    let in_background = &payload["tool_input"]["isBackground"];
    let input = json!({"command": command.as_str()?, "run_in_background": in_background});
    Some(EventKind::BeforeCall { call: tools::call("Bash".into(), id.into(), &input), oversight })
}

/// Cursor may leave `cwd` empty, and a call may name a folder of its own.
fn folder(payload: &Value) -> PathBuf {
    let workspace = payload["workspace_roots"][0].as_str().unwrap_or_default();
    let of_call = first_text(&payload["tool_input"], "working_directory cwd");
    let parts = [workspace, first_text(payload, "cwd"), of_call];
    parts.into_iter().filter(|part| !part.is_empty()).collect()
}

/// The first of these fields that holds any text.
fn first_text<'a>(object: &'a Value, fields: &str) -> &'a str {
    let mut texts = fields.split(' ').filter_map(|field| object[field].as_str());
    texts.find(|text| !text.is_empty()).unwrap_or_default()
}

impl Origin for Foreign {
    fn reply(&self, answer: Answer) -> Reply {
        answer::reply(answer, self.0)
    }

    fn copies(&self, _binary: &str, _wired_by: &str, _cwd: &Path) -> usize {
        1
    }
}
