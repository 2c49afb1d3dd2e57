//! The working tree at one moment: a commit, plus copies of the files that differ from it.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use formats::task_file;
use git::{Git, Mode, Standing, Version};
use serde::{Deserialize, Serialize};
use state::time;

use crate::{Change, Tree};

/// Other sessions' checkouts.
const CLIENT_WORKTREES: &str = ".claude/worktrees/";
/// One snapshot reads no file over the first size, and no more than the second in all, or than that many files.
/// The rest are known by their size and times.
const LARGEST_READ: u64 = 4 << 20;
const BYTES_READ: u64 = 64 << 20;
const FILES_READ: usize = 2_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// By prefix: empty for the tree itself, else the path of a submodule or nested repository with a final `/`.
    pub(crate) repos: BTreeMap<String, Repo>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Repo {
    pub head: Option<String>,
    pub files: BTreeMap<String, Unsaved>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unsaved {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub committed: Option<Version>,
    pub now: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permissions: Option<u32>,
}

impl Snapshot {
    /// The tree as a commit has it, given the commit's full id.
    pub fn of_commit(commit: &str) -> Self {
        Self {
            repos: [(String::new(), Repo { head: Some(commit.into()), ..Repo::default() })].into(),
        }
    }

    /// A tree with no files, against which every file is new.
    pub fn empty() -> Self {
        Self { repos: [(String::new(), Repo::default())].into() }
    }

    /// This snapshot with some of the changes that lead away from it made.
    pub fn with<'a>(mut self, changes: impl IntoIterator<Item = &'a Change>) -> Self {
        for Change { before, after, prefix, inner, .. } in changes {
            let Some(repo) = self.repos.get_mut(prefix) else {
                continue;
            };
            let file = repo.files.entry(inner.clone()).or_insert(Unsaved {
                committed: before.clone(),
                now: None,
                permissions: None,
            });
            file.now.clone_from(after);
        }
        self
    }

    /// The same commits with nothing unsaved.
    pub fn committed(&self) -> Self {
        let bare = |(prefix, repo): (&String, &Repo)| {
            (prefix.clone(), Repo { head: repo.head.clone(), ..Repo::default() })
        };
        Self { repos: self.repos.iter().map(bare).collect() }
    }

    pub fn head(&self) -> Option<&str> {
        self.repos.get("")?.head.as_deref()
    }

    pub(crate) fn id(&self) -> String {
        let mut hash = sha1_smol::Sha1::new();
        for (prefix, repo) in &self.repos {
            hash.update(format!("{prefix}\0{:?}{:x}", repo.head, repo.shift(prefix)).as_bytes());
        }
        hash.hexdigest()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = String> {
        self.repos
            .values()
            .flat_map(|repo| repo.files.values())
            .filter_map(|file| Some(file.now.as_ref()?.id.clone()))
    }
}

impl Repo {
    /// What the unsaved files add to the fingerprint of the commit.
    fn shift(&self, prefix: &str) -> u128 {
        self.files.iter().fold(0, |sum, (path, file)| {
            let [old, new] = [&file.committed, &file.now]
                .map(|version| version.as_ref().map_or(0, |v| term(prefix, path, v)));
            sum ^ old ^ new
        })
    }
}

/// A fingerprint is the exclusive-or of one term for each file, so it does not matter which are committed.
/// The board's files add nothing, or recording a proof would make it stale.
fn term(prefix: &str, path: &str, version: &Version) -> u128 {
    if task_file::is_bookkeeping(path) {
        return 0;
    }
    let mut hash = sha1_smol::Sha1::new();
    for part in
        [prefix.as_bytes(), path.as_bytes(), &[0, version.mode as u8], version.id.as_bytes()]
    {
        hash.update(part);
    }
    hash.digest().bytes().iter().take(16).fold(0, |term, &byte| term << 8 | u128::from(byte))
}

/// The last version seen of each unsaved file, by its size and times, so that it is read once.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamps {
    files: BTreeMap<String, Version>,
}

impl Stamps {
    const FILE: &str = "stamps.json";

    pub fn load(tree: &Tree) -> Self {
        tree.home.read_json(Self::FILE).ok().flatten().unwrap_or_default()
    }

    pub fn ids(self) -> impl Iterator<Item = String> {
        self.files.into_values().map(|version| version.id)
    }
}

#[derive(Serialize, Deserialize)]
struct CommitSum {
    sum: String,
}

struct Scan<'a> {
    tree: &'a Tree,
    known: Stamps,
    seen: Stamps,
    bytes_read: u64,
    files_read: usize,
    snapshot: Snapshot,
}

