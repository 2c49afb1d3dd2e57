//! Plays the client's part, so that `tenter doctor` can fire a hook and read its answer.

use std::path::Path;

use serde_json::{Value, json};

use super::payload::EventName;
use super::wiring;

/// An event as the client would send it.
pub struct Event {
    name: EventName,
    fields: Value,
}

impl Event {
    pub fn prompt(text: &str) -> Self {
        Self { name: EventName::UserPromptSubmit, fields: json!({"prompt": text}) }
    }

    pub fn before_shell(id: &str, command: &str) -> Self {
        Self { name: EventName::PreToolUse, fields: shell_call(id, command, Value::Null) }
    }

    pub fn before_write(id: &str, file: &Path, content: &str) -> Self {
        let input = json!({"file_path": file, "content": content});
        Self { name: EventName::PreToolUse, fields: call(id, "Write", input, Value::Null) }
    }

    /// A command has exited with 0.
    pub fn after_shell(id: &str, command: &str, output: &str) -> Self {
        let fields = shell_call(id, command, json!({"stdout": output}));
        Self { name: EventName::PostToolUse, fields }
    }

    /// A batch has ended whose one call was a command that exited with 1.
    pub fn after_failed_batch(id: &str, command: &str, output: &str) -> Self {
        let call = shell_call(id, command, format!("Exit code 1\n{output}").into());
        Self { name: EventName::PostToolBatch, fields: json!({"tool_calls": [call]}) }
    }

    pub fn stop(message: &str) -> Self {
        Self { name: EventName::Stop, fields: json!({"last_assistant_message": message}) }
    }

    /// As a settings file spells it.
    pub fn name(&self) -> String {
        self.name.to_string()
    }

    /// The process by which `settings` would hand this event to `binary`.
    pub fn process_in<'a>(&self, settings: &'a Value, binary: &str) -> Option<Vec<&'a str>> {
        let tool = self.fields["tool_name"].as_str().unwrap_or_default();
        let hook = wiring::ours(settings).into_iter().find(|hook| {
            hook.binary() == Some(binary) && hook.event == self.name() && hook.fires_for(tool)
        })?;
        Some(hook.process())
    }

    /// What the hook gets on stdin.
    pub fn payload(mut self, session: &str, cwd: &Path) -> String {
        self.fields["hook_event_name"] = json!(self.name);
        self.fields["session_id"] = json!(session);
        self.fields["cwd"] = json!(cwd);
        self.fields.to_string()
    }
}

fn shell_call(id: &str, command: &str, response: Value) -> Value {
    call(id, "Bash", json!({"command": command}), response)
}

fn call(id: &str, tool: &str, input: Value, response: Value) -> Value {
    json!({"tool_name": tool, "tool_input": input, "tool_response": response, "tool_use_id": id})
}

/// A hook's output as the client would read it.
pub struct Answer(Value);

impl Answer {
    pub fn parse(output: &str) -> serde_json::Result<Self> {
        match output.trim() {
            "" => Ok(Self(Value::Null)),
            json => serde_json::from_str(json).map(Self),
        }
    }

    pub fn is_silent(&self) -> bool {
        self.0.is_null()
    }

    pub fn holds_back_call(&self) -> bool {
        let decision = &self.0["hookSpecificOutput"]["permissionDecision"];
        decision == "deny" || decision == "ask"
    }

    pub fn blocks_stop(&self) -> bool {
        self.0["decision"] == "block"
    }
}
