//! The clients that our hooks can be wired into.

use serde::{Deserialize, Serialize};

/// It is written and parsed as the word after `--client`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Client {
    #[default]
    Claude,
    Codex,
    Copilot,
}

impl Client {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Copilot];

    /// What people call it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Copilot => "Copilot CLI",
        }
    }

    pub const fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
        }
    }

    /// The command with which a person goes on with a session.
    pub fn resume_command(self, session: &str) -> String {
        let resume = match self {
            Self::Claude => "--resume ",
            Self::Codex => "resume ",
            Self::Copilot => "--resume=",
        };
        format!("{} {resume}{}", self.program(), text::quote(session))
    }
}
