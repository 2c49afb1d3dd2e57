//! What git ignored when a task began. It stays out of the task's commit, even if the task rewrites
//! `.gitignore`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use git::{Git, Standing};
use serde::{Deserialize, Serialize};

/// Files and whole folders, from the top of the working tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ignored(BTreeSet<String>);

impl Ignored {
    /// What is there now and ignored.
    pub fn now(git: &Git) -> Result<Self> {
        // Otherwise git names a whole folder that happens to hold only ignored files.
        let entries = git.status(["--ignored=matching", "--untracked-files=all"])?.entries;
        let ignored = entries.iter().filter(|entry| entry.standing == Standing::Ignored);
        Ok(ignored.map(|entry| entry.path.to_string_lossy().into_owned()).collect())
    }

    /// Whether `path` is one of them or lies in one. Ask only about files that are in no commit.
    pub fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.0.contains(&*above.to_string_lossy()))
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }
}

impl FromIterator<String> for Ignored {
    fn from_iter<T: IntoIterator<Item = String>>(paths: T) -> Self {
        Self(paths.into_iter().map(|path| path.trim_end_matches('/').to_owned()).collect())
    }
}
