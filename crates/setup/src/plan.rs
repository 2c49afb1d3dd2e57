//! What `init` and `uninstall` do to the user's files, worked out in full before any is touched.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clients::Client;
use clients::layout::Scope;
use config::Usage;
use serde::Serialize;

use crate::note::Note;

/// As many symlinks in a row as Linux follows.
const MAX_SYMLINKS: usize = 40;

pub struct Plan {
    pub root: PathBuf,
    pub changes: Vec<Edit>,
    pub notes: Vec<Note>,
    /// With `--local`, a file that git tracks is left as it is.
    spares_tracked: bool,
}

#[derive(Serialize)]
pub struct Edit {
    pub path: PathBuf,
    pub action: Action,
    /// What the edit is about, such as "the hooks".
    pub what: &'static str,
    #[serde(skip)]
    pub before: Option<String>,
    #[serde(skip)]
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Created,
    Changed,
    Removed,
}

/// A file exactly as it is, line ends and byte-order mark included, since we write it back.
pub fn read(path: &Path) -> Result<Option<String>> {
    if !path.exists() {
        return Ok(None);
    }
    let not_text = || {
        Usage(format!(
            "{} is not UTF-8 text, and is left as it is; save it as UTF-8",
            path.display()
        ))
    };
    Ok(Some(String::from_utf8(fs_err::read(path)?).map_err(|_| not_text())?))
}

/// Whether git tracks `path`, or the file that a write to it would change.
pub(crate) fn is_tracked(path: &Path) -> bool {
    let real = real(path);
    is_in_index(&real) || (real != path && is_in_index(path))
}

fn is_in_index(path: &Path) -> bool {
    let Some(git) = path.parent().and_then(git::Git::around) else {
        return false;
    };
    git.bytes(["ls-files".as_ref(), "--".as_ref(), path]).is_ok_and(|listed| !listed.is_empty())
}

/// With its symlinks resolved, also if its last parts are not there yet.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolve = |above: &Path| {
        let rest = path.strip_prefix(above).ok()?;
        Some(above.canonicalize().ok()?.iter().chain(rest).collect())
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}

impl Plan {
    pub(crate) fn new(root: &Path, scope: Scope) -> Self {
        let spares_tracked = scope == Scope::Local;
        Self { root: root.to_owned(), changes: Vec::new(), notes: Vec::new(), spares_tracked }
    }

    /// Have the file hold `after`, or be gone if that is `None`.
    pub(crate) fn set(
        &mut self,
        path: PathBuf,
        after: Option<String>,
        what: &'static str,
    ) -> Result<()> {
        let before = read(&path)?;
        if before == after {
            return Ok(());
        }
        if self.is_lured_out(&path) || (after.is_none() && path.is_symlink()) {
            self.notes.push(Note::BehindSymlink(path));
            return Ok(());
        }
        if self.spares_tracked && is_tracked(&path) {
            let name = path.strip_prefix(&self.root).unwrap_or(&path);
            self.notes.push(Note::Tracked(name.to_owned()));
            return Ok(());
        }
        let action = match (&before, &after) {
            (None, _) => Action::Created,
            (_, None) => Action::Removed,
            _ => Action::Changed,
        };
        self.changes.push(Edit { path, action, what, before, after });
        Ok(())
    }

    /// A symlink that the user made is followed anywhere. One that came with a clone is not
    /// followed out of the repository, unless to a file that has just been parsed as settings.
    fn is_lured_out(&self, path: &Path) -> bool {
        let is_settings = path.exists() && path.extension().is_some_and(|end| end == "json");
        if is_settings || project::ensure_inside(&self.root, path).is_ok() {
            return false;
        }
        path.ancestors().any(|above| above.is_symlink() && is_in_index(above))
    }

    /// Each edit is reported once it is made, so that a failure hides none of those before it.
    pub(crate) fn apply(&self, on_applied: impl Fn(&Edit)) -> Result<()> {
        // Ctrl-C must not leave half a set-up.
        process::catch_interrupts()?;
        for edit in &self.changes {
            edit.apply()?;
            on_applied(edit);
        }
        Ok(())
    }
}

impl Edit {
    fn apply(&self) -> Result<()> {
        // Through a symlink, even one whose target is not there yet, so that it stays a symlink.
        let follow = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
        let links = std::iter::successors(Some(self.path.clone()), follow);
        let file = links.take(MAX_SYMLINKS).last().context("no such file")?;
        let Some(text) = &self.after else {
            return remove(&file);
        };
        fs_err::create_dir_all(file.parent().context("no such folder")?)?;
        let mode = file.metadata().map_or(0o644, |old| old.permissions().mode());
        state::write_atomically(&file, text.as_bytes(), mode)
    }
}

/// Folders that this leaves empty go too, up to the client's own.
fn remove(file: &Path) -> Result<()> {
    fs_err::remove_file(file)?;
    let tops = Client::ALL.iter().flat_map(|client| client.layout().folders());
    let tops: Vec<_> = tops.collect();
    let is_clients = |folder: &&Path| folder.iter().any(|part| tops.iter().any(|top| part == *top));
    let folders = file.ancestors().skip(1).take_while(is_clients);
    let _ = folders.take(3).try_for_each(std::fs::remove_dir);
    Ok(())
}
