//! The client's tools, sorted by what they can do.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use agent::{Call, Other, Purpose, Shell, Tool};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use text::listed;

use super::payload::Payload;
use super::transcript::Bookmark;
use crate::mcp;
use crate::patch::{self, Patch};

const SHELL: &str = "Bash";
/// A tool's namespace is put before its name, with nothing between.
const NAMESPACES: [&str; 3] = ["collaboration", "multi_agent_v1", "clock"];
const WAIT_FOR_AGENT: &str = "wait_agent";

const PURPOSES: [(Purpose, &str); 5] = [
    (
        Purpose::Look,
        "view_image tool_search web_search list_agent_models list_mcp_resources \
         list_mcp_resource_templates read_mcp_resource",
    ),
    (Purpose::Wait, "wait wait_agent list_agents send_message sleep curr_time"),
    (
        Purpose::Bookkeeping,
        "update_plan request_user_input request_user_input_async send_message_to_user_async \
         interrupt_agent close_agent",
    ),
    (Purpose::Delegate, "spawn_agent followup_task send_input resume_agent"),
    // They get here only with no command or no file, and are rejected.
    (Purpose::Harmless, "Bash apply_patch"),
];

/// A call as the client announced it. It is kept until its end is known.
#[derive(Debug, Serialize, Deserialize)]
pub struct ToolUse {
    pub id: String,
    name: String,
    input: Value,
    pub cwd: PathBuf,
    /// A command that is run outside the session's tree is seen from the session's folder, behind a
    /// `cd`. Otherwise it would be out of reach of the project's rules and its timeline.
    pub judged_in: PathBuf,
    pub bookmark: Option<Bookmark>,
}

impl ToolUse {
    /// `start` is the session's folder.
    pub fn of(payload: &Payload, start: &Path) -> Self {
        let bookmark = payload.transcript_path.as_deref().and_then(|transcript| {
            let recorded_as = payload.parent_tool_use_id.as_ref().unwrap_or(&payload.tool_use_id);
            Bookmark::at_end(transcript, recorded_as)
        });
        let cwd = start.join(&payload.cwd);
        let is_elsewhere = payload.tool_name == SHELL && !is_in_tree_of(start, &cwd);
        Self {
            id: payload.tool_use_id.clone(),
            name: payload.tool_name.clone(),
            input: payload.tool_input.clone(),
            judged_in: if is_elsewhere { start.to_owned() } else { cwd.clone() },
            cwd,
            bookmark,
        }
    }

    pub fn command(&self) -> Option<&str> {
        self.text_for(SHELL)
    }

    pub fn is_patch(&self) -> bool {
        self.name == patch::TOOL
    }

    pub fn waits_for_agent(&self) -> bool {
        self.short_name() == WAIT_FOR_AGENT
    }

    /// What it stands for before it runs. A patch is a call for each of its files.
    pub fn calls_ahead(&self) -> Vec<Call> {
        self.calls(|patch| patch.calls_ahead(&self.name, &self.id, &self.cwd))
    }

    pub fn calls_made(&self) -> Vec<Call> {
        self.calls(|patch| patch.calls_made(&self.name, &self.id))
    }

    /// Only its id, so that the news that it still runs is no further step of the agent's.
    pub fn mention(&self) -> Call {
        let purpose = Purpose::Bookkeeping;
        let other = Other { purpose, command: None, file: None, pattern: None, request: None };
        self.call(Tool::Other(other))
    }

    fn calls(&self, of_patch: impl FnOnce(&Patch) -> Vec<Call>) -> Vec<Call> {
        let patch = Patch::read(self.text_for(patch::TOOL).unwrap_or_default());
        if patch.files.is_empty() { vec![self.call(self.tool())] } else { of_patch(&patch) }
    }

    fn call(&self, tool: Tool) -> Call {
        let mut hasher = DefaultHasher::new();
        (&self.name, &self.input).hash(&mut hasher);
        Call {
            id: self.id.clone(),
            name: self.name.clone(),
            tool,
            digest: hasher.finish(),
            beside: Vec::new(),
        }
    }

    fn tool(&self) -> Tool {
        if let Some(command) = self.command() {
            let command = if self.judged_in == self.cwd {
                command.to_owned()
            } else {
                format!("cd {}; {command}", text::quote(&self.cwd.to_string_lossy()))
            };
            return Tool::Shell(Shell { command, in_background: false });
        }
        let known = PURPOSES.iter().find(|(_, tools)| listed(tools, self.short_name()));
        let text = |field: &str| self.input[field].as_str().map(str::to_owned);
        Tool::Other(Other {
            purpose: known.map_or(Purpose::Unknown, |(purpose, _)| *purpose),
            command: text("command").filter(|_| !self.is_patch()),
            file: text("file_path").map(PathBuf::from),
            pattern: text("pattern"),
            request: mcp::request(&self.name, &self.input),
        })
    }

    /// A command and a patch come in the same field.
    fn text_for(&self, tool: &str) -> Option<&str> {
        if self.name == tool { self.input["command"].as_str() } else { None }
    }

    fn short_name(&self) -> &str {
        let short = NAMESPACES.iter().find_map(|namespace| self.name.strip_prefix(namespace));
        short.unwrap_or(&self.name)
    }
}

fn is_in_tree_of(start: &Path, folder: &Path) -> bool {
    if folder == start {
        return true;
    }
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    match git::root_around(start) {
        Some(top) => git::root_around(&folder) == Some(top),
        None => folder.starts_with(start),
    }
}
