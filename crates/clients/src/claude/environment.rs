//! The variables that the client sets for its hooks and for the commands that its agent runs.

use std::env;
use std::path::PathBuf;

/// The folder that the session started in. Hooks get it, and commands do not.
pub const PROJECT_DIR: &str = "CLAUDE_PROJECT_DIR";
/// The folder of the plugin that started this hook.
pub const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";

/// The folder that the session of this hook started in.
pub fn start_folder() -> Option<PathBuf> {
    env::var_os(PROJECT_DIR).map(PathBuf::from)
}

/// The session whose agent runs this command.
pub fn calling_session() -> Option<String> {
    env::var("CLAUDE_CODE_SESSION_ID").ok()
}

/// The process of the client whose agent runs this command.
pub fn calling_process() -> Option<u32> {
    env::var("CLAUDE_PID").ok()?.parse().ok()
}

/// Whether this command runs in the client's sandbox, which hides the processes outside it.
pub fn is_sandboxed() -> bool {
    env::var_os("SANDBOX_RUNTIME").is_some()
}

pub fn is_called_by_agent() -> bool {
    env::var_os("CLAUDECODE").is_some()
}

/// Whether this variable tells a command that an agent runs it.
pub fn is_agent_variable(name: &str) -> bool {
    name == "CLAUDECODE" || name == "CLAUDE_CODE_SESSION_ID"
}

/// Whether a hook has this variable although the agent's commands do not.
pub fn is_hook_variable(name: &str) -> bool {
    [PROJECT_DIR, PLUGIN_ROOT, "CLAUDE_PLUGIN_DATA"].contains(&name)
}

/// Whether the variable is one of the client's own settings, and so nothing of the person's.
pub fn is_client_variable(name: &str) -> bool {
    name.starts_with("CLAUDE_CODE_")
}

/// False under `-p`.
pub fn is_attended() -> bool {
    env::var("CLAUDE_CODE_SESSION_ATTENDED").is_ok_and(|attended| attended != "0")
}
