//! An index of our own, so that git merges and builds trees without touching anyone's files.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use git::Git;
use tempfile::TempDir;

use super::facts::{head, names};

/// The error of changes to lines that someone else has changed too.
#[derive(Debug, thiserror::Error)]
#[error("its changes conflict with others in {}", text::listing(.0, 10))]
pub struct Conflict(pub Vec<String>);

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
        let index = Self::empty(git)?;
        let users = git.git_dir().join("index");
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
        if patch.is_empty() {
            return Ok(());
        }
        let Err(error) = self.run(&apply, patch) else { return Ok(()) };
        let unmerged = names(&self.run(&["ls-files", "--unmerged", "-z"], b"")?);
        let mut paths: Vec<String> =
            unmerged.iter().filter_map(|entry| Some(entry.split_once('\t')?.1.into())).collect();
        paths.dedup();
        // A file that one side deleted never gets as far as a merge, and only git's message names
        // it.
        if paths.is_empty() {
            paths.push(format!("a file that is gone or replaced ({error})"));
        }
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

    /// What git prints, for a command that prints one line.
    pub fn line(&self, arguments: &[&str], input: &[u8]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, input)?).trim().into())
    }
}
