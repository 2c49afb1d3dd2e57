//! A task's changes as one thing that can be saved or committed, apart from whatever else is in the
//! same files.

use anyhow::{Result, ensure};
use git::{Git, Mode};
use timeline::{Change, Tree};

use crate::repo::{Index, moved_submodules};

pub struct Patch {
    /// As `git apply` takes it.
    pub bytes: Vec<u8>,
    /// Those whose checked-out commit is to be committed with it.
    pub submodules: Vec<String>,
}

impl Patch {
    /// From each change's `before` to the file as it is now.
    pub fn of(tree: &Tree, changes: &[Change]) -> Result<Self> {
        let git = Git::at(&tree.root);
        let index = Index::empty(&git)?;
        let mut paths = Vec::new();
        let mut entries = String::new();
        for change in changes {
            ensure!(
                !change.is_in_submodule(),
                "{} is in a submodule, which needs a commit of its own",
                change.path
            );
            change.ensure_named()?;
            let path = change.path_in_tree().to_string_lossy().into_owned();
            if let Some(before) = &change.before {
                ensure!(
                    before.was_read(),
                    "{path} was too large to keep, so its changes cannot be told apart"
                );
                let (mode, filters) = match before.mode {
                    Mode::File => ("100644", format!("--path={path}")),
                    Mode::Executable => ("100755", format!("--path={path}")),
                    Mode::Symlink => ("120000", "--no-filters".into()),
                };
                let stored =
                    |copy: Vec<u8>| index.line(&["hash-object", "-w", "--stdin", &filters], &copy);
                let id = tree.copy_of(before).map_or(Ok(before.id.clone()), stored)?;
                entries += &format!("{mode} {id}\t{path}\0");
            }
            paths.push(path);
        }
        index.run(&["update-index", "-z", "--index-info"], entries.as_bytes())?;
        let before = index.tree()?;
        index.add(&paths)?;
        Ok(Self { bytes: diff(&git, &before, &index.tree()?, &[])?, submodules: Vec::new() })
    }

    pub fn with_submodules(self, tree: &Tree, is_own: impl Fn(&str) -> bool) -> Result<Self> {
        Ok(Self { submodules: moved_submodules(tree, is_own)?, ..self })
    }
}

pub fn diff(git: &Git, before: &str, after: &str, paths: &[&str]) -> Result<Vec<u8>> {
    let flags = [
        "diff-tree",
        "-p",
        "--binary",
        "--full-index",
        "--no-renames",
        "--no-ext-diff",
        "--no-textconv",
    ];
    git.bytes([&flags, &[before, after, "--"][..], paths].concat())
}
