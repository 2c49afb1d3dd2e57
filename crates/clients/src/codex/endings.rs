//! What has become of an agent's calls, as events.
//!
//! The client sends an event after a call that succeeds and after a command that fails. It sends
//! none for a call that is refused, a patch that fails, or a slow command that the model does not
//! wait for. So every input asks after each call that is still open.

use std::path::PathBuf;
use std::time::Duration;

use agent::{CallResult, EndedTask, EventKind, Exit, FinishedCall, Report, ShellOutcome};
use anyhow::Result;
use serde::Deserialize;
use state::{State, time};

use super::payload::{EventName, Payload};
use super::tools::ToolUse;
use super::transcript::{Bookmark, Completed};
use crate::open_calls::{OpenCall, OpenCalls};

/// Calls that began so close together were made together.
const TOGETHER: Duration = Duration::from_secs(1);
/// In the session's folder: what commands in the background printed, for the hooks of one input.
const OUTPUTS: &str = "outputs";
const OUTPUTS_KEPT: (Duration, usize) = (Duration::from_secs(60), 32);
/// How a result begins whose middle is missing, and how the mark in that place ends.
const CUT_WARNING: &str = "Warning: truncated output";
const CUT_END: &str = " tokens truncated…";

/// What one input has to tell of earlier calls.
#[derive(Default)]
pub struct Endings {
    pub events: Vec<Ending>,
    /// Whether a call that has only just begun is still running.
    pub has_company: bool,
}

pub struct Ending {
    pub kind: EventKind,
    pub cwd: PathBuf,
    pub identity: String,
}

impl Endings {
    pub fn find(
        calls: &OpenCalls,
        input: &str,
        payload: &Payload,
        session: &State,
    ) -> Result<Self> {
        let has_ended = |open: &OpenCall| {
            tool_use(open).is_none_or(|tool_use| result(open, &tool_use, payload).is_some())
        };
        let earlier = calls.before(input, has_ended)?;
        let outputs = session.folder(OUTPUTS);
        let mut endings = Self::default();
        let mut batch = Vec::new();
        let mut batch_cwd = None;
        for open in &earlier.ended {
            let Some(tool_use) = tool_use(open) else { continue };
            let Some(result) = result(open, &tool_use, payload) else { continue };
            if let Some(kind) = commands_end(open, &tool_use, &result, &outputs)? {
                endings.add(kind, tool_use.cwd.clone(), format!("end of {}", tool_use.id));
            }
            let calls = tool_use.calls_made().into_iter();
            batch.extend(calls.map(|call| FinishedCall { call, result: result.clone() }));
            batch_cwd.get_or_insert(tool_use.judged_in);
        }
        for open in &earlier.running {
            let Some(tool_use) = tool_use(open) else { continue };
            endings.has_company |= time::since(open.began) < TOGETHER;
            if open.times_outlasted == 1
                && let Some(kind) = going_on(&tool_use, &outputs)
            {
                endings.add(kind, tool_use.cwd.clone(), format!("going on {}", tool_use.id));
            }
            let result = CallResult::Backgrounded(String::new());
            batch.push(FinishedCall { call: tool_use.mention(), result });
            batch_cwd.get_or_insert(tool_use.judged_in);
        }
        if let Some(cwd) = batch_cwd {
            endings.add(EventKind::AfterBatch(batch), cwd, format!("batch {input}"));
        }
        Ok(endings)
    }

    fn add(&mut self, kind: EventKind, cwd: PathBuf, identity: String) {
        self.events.push(Ending { kind, cwd, identity });
    }
}

fn tool_use(open: &OpenCall) -> Option<ToolUse> {
    ToolUse::deserialize(&open.call).ok()
}

/// `None` while it may be running.
fn result(open: &OpenCall, tool_use: &ToolUse, payload: &Payload) -> Option<CallResult> {
    if let Some(reason) = &open.refusal {
        return Some(CallResult::Refused(reason.clone()));
    }
    let since = tool_use.bookmark.as_ref().and_then(Bookmark::since).unwrap_or_default();
    match since.completed() {
        // It may have changed the files before the one that it failed at.
        Some(Completed { exit, output }) => Some(CallResult::Returned { exit, output }),
        None if payload.name == EventName::PostToolUse && payload.tool_use_id == tool_use.id => {
            Some(as_reported(tool_use, payload))
        }
        None if tool_use.command().is_some() && since.may_still_run() => None,
        None if tool_use.command().is_some() || tool_use.is_patch() => {
            since.told().map(CallResult::Refused)
        }
        None => since.told().map(|output| CallResult::Returned { exit: Exit::Code(1), output }),
    }
}

/// From the event alone.
fn as_reported(tool_use: &ToolUse, payload: &Payload) -> CallResult {
    let response = &payload.tool_response;
    let text = response.as_str().map_or_else(|| response.to_string(), str::to_owned);
    if tool_use.waits_for_agent() {
        // It never says which subagent has ended.
        return CallResult::Delegated(Report { text, is_blank: true });
    }
    if tool_use.command().is_none() {
        return CallResult::Returned { exit: Exit::Code(0), output: text };
    }
    let is_cut = text.starts_with(CUT_WARNING);
    let output = if is_cut { text.replacen(CUT_END, &text::cut_mark("more"), 1) } else { text };
    CallResult::Returned { exit: Exit::Unknown, output }
}

/// Its result is to count only for the files as they are now, before the agent goes on.
fn going_on(tool_use: &ToolUse, outputs: &State) -> Option<EventKind> {
    let output = outputs.path(&text::file_name(&tool_use.id));
    let outcome = ShellOutcome::Backgrounded { task: tool_use.id.clone(), output };
    Some(EventKind::AfterShell { command: tool_use.command()?.to_owned(), outcome })
}

fn commands_end(
    open: &OpenCall,
    tool_use: &ToolUse,
    result: &CallResult,
    outputs: &State,
) -> Result<Option<EventKind>> {
    let (Some(command), CallResult::Returned { exit, output }) = (tool_use.command(), result)
    else {
        return Ok(None);
    };
    if open.times_outlasted == 0 {
        let outcome = ShellOutcome::Ended {
            exit: *exit,
            output: output.clone(),
            full_output: None,
            duration: time::since(open.began),
        };
        return Ok(Some(EventKind::AfterShell { command: command.to_owned(), outcome }));
    }
    let file = text::file_name(&tool_use.id);
    if outputs.age(&file).is_none() {
        outputs.prune(OUTPUTS_KEPT.0, OUTPUTS_KEPT.1);
        outputs.write(&file, output)?;
    }
    let task = EndedTask { task: tool_use.id.clone(), call: tool_use.id.clone(), exit: *exit };
    let report = Report { text: String::new(), is_blank: false };
    Ok(Some(EventKind::BackgroundEnded { tasks: vec![task], report }))
}
