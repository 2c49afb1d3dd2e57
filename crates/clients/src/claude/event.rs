//! From the client's payload to a neutral event.

use std::time::Duration;

use agent::{
    Agent, EndedTask, Event, EventKind, Exit, Finish, Finishing, Oversight, SettingsScope,
};
use serde_json::Value;

use super::notification::Notification;
use super::payload::{BackgroundTask, EventName, Payload, ToolCall};
use super::{environment, results, tools};

/// In these modes a person may have left the agent to run overnight.
const HANDS_OFF_MODES: [&str; 3] = ["bypassPermissions", "auto", "dontAsk"];
/// The kinds of background task in which an agent edits files.
const AGENT_TASKS: [&str; 3] = ["agent", "workflow", "teammate"];

pub fn event(mut payload: Payload) -> Event {
    Event {
        session: std::mem::take(&mut payload.session_id),
        cwd: std::mem::take(&mut payload.cwd),
        agent: Agent {
            id: std::mem::take(&mut payload.agent_id),
            name: super::plugin::without_plugin(&payload.agent_type).to_owned(),
        },
        kind: kind(payload),
    }
}

/// What tells this event from every other, if it is about a call. Other events have no id.
pub fn identity(payload: &Payload) -> Option<String> {
    let first_call = payload.tool_calls.first().map(|call| &call.tool_use_id);
    let call = first_call.unwrap_or(&payload.tool_use_id);
    (!call.is_empty()).then(|| format!("{}{call}", payload.name))
}

fn kind(payload: Payload) -> EventKind {
    let finish = |what| {
        let message = payload.last_assistant_message.clone();
        EventKind::Finish(Finish { what, message })
    };
    match payload.name {
        EventName::SessionStart => {
            EventKind::SessionStart { compacted: payload.source == "compact" }
        }
        EventName::UserPromptSubmit => prompt(payload.prompt),
        // The client ignores a blocked stop after this call, so it is the moment to judge.
        EventName::PreToolUse if payload.tool_name == tools::STRUCTURED_OUTPUT => {
            finish(Finishing::Answer(texts_in(&payload.tool_input)))
        }
        EventName::PreToolUse | EventName::PreSkillShellCommand => EventKind::BeforeCall {
            oversight: oversight(&payload),
            call: tools::call(payload.tool_name, payload.tool_use_id, &payload.tool_input),
        },
        EventName::PostToolUse | EventName::PostToolUseFailure => after_call(payload),
        EventName::PostToolBatch => {
            EventKind::AfterBatch(payload.tool_calls.into_iter().map(finished).collect())
        }
        EventName::Stop if payload.background_tasks.iter().any(is_agent_at_work) => {
            finish(Finishing::WaitingTurn)
        }
        EventName::Stop => finish(Finishing::Turn),
        EventName::StopFailure if payload.last_assistant_message.is_empty() => {
            EventKind::ApiError(payload.error)
        }
        EventName::StopFailure => EventKind::ApiError(payload.last_assistant_message),
        EventName::Interrupt => EventKind::Interrupted,
        EventName::SubagentStart => EventKind::SubagentStart,
        EventName::SubagentStop => finish(Finishing::Subagent),
        EventName::TaskCompleted => finish(Finishing::Task),
        EventName::ConfigChange => settings_changed(payload),
        EventName::Other => EventKind::Other,
    }
}

/// The end of a background task arrives as a prompt too.
fn prompt(text: String) -> EventKind {
    let ended = |notification: Notification| EndedTask {
        task: notification.field("task-id").unwrap_or_default().to_owned(),
        call: notification.field("tool-use-id").unwrap_or_default().to_owned(),
        exit: notification.exit_code().map_or(Exit::Unknown, Exit::Code),
    };
    let tasks: Vec<_> = Notification::all_in(&text).map(ended).collect();
    if tasks.is_empty() {
        return EventKind::Prompt(text);
    }
    EventKind::BackgroundEnded { tasks, report: results::report(text) }
}

