//! GitHub Copilot CLI.

pub mod files;
