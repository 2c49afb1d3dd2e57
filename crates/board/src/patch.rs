//! A task's changes as one thing that can be saved, committed or carried to another worktree, apart
//! from whatever else is in the same files. Git does the merging, in an index of our own.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use git::{Git, Mode};
use tempfile::TempDir;
use timeline::{Change, Tree};

#[derive(Default)]
pub struct Patch {
    /// As `git apply` takes it.
    pub bytes: Vec<u8>,
    /// Those whose checked-out commit is to be committed with it.
    pub submodules: Vec<String>,
}

/// The error of a patch whose lines were also changed by someone else. Nothing was applied.
#[derive(Debug, thiserror::Error)]
#[error("its changes conflict with others in {}", text::listing(.0, 10))]
pub struct Conflict(pub Vec<String>);

impl Patch {
    /// From each change's `before` to the file as it is now.
    pub fn of(tree: &Tree, changes: &[Change]) -> Result<Self> {
        let git = Git::at(&tree.root);
        let (index, mut paths, mut entries) = (Index::empty(&git)?, Vec::new(), String::new());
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

    /// With the submodules that are at another commit than the recorded one. `is_own` gets a path
    /// in the project.
    pub fn with_submodules(mut self, tree: &Tree, is_own: impl Fn(&str) -> bool) -> Result<Self> {
        let entries = Git::at(&tree.root).status(["--untracked-files=no"])?.entries;
        let moved = entries
            .iter()
            .filter(|it| it.is_submodule)
            .map(|it| it.path.to_string_lossy().into_owned());
        self.submodules = moved.filter(|path| is_own(&tree.path_in_project(path))).collect();
        Ok(self)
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

pub fn head(git: &Git) -> Option<String> {
    git.text(["rev-parse", "--verify", "--quiet", "HEAD"]).ok()
}

/// The names in git's `-z` output.
pub fn names(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).split_terminator('\0').map(Into::into).collect()
}

/// A scratch index. The user's filters apply, since what goes in may be committed.
pub struct Index<'a> {
    git: &'a Git,
    folder: TempDir,
}

impl<'a> Index<'a> {
    pub fn empty(git: &'a Git) -> Result<Self> {
        Ok(Self { git, folder: tempfile::tempdir()? })
    }

    /// A copy of the user's index, whose record of sizes and times spares git a read of every file.
    pub fn copy(git: &'a Git) -> Result<Self> {
        let (index, users) = (Self::empty(git)?, git.git_dir().join("index"));
        if users.exists() {
            fs_err::copy(users, index.folder.path().join("index"))?;
        }
        Ok(index)
    }

    /// The last commit, or nothing before the first.
    pub fn of_head(git: &'a Git) -> Result<Self> {
        let Some(head) = head(git) else {
            return Self::empty(git);
        };
        let index = Self::copy(git)?;
        index.run(&["read-tree", "--reset", &head], b"").map(|_| index)
    }

    pub fn command(&self) -> Command {
        let mut command = self.git.users_command();
        command.env("GIT_INDEX_FILE", self.folder.path().join("index"));
        command
    }

    /// Take these files as they are now, or their absence.
    pub fn add(&self, paths: &[String]) -> Result<()> {
        let paths: String = paths.iter().map(|path| format!("{path}\0")).collect();
        self.run(
            &["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
            paths.as_bytes(),
        )
        .map(drop)
    }

    /// Take `content` for the file at `path`.
    pub fn put(&self, path: &str, content: &[u8]) -> Result<()> {
        let id =
            self.line(&["hash-object", "-w", "--stdin", &format!("--path={path}")], content)?;
        self.run(&["update-index", "--add", "--cacheinfo", "100644", &id, path], b"").map(drop)
    }

    pub fn apply(&self, patch: &[u8]) -> Result<()> {
        let apply =
            ["apply", "--cached", "--3way", "--whitespace=nowarn", "--no-ignore-whitespace"];
        let Some(Err(error)) = (!patch.is_empty()).then(|| self.run(&apply, patch)) else {
            return Ok(());
        };
        let unmerged = names(&self.run(&["ls-files", "--unmerged", "-z"], b"")?);
        let mut paths: Vec<String> =
            unmerged.iter().filter_map(|entry| Some(entry.split_once('\t')?.1.into())).collect();
        paths.dedup();
        // A file that one side deleted never gets as far as a merge, and only git's message names
        // it.
        paths
            .extend(paths.is_empty().then(|| format!("a file that is gone or replaced ({error})")));
        Err(Conflict(paths).into())
    }

    /// The files that hold something else in the working tree.
    pub fn unstaged(&self) -> Result<Vec<String>> {
        Ok(names(&self.run(&["diff", "--name-only", "--no-renames", "--no-ext-diff", "-z"], b"")?))
    }

    pub fn tree(&self) -> Result<String> {
        self.line(&["write-tree"], b"")
    }

    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = self.command();
        command
            .args(["-c", "core.safecrlf=false"])
            .args(arguments)
            .stdin(fs_err::File::open(self.keep(input)?)?.into_file());
        let output = command.output().context("cannot run git")?;
        ensure!(
            output.status.success(),
            "{}",
            text::one_line(&String::from_utf8_lossy(&output.stderr), 500)
        );
        Ok(output.stdout)
    }

    /// Put bytes in a file for git to read.
    pub fn keep(&self, bytes: &[u8]) -> Result<std::path::PathBuf> {
        let path = self.folder.path().join("input");
        Ok(fs_err::write(&path, bytes).map(|()| path)?)
    }

    fn line(&self, arguments: &[&str], input: &[u8]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, input)?).trim().into())
    }
}
