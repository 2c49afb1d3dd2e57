//! Spawning git so that it runs none of a repository's own helpers and takes none of its locks.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use state::is_home;

use crate::{Mode, Version};

const NO_HELPERS: [&str; 4] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "log.showSignature=false",
    "protocol.allow=never",
];
/// Set inside a git hook, where they would aim us at another repository or index.
pub const REDIRECTING: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
];

#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the working tree. Commands run here, and paths are relative to it.
    pub root: PathBuf,
    /// An empty repository of ours, through which git lists a folder that has none.
    stand_in: Option<PathBuf>,
    /// More folders to find objects in.
    alternates: Option<OsString>,
    filters: OnceLock<Vec<String>>,
}

impl Git {
    /// The repository around `folder`, found without a spawn.
    pub fn around(folder: &Path) -> Option<Self> {
        root_around(folder).map(Self::at)
    }

    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), stand_in: None, alternates: None, filters: OnceLock::new() }
    }

    pub fn standing_in(root: &Path, git_dir: PathBuf) -> Self {
        Self { stand_in: Some(git_dir), ..Self::at(root) }
    }

    /// The same, which also finds the objects in these `objects` folders.
    pub fn borrowing(self, folders: &[PathBuf]) -> Self {
        let mut list = Vec::new();
        for folder in folders {
            // Quoted as in C, since a path may hold the colon that parts them.
            list.push(b'"');
            for &byte in folder.as_os_str().as_encoded_bytes() {
                list.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
                list.push(byte);
            }
            list.extend(b"\":");
        }
        Self { alternates: Some(OsString::from_vec(list)), ..self }
    }

    /// Git as the user has set it up, hooks and filters included: for commits that they asked for.
    pub fn users_command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root).stdin(Stdio::null());
        for name in REDIRECTING {
            command.env_remove(name);
        }
        command
    }

    /// Git for asking questions. Pathspecs are literal. A diff also needs `--no-ext-diff
    /// --no-textconv`.
    pub fn command(&self) -> Command {
        let mut command = self.users_command();
        command
            .args(["--no-optional-locks", "--no-pager", "--literal-pathspecs"])
            .env("GIT_NO_LAZY_FETCH", "1");
        command.args(NO_HELPERS.into_iter().flat_map(|setting| ["-c", setting]));
        // Through the environment, since `-c` cannot name a filter that has `=` in its name.
        let filters = self.filters.get_or_init(|| self.own_filters());
        let inherited = std::env::var("GIT_CONFIG_COUNT")
            .ok()
            .and_then(|count| count.parse().ok())
            .unwrap_or(0);
        for (key, n) in filters.iter().zip(inherited..) {
            command
                .env(format!("GIT_CONFIG_KEY_{n}"), key)
                .env(format!("GIT_CONFIG_VALUE_{n}"), "");
            command.env("GIT_CONFIG_COUNT", format!("{}", n + 1_usize));
        }
        command.envs(self.alternates.iter().map(|list| ("GIT_ALTERNATE_OBJECT_DIRECTORIES", list)));
        if let Some(git_dir) = &self.stand_in {
            command.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", &self.root);
        }
        command
    }

    pub fn bytes<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Vec<u8>> {
        succeed(self.command().args(arguments).output(), &self.root)
    }

    /// Hands over each record of `-z` output as it comes, so that a long listing is never held whole.
    pub(crate) fn each_record(
        &self,
        arguments: &[&str],
        mut take: impl FnMut(&[u8]),
    ) -> Result<()> {
        let mut command = self.command();
        let spawned = command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            spawned.with_context(|| format!("cannot run git in {}", self.root.display()))?;
        let output = child.stdout.take().context("git has no output")?;
        for record in BufReader::with_capacity(64 << 10, output).split(0) {
            take(&record?);
        }
        succeed(child.wait_with_output(), &self.root).map(drop)
    }

    /// Stdout without its final newline. A failure is an error that holds git's message.
    pub fn text<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?).trim_end_matches('\n').to_owned())
    }

    pub fn feed<S: AsRef<OsStr>>(&self, arguments: &[S], input: &[u8]) -> Result<Vec<u8>> {
        succeed(self.exchange(arguments, input), &self.root)
    }

    /// Those of `paths`, each ended by a NUL, that git's rules ignore, tracked or not.
    pub fn ignored(&self, paths: &[u8]) -> Result<HashSet<Vec<u8>>> {
        // This command refuses literal pathspecs, so `./` keeps a leading `:` from being magic.
        let paths = paths.split_inclusive(|&byte| byte == 0);
        let input: Vec<_> = paths.flat_map(|path| b"./".iter().chain(path)).copied().collect();
        let query = ["--no-literal-pathspecs", "check-ignore", "-z", "--stdin", "--no-index"];
        let output = match self.exchange(&query, &input) {
            Ok(none_ignored) if none_ignored.status.code() == Some(1) => Vec::new(),
            output => succeed(output, &self.root)?,
        };
        let ignored = output.split(|&byte| byte == 0).filter_map(|path| path.strip_prefix(b"./"));
        Ok(ignored.map(<[u8]>::to_vec).collect())
    }

    fn exchange<S: AsRef<OsStr>>(
        &self,
        arguments: &[S],
        input: &[u8],
    ) -> std::io::Result<std::process::Output> {
        let mut command = self.command();
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env("GIT_FLUSH", "0").spawn().and_then(|mut child| {
            let stdin = child.stdin.take();
            std::thread::scope(|scope| {
                scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
                child.wait_with_output()
            })
        })
    }

    /// A committed file as a checkout would write it. That takes the user's filters, or git-crypt
    /// and LFS would give ciphertext and pointers.
    pub fn checked_out(&self, path: &str, version: &Version) -> Result<Vec<u8>> {
        let how = match version.mode {
            Mode::Symlink => vec!["blob".to_owned()],
            _ => vec!["--filters".to_owned(), format!("--path={path}")],
        };
        succeed(
            self.users_command().arg("cat-file").args(how).arg(&version.id).output(),
            &self.root,
        )
    }

    /// This working tree's own git folder, found without a spawn.
    pub fn git_dir(&self) -> PathBuf {
        let dot_git = self.root.join(".git");
        let link = std::fs::read_to_string(&dot_git).ok();
        link.and_then(|link| Some(self.root.join(link.strip_prefix("gitdir:")?.trim())))
            .unwrap_or(dot_git)
    }

    /// The top of each of the repository's checkouts that is still there, the main one first.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let common = self.common_dir();
        let entries = common.join("worktrees").read_dir().into_iter().flatten().flatten();
        let dot_git = |entry: std::fs::DirEntry| {
            let link = std::fs::read_to_string(entry.path().join("gitdir")).ok()?;
            Some(entry.path().join(link.trim_end_matches(['\r', '\n'])))
        };
        let mut linked: Vec<_> = entries.filter_map(dot_git).collect();
        linked.sort();
        let all = [common].into_iter().chain(linked).filter_map(|git| git.canonicalize().ok());
        all.filter(|git| git.ends_with(".git"))
            .filter_map(|git| Some(git.parent()?.into()))
            .collect()
    }

    /// The git folder that all worktrees of the repository share.
    pub fn common_dir(&self) -> PathBuf {
        let own = self.git_dir();
        let shared =
            std::fs::read_to_string(own.join("commondir")).map(|path| own.join(path.trim()));
        shared.and_then(std::fs::canonicalize).unwrap_or(own)
    }

    pub(crate) fn has_own_filters(&self) -> bool {
        !self.filters.get_or_init(|| self.own_filters()).is_empty()
    }

    /// The keys of the filters that the repository's own config defines: `git status` would run
    /// them.
    fn own_filters(&self) -> Vec<String> {
        let configs = [self.common_dir().join("config"), self.git_dir().join("config.worktree")];
        let mentions = |config: Vec<u8>| {
            let config = String::from_utf8_lossy(&config).to_lowercase();
            config.contains("[filter") || config.contains("[include")
        };
        if !configs.iter().any(|config| std::fs::read(config).is_ok_and(mentions)) {
            return Vec::new();
        }
        let query = ["config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\."];
        let listed = self
            .users_command()
            .args(query)
            .output()
            .map(|output| output.stdout)
            .unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let words: Vec<_> = listed.split('\0').collect();
        let own = words.chunks_exact(2).filter(|pair| matches!(pair[0], "local" | "worktree"));
        let drivers = own.filter_map(|pair| Some(pair[1].rsplit_once('.')?.0));
        drivers
            .flat_map(|driver| {
                ["clean", "smudge", "process", "required"].map(|key| format!("{driver}.{key}"))
            })
            .collect()
    }
}

/// The top of the working tree around `folder`, found without spawning git.
/// A home folder kept in git holds dotfiles, and is not the repository of the projects below it.
pub fn root_around(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|above| above.join(".git").exists())
        .filter(|&root| root == folder || !is_home(root))
}

/// Whether `folder` is the top of a checkout that `git worktree add` made.
pub fn is_linked_worktree(folder: &Path) -> bool {
    let link = std::fs::read_to_string(folder.join(".git")).unwrap_or_default();
    let git_dir = link.strip_prefix("gitdir:").map(|path| Path::new(path.trim()));
    git_dir.and_then(Path::parent).is_some_and(|all| all.ends_with("worktrees"))
}

/// A linked worktree's folder in the repository's `.git`, without which it is no worktree.
pub fn record_of_worktree(folder: &Path) -> Option<PathBuf> {
    if !is_linked_worktree(folder) {
        return None;
    }
    Git::at(folder).git_dir().canonicalize().ok()
}

pub(crate) fn succeed(
    output: std::io::Result<std::process::Output>,
    root: &Path,
) -> Result<Vec<u8>> {
    let output = output.with_context(|| format!("cannot run git in {}", root.display()))?;
    ensure!(
        output.status.success(),
        "git failed in {}: {}",
        root.display(),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
