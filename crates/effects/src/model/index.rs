//! What a script puts into git's index and takes out of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use shell::{Args, Command, Script};

use crate::patterns;

#[derive(Default)]
pub struct Index {
    adds: Vec<Add>,
    /// How many of `adds` the last commit in each folder took.
    committed: BTreeMap<PathBuf, usize>,
    /// The adds since the last commit, stash or reset that may bring in untracked files.
    new_files: Vec<Add>,
    /// The ids of the git commands whose commit, if they make one, a hard reset takes off again.
    undone: BTreeSet<usize>,
}

/// One `git add`.
#[derive(Clone)]
pub struct Add {
    pub pathspecs: Vec<String>,
    pub only_tracked: bool,
}

impl Index {
    pub fn at_start_of(script: &Script) -> Self {
        let mut undone = BTreeSet::new();
        let mut reset_follows = false;
        for command in script.commands.iter().rev().filter(|command| command.program() == "git") {
            if reset_follows {
                undone.insert(command.id);
            }
            if patterns::matches("git reset|branch|tag|push|checkout|switch|format-patch", command)
            {
                reset_follows = patterns::matches("git reset * --hard !HEAD|@", command);
            }
        }
        Self { undone, ..Self::default() }
    }

    pub fn apply(&mut self, git: &Command) {
        let (global, [verb, words @ ..]) = Args::leading(git.args(), "C c") else { return };
        match verb.as_str() {
            "add" => self.add(&Args::parse(words, "")),
            "commit" => {
                self.new_files.clear();
                if !self.is_undone(git) && !words.iter().any(|word| word == "--dry-run") {
                    let folder =
                        global.values("C").fold(git.cwd.clone(), |cwd, to| shell::join(&cwd, to));
                    self.committed.insert(folder, self.adds.len());
                }
            }
            "stash" | "reset" => self.new_files.clear(),
            _ => {}
        }
    }

    fn add(&mut self, args: &Args) {
        let pathspecs = args.operands.iter().map(|&spec| spec.to_owned()).collect();
        let add = Add { pathspecs, only_tracked: args.has("u update") };
        if !add.only_tracked && !args.has("n dry-run") {
            self.new_files.push(add.clone());
        }
        self.adds.push(add);
    }

    /// The adds that a commit in `folder` would take.
    pub fn uncommitted(&self, folder: &Path) -> &[Add] {
        &self.adds[self.committed.get(folder).copied().unwrap_or(0)..]
    }

    /// The adds whose untracked files are now in the index and nowhere else.
    pub fn new_files(&self) -> &[Add] {
        &self.new_files
    }

    pub fn is_undone(&self, commit: &Command) -> bool {
        self.undone.contains(&commit.id)
    }
}
