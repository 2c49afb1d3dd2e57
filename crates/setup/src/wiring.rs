//! The settings that wire our hooks, and the files that they go into.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clients::Client;
use clients::claude::{launch, wiring};
use clients::layout::{Format, Scope};
use config::toml_file::FileError;
use serde_json::Value;

use crate::embedded::Embedded;
use crate::exclude::Exclude;

const UNGUARDED: &str = "Tenterhooks is not installed here, so nothing is guarded. \
    To install it, run ./install.sh or cargo install --locked --path . in a clone of Tenterhooks.";

/// A file that can hold our hooks.
pub(crate) struct WiringFile {
    pub client: Client,
    pub scope: Scope,
    pub path: PathBuf,
}

/// Claude Code's settings that run the binaries beside this one. `wired_by` lets a hook know its
/// twin from another file.
pub fn absolute(embedded: &Embedded, wired_by: &str) -> Result<Value> {
    let client = Client::Claude;
    launch::from_folder(client, (embedded.wiring)(client), &binaries_folder()?, wired_by)
}

pub fn binaries_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.canonicalize()?.parent().context("tenter is in no folder")?.to_owned())
}

/// The name of the binaries' folder that an upgrade keeps. A package manager unpacks each version
/// into a folder of its own, and links to it from the one that the person uses.
fn lasting_folder() -> Result<PathBuf> {
    let real = binaries_folder()?;
    let leads_to_ours = |folder: &PathBuf| {
        let is_ours = |name| {
            let target = |folder: &Path| folder.join(name).canonicalize().ok();
            target(folder).is_some() && target(folder) == target(&real)
        };
        folder.is_absolute() && wiring::BINARIES.iter().all(is_ours)
    };
    let typed = env::args_os().next().and_then(|word| Some(Path::new(&word).parent()?.to_owned()));
    let mut names = searched_folders().chain(typed).filter(leads_to_ours);
    Ok(names.find(|folder| *folder != real).unwrap_or(real))
}

pub(crate) fn wanted(embedded: &Embedded, client: Client, scope: Scope) -> Result<Value> {
    let template = (embedded.wiring)(client);
    match scope {
        Scope::Project => launch::from_path(client, template, UNGUARDED),
        Scope::Local => launch::from_folder(client, template, &lasting_folder()?, "local"),
        Scope::User => launch::from_folder(client, template, &lasting_folder()?, "user"),
    }
}

/// Where the committed commands look for our binaries.
pub(crate) fn searched_folders() -> impl Iterator<Item = PathBuf> {
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    path.into_iter().chain(state::home().map(|home| home.join(".cargo/bin")))
}

pub(crate) fn is_on_path() -> bool {
    searched_folders().any(|folder| folder.join(wiring::BINARIES[0]).is_file())
}

/// Every client's, for a session that starts in `root`. The one file of a client that has no local
/// one counts as local while we keep it out of git.
pub(crate) fn files(root: &Path) -> Vec<WiringFile> {
    let exclude = Exclude::around(root).ok().flatten();
    let mut files = Vec::new();
    for client in Client::ALL {
        let layout = client.layout();
        let is_hidden = layout.wiring(Scope::Local).is_none()
            && exclude.as_ref().is_some_and(|exclude| exclude.hides_wiring_of(client));
        for (scope, path) in layout.wiring_files(root) {
            let scope = if is_hidden && scope == Scope::Project { Scope::Local } else { scope };
            files.push(WiringFile { client, scope, path });
        }
    }
    files
}

pub(crate) fn wired_files(root: &Path) -> Vec<WiringFile> {
    files(root).into_iter().filter(|file| is_wired(&file.path)).collect()
}

/// The settings in `file`, or null if it is missing or the client could not read it.
pub(crate) fn load(file: &Path) -> Value {
    Format::Json.load(file)
}

pub(crate) fn is_wired(file: &Path) -> bool {
    !wiring::ours(&load(file)).is_empty()
}

/// Whether it has hooks of ours, or would have if it parsed.
pub(crate) fn mentions_us(file: &Path) -> bool {
    let text = text::read_through_links(file).ok().flatten().unwrap_or_default();
    let is_broken = wiring::parse(&text).is_err();
    is_wired(file) || (is_broken && wiring::BINARIES.iter().any(|name| text.contains(name)))
}

pub(crate) fn file(client: Client, scope: Scope, root: &Path) -> Result<PathBuf> {
    client.layout().wiring_file(scope, root).context("HOME is not set")
}

pub(crate) fn parse(path: &Path, text: &str) -> Result<Value, FileError> {
    Format::Json.parse(text).map_err(|error| FileError::new(path, error.line, error.why))
}
