//! Codex CLI.

pub mod files;
