//! What was found wrong at a step, and how hard the agent was told.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alarm {
    pub pattern: Pattern,
    pub level: Level,
    pub rounds: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Nudge,
    Rethink,
    Halt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    Refused,
    Environment,
    SameFailure,
    AlikeFixes,
    Undone,
    Repeat,
    NoEffect,
    Guessing,
}

impl Pattern {
    /// Its rounds are attempts at a fix.
    pub fn is_about_fixes(self) -> bool {
        matches!(self, Self::SameFailure | Self::AlikeFixes | Self::Undone | Self::NoEffect)
    }
}
