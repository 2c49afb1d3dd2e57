//! A secret that a command has in hand.

use std::fmt;

use crate::printed::Lines;

/// What a command prints of one secret.
#[derive(Clone, Debug)]
pub struct Carried {
    pub secret: Secret,
    pub lines: Lines,
}

impl Carried {
    pub fn opaque(secret: Secret) -> Self {
        Self { secret, lines: Lines::opaque() }
    }
}

/// It is displayed as a phrase for a message. Paths are as people read them.
#[derive(Clone, Debug)]
pub enum Secret {
    File(String),
    RemoteFile(String),
    /// The variables that a search of the environment picks out.
    Variables,
    Variable(String),
    /// What a command such as `gh auth token` prints.
    Credential,
}

impl Secret {
    /// Whether it is a whole collection of secrets, as against a single value.
    pub fn is_collection(&self) -> bool {
        matches!(self, Self::File(_) | Self::Variables)
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(out, "the secrets in {path}"),
            Self::RemoteFile(path) => write!(out, "the secret {path}"),
            Self::Variables => write!(out, "the secrets in the environment"),
            Self::Variable(name) => write!(out, "the value of ${name}"),
            Self::Credential => write!(out, "a credential"),
        }
    }
}
