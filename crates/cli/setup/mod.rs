//! What `init` and `uninstall` do to the user's files, worked out in full before any is touched.

pub mod detect;
pub use clients::claude::mistakes;
mod node;
mod python;
pub mod section;
pub mod settings;
pub mod stamp;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use state::{Notices, State};

use crate::output::Tone;
use crate::wiring::Scope;
use crate::{Output, Usage};

#[derive(clap::Args)]
pub struct Options {
    /// The user's settings, which hold in every project and in its subfolders
    #[arg(long, conflicts_with = "local")]
    user: bool,
    /// This project's settings.local.json, which is not committed
    #[arg(long)]
    local: bool,
    /// Show the diff and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Options {
    pub fn scope(&self) -> Scope {
        match (self.user, self.local) {
            (true, _) => Scope::User,
            (_, true) => Scope::Local,
            _ => Scope::Project,
        }
    }
}

#[derive(Serialize)]
pub struct Plan {
    root: PathBuf,
    pub changes: Vec<Edit>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Edit {
    pub path: PathBuf,
    action: &'static str,
    what: &'static str,
    #[serde(skip)]
    before: Option<String>,
    #[serde(skip)]
    after: Option<String>,
}

/// A file of the user's as it was before we first wrote to it, so that `uninstall` can leave it so to the byte.
#[derive(Serialize, Deserialize)]
pub struct Original {
    pub text: Option<String>,
}

impl Original {
    fn name(path: &Path) -> String {
        format!("originals/{}", text::digest(path.as_os_str().as_encoded_bytes()))
    }

    pub fn of(path: &Path, notices: &Notices) -> Option<Self> {
        State::of_user(notices).ok()?.read_json(&Self::name(path)).ok()?
    }

    pub fn save(self, path: &Path, notices: &Notices) -> Result<()> {
        State::of_user(notices)?.write_json(&Self::name(path), &self)
    }

    pub fn forget(path: &Path, notices: &Notices) -> Result<()> {
        State::of_user(notices)?.remove(&Self::name(path))
    }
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

impl Plan {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), changes: Vec::new(), notes: Vec::new() }
    }

    /// A symlink that the user made is followed anywhere, but one that came with a clone not out of the repository,
    /// unless to a file that has just been parsed as settings.
    fn is_lured_out(&self, path: &Path) -> bool {
        let is_committed = |link: &Path| {
            let listed = git::Git::around(&self.root)
                .map(|git| git.bytes(["ls-files".as_ref(), "--".as_ref(), link]));
            listed.is_some_and(|listed| listed.is_ok_and(|listed| !listed.is_empty()))
        };
        !(path.exists() && path.extension().is_some_and(|end| end == "json"))
            && project::ensure_inside(&self.root, path).is_err()
            && path.ancestors().any(|above| {
                above.starts_with(&self.root) && above.is_symlink() && is_committed(above)
            })
    }

    /// Have the file hold `after`, or be gone if that is `None`.
    pub fn set(&mut self, path: PathBuf, after: Option<String>, what: &'static str) -> Result<()> {
        let before = read(&path)?;
        let action = match (&before, &after) {
            _ if before == after => return Ok(()),
            _ if self.is_lured_out(&path) || (after.is_none() && path.is_symlink()) => {
                self.notes.push(format!(
                    "{} is reached through a symlink, and is left as it is",
                    path.display()
                ));
                return Ok(());
            }
            (None, _) => "created",
            (_, None) => "removed",
            _ => "changed",
        };
        self.changes.push(Edit { path, action, what, before, after });
        Ok(())
    }

    pub fn carry_out(&self, dry_run: bool, out: &Output) -> Result<()> {
        for edit in &self.changes {
            let name = edit.path.strip_prefix(&self.root).unwrap_or(&edit.path).to_string_lossy();
            if dry_run {
                let [before, after] = [&edit.before, &edit.after]
                    .map(|text| text.as_deref().unwrap_or_default().replace("\r\n", "\n"));
                out.line(
                    similar::TextDiff::from_lines(&before, &after)
                        .unified_diff()
                        .header(&name, &name)
                        .to_string(),
                );
            } else {
                edit.apply()?;
                out.labelled(Tone::Good, edit.action, format!("{name} ({})", edit.what));
            }
        }
        self.notes.iter().for_each(|note| out.labelled(Tone::Warning, "note", note));
        Ok(())
    }
}

impl Edit {
    fn apply(&self) -> Result<()> {
        // Through a symlink, even one whose target is not there yet, so that it stays a symlink.
        let follow = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
        let file = std::iter::successors(Some(self.path.clone()), follow)
            .take(40)
            .last()
            .context("no such file")?;
        let Some(text) = &self.after else {
            fs_err::remove_file(&file)?;
            // Only empty folders go, and none above `.claude`.
            let ours = file
                .ancestors()
                .skip(1)
                .take_while(|folder| folder.iter().any(|part| part == ".claude"));
            let _ = ours.take(3).try_for_each(std::fs::remove_dir);
            return Ok(());
        };
        fs_err::create_dir_all(file.parent().context("no such folder")?)?;
        state::write_atomically(
            &file,
            text.as_bytes(),
            file.metadata().map_or(0o644, |old| old.permissions().mode()),
        )
    }
}