fn oversight(payload: &Payload) -> Oversight {
    if payload.name == EventName::PreSkillShellCommand {
        // This event has no way to ask.
        Oversight::Nobody
    } else if !HANDS_OFF_MODES.contains(&payload.permission_mode.as_str()) {
        Oversight::Asks
    } else if environment::is_attended() {
        Oversight::MayHaveLeft
    } else {
        Oversight::Nobody
    }
}

fn after_call(payload: Payload) -> EventKind {
    let ("Bash", Some(command)) = (&*payload.tool_name, payload.tool_input["command"].as_str())
    else {
        return EventKind::Other;
    };
    let duration = Duration::from_millis(payload.duration_ms);
    let outcome = match payload.name {
        EventName::PostToolUseFailure => results::failed_shell(&payload.error, duration),
        _ => results::shell(&payload.tool_response, duration),
    };
    EventKind::AfterShell { command: command.to_owned(), outcome }
}

fn finished(sent: ToolCall) -> agent::FinishedCall {
    let call = tools::call(sent.tool_name, sent.tool_use_id, &sent.tool_input);
    let result = results::as_the_model_saw(&call, sent.tool_response);
    agent::FinishedCall { call, result }
}

fn is_agent_at_work(task: &BackgroundTask) -> bool {
    let is_agent = AGENT_TASKS.iter().any(|kind| task.kind.contains(kind));
    is_agent && matches!(task.status.as_str(), "running" | "pending")
}

fn settings_changed(payload: Payload) -> EventKind {
    let name = payload.file_path.file_name().unwrap_or_default();
    // The event also fires for skills.
    if !name.as_encoded_bytes().starts_with(b"settings") {
        return EventKind::Other;
    }
    let scope = match payload.source.as_str() {
        "project_settings" => Some(SettingsScope::Project),
        "local_settings" => Some(SettingsScope::Local),
        "user_settings" => Some(SettingsScope::User),
        _ => None,
    };
    EventKind::SettingsChanged { file: payload.file_path, scope }
}

fn texts_in(answer: &Value) -> Vec<String> {
    let mut texts = Vec::new();
    let mut pending = vec![answer];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => texts.push(text.clone()),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            _ => {}
        }
    }
    texts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(payload: Value) -> EventKind {
        kind(serde_json::from_value(payload).unwrap())
    }

    #[test]
    fn a_notification_is_not_a_person() {
        let prompt = |text| read(json!({"hook_event_name": "UserPromptSubmit", "prompt": text}));
        assert!(matches!(prompt("What is a <task-notification>?"), EventKind::Prompt(_)));
        let news = prompt("<task-notification>\n<task-id>a</task-id>\n</task-notification>");
        assert!(matches!(news, EventKind::BackgroundEnded { tasks, .. } if tasks[0].task == "a"));
    }

    #[test]
    fn a_stop_waits_for_subagents_but_not_for_commands() {
        let stop = |kind| {
            let tasks = json!([{"type": kind, "status": "running"}]);
            match read(json!({"hook_event_name": "Stop", "background_tasks": tasks})) {
                EventKind::Finish(finish) => finish.what,
                other => panic!("{other:?}"),
            }
        };
        for kind in ["subagent", "workflow", "teammate"] {
            assert_eq!(stop(kind), Finishing::WaitingTurn);
        }
        assert_eq!(stop("monitor"), Finishing::Turn);
        assert_eq!(stop("shell"), Finishing::Turn);
    }

    #[test]
    fn a_skills_command_cannot_be_asked_about() {
        let input = json!({"command": "ls"});
        let kind = read(json!({"hook_event_name": "PreSkillShellCommand", "tool_input": input}));
        let EventKind::BeforeCall { call, oversight } = kind else { panic!("{kind:?}") };
        assert_eq!(call.command(), Some("ls"));
        assert_eq!(oversight, Oversight::Nobody);
    }
}
