//! A temporary copy of the tree, in which a check can run without touching the real one.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::Result;
use config::Check;
use effects::generated::dependency_folders;
use shell::{Command, Place};
use tempfile::TempDir;
use timeline::{Snapshot, Tree};

use crate::launch::Launch;

/// The installed dependencies are shared with the real tree, so nothing may update them.
const NO_INSTALLING: [(&str, &str); 3] = [
    ("UV_NO_SYNC", "1"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
];
/// Of a config or a script.
const LARGEST_NEIGHBOUR: u64 = 1 << 20;
const MOST_NEIGHBOURS: usize = 500;

pub struct Scratch<'a> {
    tree: &'a Tree,
    folder: TempDir,
    /// What stands for the top of the tree.
    pub root: PathBuf,
    /// What stands for the project's folder.
    pub project: PathBuf,
}

impl<'a> Scratch<'a> {
    /// With no files in it yet.
    pub fn of(tree: &'a Tree) -> Result<Self> {
        let private = PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir()?;
        let name = tree.root.file_name().unwrap_or("tree".as_ref());
        let root = folder.path().canonicalize()?.join(name);
        let project = root.join(tree.project.strip_prefix(&tree.root)?);
        fs::create_dir(&root)?;
        Ok(Self { tree, folder, root, project })
    }

    /// Gives the empty copy the commits and the index, for a check that asks git for its files.
    pub fn borrow_repository(&self) -> Result<()> {
        let Some(git) = self.tree.git() else { return Ok(()) };
        let clone =
            "-c protocol.file.allow=always clone --quiet --shared --no-checkout --template= .";
        git.bytes(clone.split(' ').map(Path::new).chain([self.root.as_path()]))?;
        fs::copy(git.git_dir().join("index"), self.root.join(".git/index"))?;
        Ok(())
    }

    /// All the files that git would see, as they were `then`. Fails if the tree is large.
    pub fn lay_out(&self, then: &Snapshot, now: &Snapshot) -> Result<()> {
        let files = self.tree.lay_out(then, now, &self.root)?;
        folders_above(&files).into_iter().try_for_each(|folder| self.share_dependencies(folder))
    }

    /// Adds what lies beside these paths and above them, where tools look for their settings,
    /// whether or not git ignores it. The paths are from the top of the tree.
    pub fn add_surroundings(&self, paths: &[PathBuf]) -> Result<()> {
        for folder in folders_above(paths) {
            let Ok(entries) = fs::read_dir(self.tree.root.join(folder)) else { continue };
            fs::create_dir_all(self.root.join(folder))?;
            let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
            names.retain(|name| name != ".git");
            names.sort_by_cached_key(|name| rank_as_settings(&name.to_string_lossy()));
            for name in names.into_iter().take(MOST_NEIGHBOURS) {
                let path = folder.join(name);
                let real = self.tree.root.join(&path);
                if is_small_file(&real) && self.root.join(&path).symlink_metadata().is_err() {
                    // One that cannot be read is one that the check could not read either.
                    let _ = fs::copy(real, self.root.join(path));
                }
            }
        }
        folders_above(paths).into_iter().try_for_each(|folder| self.share_dependencies(folder))
    }

    fn share_dependencies(&self, folder: &Path) -> Result<()> {
        for shared in dependency_folders().map(|name| folder.join(name)) {
            if self.tree.root.join(&shared).is_dir() && !self.root.join(&shared).exists() {
                symlink(self.tree.root.join(&shared), self.root.join(&shared))?;
            }
        }
        Ok(())
    }

    /// The commands that the check would run in the copy. `None` if they cannot all be read, or if
    /// one leaves the copy or names the real tree.
    pub fn commands_of(&self, check: &Check) -> Option<Vec<Command>> {
        let mut text = check.run.clone();
        for (name, folder) in self.redirected_variables() {
            let name = name.to_string_lossy();
            for spelling in [format!("${{{name}}}"), format!("${name}")] {
                text = text.replace(&spelling, &folder.to_string_lossy());
            }
        }
        let script = shell::read(&text, &self.project.join(&check.cwd));
        let is_read = !script.garbled && script.limit.is_none();
        let stays_within = script.commands.iter().all(|command| self.holds(command));
        (is_read && stays_within).then_some(script.commands)
    }

    fn holds(&self, command: &Command) -> bool {
        let real = self.tree.root.to_string_lossy();
        let redirects = command.redirects.iter().map(|redirect| &redirect.path);
        let values = command.env.iter().filter(|(name, _)| name != "PATH").map(|(_, value)| value);
        let mut words = command.args().iter().chain(redirects).chain(values);
        let names_real = words.any(|word| word.contains(&*real));
        !names_real && command.place == Place::Here && command.cwd.starts_with(&self.root)
    }

    /// A variable that holds the project's folder would lead the check back there.
    fn redirected_variables(&self) -> impl Iterator<Item = (OsString, &Path)> {
        let folders = [(&self.tree.project, &self.project), (&self.tree.root, &self.root)];
        std::env::vars_os().filter_map(move |(name, value)| {
            let (_, copy) = folders.iter().find(|(real, _)| Path::new(&value) == *real)?;
            Some((name, copy.as_path()))
        })
    }

    pub fn launch<'b>(&'b self, check: &'b Check) -> Launch<'b> {
        let mut variables: Vec<(OsString, OsString)> =
            NO_INSTALLING.map(|(name, value)| (name.into(), value.into())).into();
        variables.extend(self.redirected_variables().map(|(name, value)| (name, value.into())));
        variables.push(("CARGO_TARGET_DIR".into(), self.folder.path().join(".target").into()));
        Launch { check, project: &self.project, variables, unset: &git::REDIRECTING }
    }
}

pub fn is_small_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_NEIGHBOUR)
}

/// Lowest for the names that are likeliest to hold settings.
fn rank_as_settings(name: &str) -> u8 {
    if name.starts_with('.') || name.contains("config") {
        return 0;
    }
    if config::test_code::is_code(name) { 2 } else { 1 }
}

fn folders_above(paths: &[PathBuf]) -> BTreeSet<&Path> {
    paths.iter().flat_map(|path| path.ancestors().skip(1)).collect()
}
