//! Finding the project that a folder belongs to.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use config::toml_file::FileError;
use config::{CONFIG_FILE, Config};
use git::root_around;
use process::Variables;
use state::{Notices, State, is_home, run_folder};

use crate::trust;

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    pub state: State,
    pub notices: Notices,
    /// For every command that runs in the project. In a worktree they lead to its own code.
    pub variables: Variables,
    config: OnceLock<Result<Config, FileError>>,
}

impl Project {
    /// The nearest folder with a config, from `cwd` up to the git root, and never the home folder.
    /// Inside a routine, the folder that it runs in is a project even without one.
    pub fn find(cwd: &Path, notices: &Notices) -> Option<Self> {
        for folder in cwd.ancestors().take_while(|folder| !folder.as_os_str().is_empty()) {
            if folder.join(CONFIG_FILE).exists() || run_folder(folder).is_some() {
                return (!is_home(folder)).then(|| Self::at(folder, notices));
            }
            if folder.join(".git").exists() && !is_submodule(folder) {
                break;
            }
        }
        None
    }

    /// The project rooted at `root`, whether or not it has a config.
    pub fn at(root: &Path, notices: &Notices) -> Self {
        Self {
            root: root.to_owned(),
            state: State::in_project(root, notices),
            notices: notices.clone(),
            variables: Variables::default(),
            config: OnceLock::new(),
        }
    }

    /// The project's settings over the user's, read on first use. A stranger's only tighten.
    pub fn config(&self) -> Result<&Config, FileError> {
        let load = || Config::of_project(&self.root, trust::of(&self.root));
        self.config.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    /// The same project under other settings, such as those pinned when a turn started.
    pub fn with_config(&self, config: Config) -> Self {
        Self {
            config: OnceLock::from(Ok(config)),
            variables: self.variables.clone(),
            ..Self::at(&self.root, &self.notices)
        }
    }
}

/// Fails if writing `path` would follow a symlink, which a repository can commit, out of the one
/// around `root`.
pub fn ensure_inside(root: &Path, path: &Path) -> Result<()> {
    let top = fs_err::canonicalize(root_around(root).unwrap_or(root))?;
    let nearest = path.ancestors().find(|above| above.symlink_metadata().is_ok());
    let inside = nearest
        .and_then(|nearest| nearest.canonicalize().ok())
        .is_some_and(|real| real.starts_with(top));
    anyhow::ensure!(inside, "{} leads out of the repository through a symlink", path.display());
    Ok(())
}

/// An agent that steps into a submodule is still at work on the project around it.
fn is_submodule(folder: &Path) -> bool {
    std::fs::read_to_string(folder.join(".git")).is_ok_and(|link| {
        link.rfind("/modules/").is_some_and(|at| !link[at..].contains("/worktrees/"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_config_inside_the_repository_wins() {
        let top = tempfile::tempdir().unwrap();
        let files = [
            (CONFIG_FILE, ""),
            ("api/.claude/tenter.toml", ""),
            ("clone/.git/HEAD", ""),
            ("vendor/.git", "gitdir: ../.git/modules/vendor"),
        ];
        for (file, text) in files {
            let file = top.path().join(file);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let root = |cwd: &str| {
            Project::find(&top.path().join(cwd), &Notices::default()).map(|project| project.root)
        };
        assert_eq!(root("api/src"), Some(top.path().join("api")));
        assert_eq!(root("web/src").as_deref(), Some(top.path()));
        assert_eq!(root("vendor/src").as_deref(), Some(top.path()));
        assert_eq!(root("clone/src"), None);
    }
}
