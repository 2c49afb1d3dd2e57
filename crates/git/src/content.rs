//! Work that would be lost, judged by what it changes and not by the ids of its commits.
//!
//! A change to a file is held elsewhere if another commit leaves the file the same, or adds and
//! removes the same lines. That sees through squashes, rebases and cherry-picks.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;

use crate::Git;

/// No context, so that a change reads the same after the lines around it have moved on.
const PATCH: &str = "-p -U0 --raw --no-abbrev --full-index --no-renames --no-color --no-ext-diff \
    --no-textconv --submodule=short";
const HEADER: &str = "--format=%x00%H %at %ct %aE";
/// More lost commits than this are not compared, and no more than this are searched for a change.
const MAX_COMMITS: usize = 1_000;
/// The commits that are searched for a copy of a file.
const RECENT: &str = "-200";
/// Where a branch has merged others, its work may start from any of this many commits.
const MAX_BASES: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Commit {
    pub id: String,
    /// An email address.
    pub author: String,
    /// In seconds since 1970. A rebase keeps `written` and renews `committed`.
    pub written: i64,
    pub committed: i64,
    pub changes: Vec<Change>,
}

/// What a commit does to one file.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    /// The id of the content that it leaves.
    blob: String,
    /// A digest of the lines that it adds and removes. `None` if it has none, as in a binary file.
    lines: Option<u64>,
}

impl Change {
    fn is_among(&self, others: &[Self]) -> bool {
        let has_same_lines = |other: &Self| self.lines.is_some() && self.lines == other.lines;
        let mut of_file = others.iter().filter(|other| other.path == self.path);
        of_file.any(|other| other.blob == self.blob || has_same_lines(other))
    }
}

impl Git {
    /// The commits of `tip` whose work none of `survivors` has. What does not exist holds nothing.
    pub fn work_only_in(&self, tip: &str, survivors: &[String]) -> Result<Vec<Commit>> {
        let range: Vec<_> = survivors.iter().map(|name| format!("^{name}")).collect();
        let range = [vec![tip.to_owned()], range].concat();
        let listed = self.revisions("rev-list --topo-order --boundary", &range)?;
        let (bases, own): (Vec<_>, Vec<_>) = listed.lines().partition(|id| id.starts_with('-'));
        if own.is_empty() || own.len() > MAX_COMMITS {
            return Ok(vec![Commit::default(); own.len()]);
        }
        let mut commits = self.commits(&range)?;
        let elsewhere = self.changes_since(tip, survivors, &commits)?;
        // An empty commit was made for its message, which no other holds.
        let are_held = |changes: &[Change]| {
            !changes.is_empty() && changes.iter().all(|one| one.is_among(&elsewhere))
        };
        for base in bases.iter().take(MAX_BASES) {
            if are_held(&self.changes_between(&[&base[1..], own[0]])?) {
                return Ok(Vec::new());
            }
        }
        commits.retain(|commit| !are_held(&commit.changes));
        Ok(commits)
    }

    /// A stash with those of its changes that neither `survivors` nor the working tree has.
    pub fn work_only_in_stash(&self, stash: &str, survivors: &[String]) -> Result<Commit> {
        let header = self.text(["log", "-1", HEADER, "--end-of-options", stash, "--"])?;
        let mut stash = parse(&header).pop().unwrap_or_default();
        let base = format!("{}^", stash.id);
        stash.changes = self.changes_between(&[&base, &stash.id])?;
        // The third parent holds the untracked files.
        let untracked = self.commits(&[format!("{}^3", stash.id)])?;
        stash.changes.extend(untracked.into_iter().flat_map(|commit| commit.changes));
        let mut elsewhere = self.changes_since(&base, survivors, std::slice::from_ref(&stash))?;
        elsewhere.extend(self.changes_between(&["HEAD"])?);
        let is_in_tree =
            |change: &Change| self.id_of_file(change.path.as_ref()).as_ref() == Some(&change.blob);
        stash.changes.retain(|change| !change.is_among(&elsewhere) && !is_in_tree(change));
        Ok(stash)
    }

