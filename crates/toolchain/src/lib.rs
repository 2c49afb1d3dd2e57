//! What a project's manifests and lock files say: which ecosystems it has and where, how their
//! dependencies are installed, and how a tool among them is started. Nothing is run.
//!
//! [`launcher`] and [`setup_command`] agree: a fresh worktree that the one has prepared can run
//! what the other spells. [`redirect`] makes it run the worktree's own code.

mod ecosystem;
mod folder;
mod install;
mod launch;
pub mod node;
mod python;
pub mod redirect;

pub use ecosystem::Ecosystem;
pub use folder::Folder;
pub use install::{decisive_files, locked_setup_command, setup_command};
pub use launch::launcher;
pub use python::{Venv, declares as declares_python_package, venvs};
