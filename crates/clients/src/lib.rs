//! The boundary to the agent clients, with one module for each.
//!
//! The judges use only what stands at the top of this crate, which names no client: [`receive`]
//! turns a hook's input into [`agent::Event`]s, and [`Origin::reply`] spells the answer. Only
//! `setup` and `routines`, which wire and drive one client in particular, look into its module.

pub mod claude;
mod client;
pub mod codex;
pub mod copilot;
mod dialect;
mod environment;
mod foreign;
pub mod halt;
mod json;
pub mod layout;
mod mcp;
pub mod open_calls;
pub mod patch;
mod resume;
mod sender;
pub mod simulated;

pub use claude::PROGRAM;
pub use claude::environment::{is_client_variable, is_sandboxed};
pub use claude::files::{FOLDER as SETTINGS_FOLDER, SETTINGS_FILES, is_agents_note};
pub use claude::plugin::{
    DISABLE_ALL as DISABLE_ALL_PLUGINS, WIRED_BY as WIRED_BY_PLUGIN,
    is_command as is_plugin_command, needed_files as plugin_files,
};
pub use claude::settings::{
    Settings, folder_runs_our_hooks, just_uninstalled, note_uninstall, session_lacks,
    session_settings_files,
};
pub use claude::wiring::BINARIES as HOOK_BINARIES;
pub use client::Client;
pub use dialect::{Origin, Received, ReceivedEvent};
pub use environment::{
    calling_process, calling_session, is_agent_variable, is_called_by_agent, is_hook_variable,
    start_folder,
};
pub use resume::resume_command;

use self::sender::Sender;

impl Client {
    pub const fn layout(self) -> &'static layout::Layout {
        match self {
            Self::Claude => &claude::files::LAYOUT,
            Self::Codex => &codex::files::LAYOUT,
            Self::Copilot => &copilot::files::LAYOUT,
        }
    }
}

/// Reads what a hook got on stdin. `wired_for` is the client that its wiring names, if any.
pub fn receive(
    input: &str,
    wired_for: Option<Client>,
    notices: &state::Notices,
) -> anyhow::Result<Received> {
    let input = input.trim_start_matches('\u{feff}');
    let client = match Sender::of(input, wired_for) {
        Sender::Client(client) => client,
        Sender::Foreign(payload) => return Ok(foreign::receive(&payload)),
    };
    let received = match client {
        Client::Claude => claude::receive(input, notices),
        Client::Codex => codex::receive(input, notices),
        Client::Copilot => copilot::receive(input, wired_for == Some(client), notices),
    }?;
    notices.on_error(resume::note(client, &received, notices));
    Ok(received)
}

/// How a hook tells of a fault of its own that must not stop the work.
pub fn report_fault(message: String) -> agent::Reply {
    // Before a call, Copilot CLI takes any exit code but 0 for a refusal.
    if copilot::environment::runs_this_hook() {
        return copilot::to_person(&[message]);
    }
    agent::Reply { stderr: message + "\n", exit_code: 1, ..Default::default() }
}
