//! Plays a client's part, so that `tenter doctor` can fire a hook and read its answer.

use std::path::Path;

use serde_json::{Value, json};

use crate::claude::{PROJECT_DIR, wiring};
use crate::client::Client;
use crate::copilot;

/// Something that happens in a session. An `id` is a number of the call's own.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    Prompt(&'a str),
    BeforeShell {
        id: u32,
        command: &'a str,
    },
    BeforeWrite {
        id: u32,
        file: &'a Path,
        content: &'a str,
    },
    /// A command has exited with 0.
    AfterShell {
        id: u32,
        command: &'a str,
        output: &'a str,
    },
    /// The model is about to see that its one call, a command, exited with 1.
    AfterFailure {
        id: u32,
        command: &'a str,
        output: &'a str,
    },
    Stop(&'a str),
}

/// An event as a client would send it.
pub struct Sent {
    /// As a settings file spells it.
    pub name: &'static str,
    payload: Value,
}

impl Event<'_> {
    pub fn sent_by(self, client: Client, session: &str, cwd: &Path) -> Sent {
        let (name, mut payload) = self.spelt_by(client);
        payload["hook_event_name"] = json!(name);
        payload["session_id"] = json!(session);
        payload["cwd"] = json!(cwd);
        if client == Client::Copilot {
            // Its calls have no id, and are told apart by the time.
            payload.as_object_mut().map(|fields| fields.remove("tool_use_id"));
            payload["timestamp"] = json!(state::time::now());
        }
        Sent { name, payload }
    }

    fn spelt_by(self, client: Client) -> (&'static str, Value) {
        match self {
            Self::Prompt(text) => ("UserPromptSubmit", json!({"prompt": text})),
            Self::BeforeShell { id, command } => ("PreToolUse", shell_call(id, command)),
            Self::BeforeWrite { id, file, content } => {
                ("PreToolUse", write_call(client, id, file, content))
            }
            Self::AfterShell { id, command, output } => {
                after_shell(client, shell_call(id, command), 0, output)
            }
            Self::AfterFailure { id, command, output } => {
                after_shell(client, shell_call(id, command), 1, output)
            }
            Self::Stop(message) => ("Stop", json!({"last_assistant_message": message})),
        }
    }
}

fn call(id: u32, tool: &str, input: Value) -> Value {
    json!({"tool_name": tool, "tool_input": input, "tool_use_id": id.to_string()})
}

fn shell_call(id: u32, command: &str) -> Value {
    call(id, "Bash", json!({"command": command}))
}

fn write_call(client: Client, id: u32, file: &Path, content: &str) -> Value {
    match client {
        Client::Claude => call(id, "Write", json!({"file_path": file, "content": content})),
        Client::Codex => {
            let file = file.display();
            let patch =
                format!("*** Begin Patch\n*** Add File: {file}\n+{content}\n*** End Patch\n");
            call(id, "apply_patch", json!({"command": patch}))
        }
        Client::Copilot => call(id, "Write", json!({"path": file, "file_text": content})),
    }
}

fn after_shell(client: Client, mut call: Value, code: u8, output: &str) -> (&'static str, Value) {
    match client {
        Client::Claude if code != 0 => {
            call["tool_response"] = json!(format!("Exit code {code}\n{output}"));
            return ("PostToolBatch", json!({"tool_calls": [call]}));
        }
        Client::Claude => call["tool_response"] = json!({"stdout": output}),
        Client::Codex => call["tool_response"] = json!(output),
        Client::Copilot => {
            let text = format!("{output}\n<shellId: 0 completed with exit code {code}>");
            call["tool_result"] = json!({"result_type": "success", "text_result_for_llm": text});
        }
    }
    ("PostToolUse", call)
}

impl Sent {
    /// The process by which `settings` would hand this event to `binary`.
    pub fn process_in<'a>(&self, settings: &'a Value, binary: &str) -> Option<Vec<&'a str>> {
        let tool = self.payload["tool_name"].as_str().unwrap_or_default();
        let hook = wiring::ours(settings).into_iter().find(|hook| {
            hook.binary() == Some(binary) && hook.event == self.name && hook.fires_for(tool)
        })?;
        Some(hook.process())
    }

    /// What the hook gets on stdin.
    pub fn payload(&self) -> String {
        self.payload.to_string()
    }
}

/// The variables in which a client tells its hooks the folder that the session started in.
pub fn start_variables(client: Client) -> &'static [&'static str] {
    match client {
        Client::Claude => &[PROJECT_DIR],
        Client::Codex => &[],
        Client::Copilot => &[PROJECT_DIR, copilot::environment::PROJECT_DIR],
    }
}

/// A hook's output as a client would read it.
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
        self.0["hookSpecificOutput"]["permissionDecision"]
            .as_str()
            .is_some_and(|decision| text::listed("deny ask", decision))
    }

    pub fn blocks_stop(&self) -> bool {
        self.0["decision"] == "block"
    }
}
