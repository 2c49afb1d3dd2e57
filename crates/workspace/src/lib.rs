//! What every hook and command shares: the project, its config, and the state kept in plain files.

pub mod activity;
pub mod artifacts;
pub mod config;
mod globs;
pub mod handover;
pub mod hook;
mod journal;
pub mod log;
pub mod mistakes;
pub mod notices;
pub mod pause;
mod project;
mod redact;
mod state;
pub mod task_file;
pub mod test_code;
pub mod text;
pub mod time;
pub mod toml_file;
pub mod wiring;

pub use config::Config;
pub use globs::Globs;
pub use hook::Hook;
pub use journal::Journal;
pub use project::{
    CONFIG_FILE, Project, RUN_CONFIG, RUN_VARIABLE, STATE_FOLDER, ensure_inside, git_root, home,
    run_folder,
};
pub use redact::redact;
pub use state::{Lock, State, write_atomically};

/// An error in what was asked rather than in doing it. Like a `FileError`, it makes `tenter` exit 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Usage {}
