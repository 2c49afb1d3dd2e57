//! All that a rule may know of the world.

use std::path::{Path, PathBuf};

use effects::{Disk, Effect};

use crate::unsaved::UnsavedFile;

/// Facts are gathered when a rule asks, and a rule asks only once a command has matched. So an
/// everyday command starts no process.
pub trait Facts {
    fn disk(&self) -> &dyn Disk;
    /// Empty if it is not a file that can be read.
    fn text(&self, file: &Path) -> String;
    /// What lies directly in `folder`.
    fn entries(&self, folder: &Path) -> Vec<PathBuf>;

    /// The unsaved files that `effect` destroys, whoever made them.
    fn unsaved(&self, effect: &Effect) -> Vec<UnsavedFile>;
    /// Whether the timeline bears out this claim about its agent.
    fn agent(&self, claim: Claim) -> bool;

    /// Whether a file's content exists nowhere but there.
    fn is_uncommitted(&self, file: &Path) -> bool;
    fn is_ignored(&self, file: &Path) -> bool;
    /// The files below `folder` that git does not ignore. `None` if git cannot say.
    fn unignored_files(&self, folder: &Path) -> Option<Vec<PathBuf>>;
    fn branch(&self, repository: &Path) -> Option<String>;
    fn default_branch(&self, repository: &Path, remote: &str) -> Option<String>;
    fn has_stash(&self, repository: &Path) -> bool;
    /// How many commits only these branches hold, leaving out those that `kept` reaches.
    fn commits_only_on(&self, repository: &Path, branches: &[String], kept: Option<&str>) -> usize;
    /// Whether a branch holds commits that neither `HEAD` nor any remote has.
    fn has_unpushed_branch(&self, repository: &Path) -> bool;

    /// The names of the person's environment variables.
    fn variables(&self) -> Vec<String>;
    /// Where the hooks keep their records for this user.
    fn state_folder(&self) -> Option<PathBuf>;
    /// Where the client keeps this user's settings.
    fn user_settings_folder(&self) -> Option<PathBuf>;
}

/// What the agent may have done to a path earlier in the session.
#[derive(Clone, Copy, Debug)]
pub enum Claim<'a> {
    /// It brought the file or folder into being.
    Made(&'a Path),
    /// It alone made or changed `file`, and `named` is that file or a folder that it made.
    AloneChanged { file: &'a Path, is_tracked: bool, named: &'a Path },
    /// It spelt out all that the file holds.
    WroteOut(&'a Path),
}
