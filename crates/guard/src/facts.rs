//! All that a rule may know of the world.

use std::path::{Path, PathBuf};

use effects::{Disk, Effect};
use git::Commit;

use crate::unsaved::UnsavedFile;

/// Facts are gathered when a rule asks, and a rule asks only once a command has matched. So an
/// everyday command starts no process.
pub trait Facts {
    fn disk(&self) -> &dyn Disk;
    /// Empty if it is not a file that can be read.
    fn text(&self, file: &Path) -> String;
    /// The files near the top of `folder` whose names say that they hold secrets.
    fn secret_files(&self, folder: &Path) -> Vec<PathBuf>;
    fn is_in_index(&self, file: &Path) -> bool;

    /// The unsaved files that `effect` destroys, whoever made them.
    fn unsaved(&self, effect: &Effect) -> Vec<UnsavedFile>;
    /// Whether the timeline bears out this claim about its agent.
    fn agent(&self, claim: Claim) -> bool;

    /// Whether an earlier call of the session created it.
    fn session_made(&self, resource: &effects::Resource) -> bool;
    /// Whether any of the project's files holds `name` as a word.
    fn project_mentions(&self, name: &str) -> bool;

    /// Whether a file's content exists nowhere but there.
    fn is_uncommitted(&self, file: &Path) -> bool;
    fn is_ignored(&self, file: &Path) -> bool;
    /// The files below `folder` that git does not ignore. `None` if git cannot say.
    fn unignored_files(&self, folder: &Path) -> Option<Vec<PathBuf>>;
    fn branch(&self, repository: &Path) -> Option<String>;
    fn default_branch(&self, repository: &Path, remote: &str) -> Option<String>;
    /// The full names of the branches, the tags and the remotes' branches.
    fn refs(&self, repository: &Path) -> Vec<String>;
    /// The commits of `tip` whose work none of `survivors` has, in any form.
    fn work_only_in(&self, repository: &Path, tip: &str, survivors: &[String]) -> Vec<Commit>;
    /// The stash of this name, or all, if it has work that is in no survivor and not in the files.
    fn stashed_work(
        &self,
        repository: &Path,
        name: Option<&str>,
        survivors: &[String],
    ) -> Vec<Commit>;
    fn is_rebasing(&self, repository: &Path) -> bool;
    /// The email address that the person commits under.
    fn committer(&self, repository: &Path) -> Option<String>;
    /// Whether the same content outlives the call, in another file, in a patch or in git.
    fn has_copy(&self, file: &Path) -> bool;
    /// The tests and checks that are on record as newly failing on what is pushed.
    fn new_failures(&self, push: &Push) -> Vec<String>;

    /// The names of the person's environment variables.
    fn variables(&self) -> Vec<String>;
    /// Whether the hooks trust the repository around `folder`.
    fn is_trusted(&self, folder: &Path) -> bool;
    /// Where the hooks keep their records for this user.
    fn state_folder(&self) -> Option<PathBuf>;
    /// What our plugin needs in order to load, if this guard is the plugin's.
    fn plugin_files(&self) -> Vec<PathBuf>;
    /// Where the client keeps this user's settings.
    fn user_settings_folder(&self, client: clients::Client) -> Option<PathBuf>;
}

/// The content that a call would send to a remote.
pub struct Push<'a> {
    pub repository: &'a Path,
    /// The first of these that git knows names its commit.
    pub names: &'a [&'a str],
    /// The unsaved files that the call commits first.
    pub committing: &'a [PathBuf],
}

/// What the agent may have done to a path earlier in the session.
#[derive(Clone, Copy, Debug)]
pub enum Claim<'a> {
    /// It brought the file or folder into being.
    Made(&'a Path),
    /// It alone wrote what is unsaved in the file.
    AloneChanged(&'a Path),
    /// It made this commit or stash at the second `time`, of changes that were its alone.
    Committed { repository: &'a Path, commit: &'a Commit, time: i64 },
    /// It spelt out all that the file holds.
    WroteOut(&'a Path),
}
