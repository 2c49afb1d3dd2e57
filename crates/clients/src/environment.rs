//! What a hook, or a command that an agent runs, knows of its session, whichever client it is in.

use std::path::PathBuf;

use crate::{claude, codex, copilot};

/// The folder that the session of this hook started in.
pub fn start_folder() -> Option<PathBuf> {
    codex::environment::start_folder().or_else(claude::environment::start_folder)
}

/// The session whose agent runs this command.
pub fn calling_session() -> Option<String> {
    claude::environment::calling_session()
        .or_else(codex::environment::calling_session)
        .or_else(copilot::environment::calling_session)
}

/// The process of the client that runs this hook or command.
pub fn calling_process() -> Option<u32> {
    codex::environment::calling_process()
        .or_else(claude::environment::calling_process)
        .or_else(copilot::environment::calling_process)
}

pub fn is_called_by_agent() -> bool {
    claude::environment::is_called_by_agent()
        || codex::environment::calling_session().is_some()
        || copilot::environment::calling_session().is_some()
}

/// Whether this variable tells a command that an agent runs it.
pub fn is_agent_variable(name: &str) -> bool {
    claude::environment::is_agent_variable(name)
        || [codex::environment::SESSION, copilot::environment::SESSION].contains(&name)
}

/// Whether a hook has this variable although the agent's commands do not.
pub fn is_hook_variable(name: &str) -> bool {
    claude::environment::is_hook_variable(name) || name == copilot::environment::PROJECT_DIR
}
