//! The variables that the client sets for its hooks and for the commands that its agent runs.

use std::env;

/// Commands get it, and hooks do not. In a subagent it is an id that no hook is told.
pub const SESSION: &str = "COPILOT_AGENT_SESSION_ID";
/// Hooks get it, and commands do not. Claude Code's variable for the same folder is set too.
pub const PROJECT_DIR: &str = "COPILOT_PROJECT_DIR";

pub fn runs_this_hook() -> bool {
    env::var_os(PROJECT_DIR).is_some()
}

pub fn calling_session() -> Option<String> {
    env::var(SESSION).ok()
}

pub fn calling_process() -> Option<u32> {
    env::var("COPILOT_LOADER_PID").ok()?.parse().ok()
}