    /// The id and a path of each file that `HEAD` or a recent commit of `survivors` has.
    pub fn held_files(&self, survivors: &[String]) -> HashSet<(String, String)> {
        let log = format!(
            "log {RECENT} --format= --raw --root --no-abbrev --no-renames \
             --diff-merges=first-parent"
        );
        let recent = self.revisions(&log, survivors).unwrap_or_default();
        let recent = recent.lines().filter_map(raw_change).map(|change| (change.blob, change.path));
        let head = self.tree_entries("HEAD").unwrap_or_default().into_iter();
        let head = head.filter_map(|(path, entry)| {
            Some((entry.split_once(' ')?.1.to_owned(), String::from_utf8(path).ok()?))
        });
        recent.chain(head).collect()
    }

    /// What `survivors` have done to the files of `commits`, outside the history of `tip`.
    fn changes_since(
        &self,
        tip: &str,
        survivors: &[String],
        commits: &[Commit],
    ) -> Result<Vec<Change>> {
        let changes = commits.iter().flat_map(|commit| &commit.changes);
        let paths: BTreeSet<_> = changes.map(|change| change.path.clone()).collect();
        let mut range = [survivors, &[format!("^{tip}"), "--".into()]].concat();
        // Git quotes an unusual name, and then it is no pathspec.
        if !paths.iter().any(|path| path.starts_with('"')) {
            range.extend(paths);
        }
        Ok(self.commits(&range)?.into_iter().flat_map(|commit| commit.changes).collect())
    }

    fn commits(&self, range: &[String]) -> Result<Vec<Commit>> {
        let limit = format!("-{MAX_COMMITS}");
        let log = ["log", HEADER, &limit, "--root", "--no-merges", "--full-history"];
        Ok(parse(&self.with_revisions(log.into_iter().chain(PATCH.split(' ')), range)?))
    }

    /// With one commit, from that to the working tree.
    fn changes_between(&self, commits: &[&str]) -> Result<Vec<Change>> {
        let diff = ["diff", "--ignore-submodules=dirty"].into_iter().chain(PATCH.split(' '));
        Ok(changes(&self.text(diff.chain(commits.iter().copied()).chain(["--"]))?))
    }

    fn revisions(&self, command: &str, range: &[String]) -> Result<String> {
        self.with_revisions(command.split(' '), range)
    }

    /// The range goes in on standard input, since a repository may have thousands of refs.
    fn with_revisions<'a>(
        &self,
        command: impl Iterator<Item = &'a str>,
        range: &[String],
    ) -> Result<String> {
        let arguments: Vec<_> = command.chain(["--ignore-missing", "--stdin"]).collect();
        // Git would take an option from there too.
        let lines = range.iter().filter(|line| *line == "--" || !line.starts_with('-'));
        let input: String = lines.map(|line| format!("{line}\n")).collect();
        Ok(String::from_utf8_lossy(&self.feed(&arguments, input.as_bytes())?).into_owned())
    }
}

fn parse(log: &str) -> Vec<Commit> {
    let commit = |text: &str| {
        let mut header = text.lines().next()?.splitn(4, ' ');
        Some(Commit {
            id: header.next()?.into(),
            written: header.next()?.parse().ok()?,
            committed: header.next()?.parse().ok()?,
            author: header.next()?.into(),
            changes: changes(text),
        })
    };
    log.trim_start_matches('\0').split("\n\0").filter_map(commit).collect()
}

/// From the raw lines of a diff, which its patches follow in the same order.
fn changes(diff: &str) -> Vec<Change> {
    let mut parts = diff.split("\ndiff --git ");
    let raw = parts.next().unwrap_or_default();
    let mut changes: Vec<_> = raw.lines().filter_map(raw_change).collect();
    let patches: Vec<_> = parts.collect();
    // A file that becomes a symlink has two patches. Then only whole files are compared.
    if patches.len() == changes.len() {
        for (change, patch) in changes.iter_mut().zip(patches) {
            change.lines = patch.split_once("\n@@").map(|(_, hunks)| digest(hunks));
        }
    }
    changes
}

fn digest(hunks: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    let changed = hunks.lines().filter(|line| line.starts_with(['+', '-']));
    changed.for_each(|line| line.hash(&mut hasher));
    hasher.finish()
}

/// From `:MODE MODE ID ID LETTER\tPATH`.
fn raw_change(line: &str) -> Option<Change> {
    let (fields, path) = line.strip_prefix(':')?.split_once('\t')?;
    Some(Change { path: path.into(), blob: fields.split(' ').nth(3)?.into(), lines: None })
}
