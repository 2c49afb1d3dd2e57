//! A command that could be a check, with all that is known of it.

use std::path::PathBuf;

use toolchain::Ecosystem;

use crate::detect::tools::{Role, Selection, Tool, Trait};

#[derive(Clone, Debug)]
pub struct Candidate {
    pub run: String,
    pub cwd: PathBuf,
    pub role: Role,
    pub ecosystem: Option<Ecosystem>,
    /// The known tools that it starts. None for a task that only its name makes a check.
    pub tools: Vec<&'static Tool>,
    /// The tool's name, or else the task's.
    pub name: String,
    /// The outermost task that leads to it, if any.
    pub task: String,
    pub selection: Selection,
    /// Whether the project's own text for it would do harm, or not work.
    pub was_mended: bool,
    pub origin: String,
    pub hindrance: Option<Hindrance>,
}

/// What the source shows to stand in a check's way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hindrance {
    Service(String),
    /// This program or script prepares a database for it.
    Database(String),
    /// It runs with this file in the place of `.env`.
    Settings(String),
    /// It loads these settings of a deployment.
    Deployment(String),
    Container,
    Secrets,
    /// It tests what an earlier step of CI has built.
    EarlierBuild,
    /// This file of settings makes it change files.
    WritesBy(String),
    /// It runs this script of the project's, which has code that changes files.
    Script(String),
    NotInstalled,
    Downloads(String),
}

impl Candidate {
    pub fn new(run: String, cwd: PathBuf, role: Role, name: String) -> Self {
        Self {
            run,
            cwd,
            role,
            name,
            ecosystem: None,
            tools: Vec::new(),
            task: String::new(),
            selection: Selection::default(),
            was_mended: false,
            origin: String::new(),
            hindrance: None,
        }
    }

    pub fn has_trait(&self, wanted: Trait) -> bool {
        self.tools.iter().any(|tool| tool.is(wanted))
    }
}