impl Tree {
    /// One `git status`, and a read of each unsaved file that changed since the last snapshot.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let (known, seen, snapshot) = (Stamps::load(self), Stamps::default(), Snapshot::default());
        let mut scan = Scan { tree: self, known, seen, bytes_read: 0, files_read: 0, snapshot };
        scan.repo(String::new())?;
        if scan.seen != scan.known {
            self.home.notices().on_error(self.home.write_json(Stamps::FILE, &scan.seen));
            self.prune_now_and_then();
        }
        Ok(scan.snapshot)
    }

    /// Differs whenever the files do. Staging or committing them leaves it as it is, unless git converts them on the way.
    pub fn fingerprint(&self, snapshot: &Snapshot) -> Result<String> {
        let mut sum = 0;
        for (prefix, repo) in &snapshot.repos {
            sum ^= repo.shift(prefix)
                ^ repo.head.as_ref().map_or(Ok(0), |head| self.commit_sum(prefix, head))?;
        }
        Ok(format!("{sum:032x}"))
    }

    pub fn fingerprint_now(&self) -> Result<String> {
        self.fingerprint(&self.snapshot()?)
    }

    fn commit_sum(&self, prefix: &str, commit: &str) -> Result<u128> {
        let name = format!("commits/{}", text::digest(format!("{prefix}{commit}")));
        if let Ok(Some(CommitSum { sum })) = self.home.read_json(&name) {
            return Ok(u128::from_str_radix(&sum, 16)?);
        }
        let sum = self
            .listing(prefix, commit)?
            .iter()
            .fold(0, |sum, (path, version)| sum ^ term(prefix, path, version));
        self.home
            .notices()
            .on_error(self.home.write_json(&name, &CommitSum { sum: format!("{sum:x}") }));
        Ok(sum)
    }
}

impl Scan<'_> {
    fn repo(&mut self, prefix: String) -> Result<()> {
        let git = self.tree.git_at(&prefix)?;
        let status = git.status(["--branch", "--untracked-files=all"])?;
        let (mut repo, mut nested) =
            (Repo { head: status.head, ..Repo::default() }, git.submodules());
        let (mut listed, mut last_folder) = (Vec::new(), (String::new(), false));
        for entry in status.entries.into_iter().filter(|entry| !entry.is_submodule) {
            let path = entry.path.to_string_lossy().into_owned();
            let untracked = entry.standing == Standing::Untracked;
            if task_file::is_bookkeeping(&path)
                || untracked && is_generated(&git.root, &path, &mut last_folder)
            {
                continue;
            }
            match path.strip_suffix('/') {
                Some(folder) => nested.push(folder.to_owned()),
                None => listed.push(((untracked, path.matches('/').count()), path, entry)),
            }
        }
        // If not all can be read, edits to tracked files matter most, and a deep untracked tree least.
        listed.sort_by_key(|(rank, ..)| *rank);
        let hasher = git.uses_sha256().then_some(&git);
        for (_, path, entry) in listed {
            let (now, permissions) = self.version(&git.root.join(&entry.path), hasher).unzip();
            repo.files.entry(path).or_insert(Unsaved {
                committed: entry.committed,
                now,
                permissions,
            });
        }
        repo.files.retain(|_, file| file.committed != file.now);
        self.snapshot.repos.insert(prefix.clone(), repo);
        nested.into_iter().try_for_each(|folder| self.repo(format!("{prefix}{folder}/")))
    }

    /// With its permissions. `hasher` gives the id in a repository whose ids we cannot compute.
    fn version(&mut self, path: &Path, hasher: Option<&Git>) -> Option<(Version, u32)> {
        let found = path.symlink_metadata().ok()?;
        let mode = Mode::of(&found)?;
        let changed = time::changed(&found).unwrap_or_default();
        let stamp = format!("{:x}-{:x}-{:x}", found.ino(), found.len(), changed.as_nanosecond());
        let version = self
            .known
            .files
            .get(&stamp)
            .cloned()
            .or_else(|| self.read(path, mode, found.len(), hasher));
        let version = version.unwrap_or_else(|| Version::unread(&stamp, mode));
        // A second write within one tick of the file system's clock would leave the stamp as it is.
        if !version.was_read() || time::now() > time::at_latest(changed) {
            self.seen.files.insert(stamp, version.clone());
        }
        Some((version, found.mode() & 0o7777))
    }

    fn read(
        &mut self,
        path: &Path,
        mode: Mode,
        size: u64,
        hasher: Option<&Git>,
    ) -> Option<Version> {
        if size > LARGEST_READ
            || self.bytes_read + size > BYTES_READ
            || self.files_read >= FILES_READ
        {
            return None;
        }
        (self.bytes_read, self.files_read) = (self.bytes_read + size, self.files_read + 1);
        let (mut version, content) = Version::read_file(path, mode).ok()?;
        if let Some(git) = hasher {
            version.id =
                String::from_utf8_lossy(&git.feed(&["hash-object", "--stdin"], &content).ok()?)
                    .trim()
                    .into();
        }
        if self.tree.store.put(&version, &content).is_err() {
            self.tree.home.notices().add(format!(
                "cannot keep copies of changed files in {}",
                self.tree.store.0.path("").display()
            ));
        }
        Some(version)
    }
}

/// `last_target` remembers the answer for the `target` folder last asked about, which holds thousands of files.
fn is_generated(root: &Path, path: &str, last_target: &mut (String, bool)) -> bool {
    if effects::generated::is_in_cache(path) || path.contains(CLIENT_WORKTREES) {
        return true;
    }
    let Some(at) = path.find("target/").filter(|&at| at == 0 || path[..at].ends_with('/')) else {
        return false;
    };
    let target = &path[..at + "target/".len()];
    if last_target.0 != target {
        let built =
            ["CACHEDIR.TAG", "../pom.xml"].iter().any(|sign| root.join(target).join(sign).exists());
        *last_target = (target.to_owned(), built);
    }
    last_target.1
}
