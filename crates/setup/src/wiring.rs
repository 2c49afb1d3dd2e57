//! The settings that wire our hooks, and the files that they go into.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clients::claude::files::Scope;
use clients::claude::{launch, wiring};
use config::toml_file::FileError;
use serde_json::Value;

use crate::embedded::Embedded;

const UNGUARDED: &str = "Tenterhooks is not installed here, so nothing is guarded. \
    To install it, run ./install.sh or cargo install --locked --path . in a clone of Tenterhooks.";

/// Settings that run the binaries beside this one. `wired_by` lets a hook know its twin from
/// another file.
pub fn absolute(embedded: &Embedded, wired_by: &str) -> Result<Value> {
    launch::from_folder(embedded.wiring, &binaries_folder()?, wired_by)
}

pub fn binaries_folder() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.parent().context("tenter is in no folder")?.to_owned())
}

pub(crate) fn wanted(embedded: &Embedded, scope: Scope) -> Result<Value> {
    match scope {
        Scope::Project => launch::from_path(embedded.wiring, UNGUARDED),
        Scope::Local => absolute(embedded, "local"),
        Scope::User => absolute(embedded, "user"),
    }
}

/// Whether the committed commands would find our binaries.
pub(crate) fn is_on_path() -> bool {
    let cargo = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo = cargo.or_else(|| Some(state::home()?.join(".cargo")));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(cargo.map(|cargo| cargo.join("bin")));
    let mut programs = folders.map(|folder| folder.join(wiring::BINARIES[0]));
    programs.any(|program| program.is_file())
}

/// The settings in `file`, or null if it is missing or the client could not read it.
pub(crate) fn load(file: &Path) -> Value {
    let text = text::read_through_links(file).ok().flatten();
    text.and_then(|text| wiring::parse(&text).ok()).unwrap_or_default()
}

pub(crate) fn is_wired(file: &Path) -> bool {
    !wiring::ours(&load(file)).is_empty()
}

/// The command line on which `subcommand` acts on this scope.
pub(crate) fn command_line(subcommand: &str, scope: Scope) -> String {
    match scope {
        Scope::Project => format!("tenter {subcommand}"),
        Scope::Local => format!("tenter {subcommand} --local"),
        Scope::User => format!("tenter {subcommand} --user"),
    }
}

pub(crate) fn file(scope: Scope, root: &Path) -> Result<PathBuf> {
    scope.file(root).context("HOME is not set")
}

pub(crate) fn parse(path: &Path, text: &str) -> Result<Value, FileError> {
    wiring::parse(text)
        .map_err(|error| FileError::new(path, error.line(), format!("not valid JSON: {error}")))
}
