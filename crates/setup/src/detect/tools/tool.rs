//! One row of the table of tools.

use config::CheckKind;
use toolchain::Ecosystem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Test,
    Lint,
    Format,
    Types,
    Build,
}

impl Role {
    pub fn kind(self) -> CheckKind {
        match self {
            Self::Test => CheckKind::Test,
            Self::Lint | Self::Format => CheckKind::Lint,
            Self::Types => CheckKind::Types,
            Self::Build => CheckKind::Build,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// It reads prose too, so an edit of the docs calls for it.
    ReadsDocs,
    Slow,
    /// It prints the files that it would change, and exits with 0 all the same.
    OnlyLists,
    /// Its operands are goals, of which those in `spellings` and `keeps` stay.
    TakesGoals,
}

/// Lists are space-separated. In those of options, `--cov*` stands for all that start so, and
/// `--shard=` takes a value, which may be the next word.
#[derive(Debug)]
pub struct Tool {
    /// Each a program and the words that must follow, as in `mvn|mvnw test, other`.
    pub spellings: &'static str,
    pub ecosystem: Option<Ecosystem>,
    pub role: Role,
    /// What makes it change files, wait, or lean on an earlier step of CI.
    pub without: &'static str,
    /// Groups with a comma between. Unless it has one of a group, it gets the group's first.
    pub with: &'static str,
    /// Words to exchange, as `from>to`.
    pub swaps: &'static str,
    /// Options that only serve CI's reports. A project's own script may keep them.
    pub noise: &'static str,
    /// With one of these it checks nothing, or nothing on this machine.
    pub idle: &'static str,
    /// Options that pick a part of its work.
    pub narrows: &'static str,
    pub keeps: &'static str,
    /// What it is given in place of a list of files that another command makes.
    pub everything: &'static str,
    /// The files that it can take, if `everything` is the changed files.
    pub takes: &'static str,
    pub traits: &'static [Trait],
}

impl Tool {
    pub const fn new(spellings: &'static str, ecosystem: Option<Ecosystem>, role: Role) -> Self {
        Self {
            spellings,
            ecosystem,
            role,
            without: "",
            with: "",
            swaps: "",
            noise: "",
            idle: "",
            narrows: "",
            keeps: "",
            everything: "",
            takes: "",
            traits: &[],
        }
    }

    pub const fn without(self, without: &'static str) -> Self {
        Self { without, ..self }
    }

    pub const fn with(self, with: &'static str) -> Self {
        Self { with, ..self }
    }

    pub const fn swaps(self, swaps: &'static str) -> Self {
        Self { swaps, ..self }
    }

    pub const fn noise(self, noise: &'static str) -> Self {
        Self { noise, ..self }
    }

    pub const fn idle(self, idle: &'static str) -> Self {
        Self { idle, ..self }
    }

    pub const fn narrows(self, narrows: &'static str) -> Self {
        Self { narrows, ..self }
    }

    pub const fn goals(self, keeps: &'static str) -> Self {
        Self { keeps, traits: &[Trait::TakesGoals], ..self }
    }

    pub const fn everything(self, everything: &'static str) -> Self {
        Self { everything, ..self }
    }

    pub const fn takes(self, takes: &'static str) -> Self {
        Self { takes, everything: config::Check::FILES, ..self }
    }

    pub const fn traits(self, traits: &'static [Trait]) -> Self {
        Self { traits, ..self }
    }

    pub fn is(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}
