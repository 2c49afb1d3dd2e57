//! A project's working tree, with the folder in the user's state directory that keeps its past.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use git::Git;
use state::time::DAY;
use state::{Notices, State};

use crate::Snapshot;
use crate::snapshot::Stamps;
use crate::store::Store;

/// All copies of one tree together. Past it, the oldest checkpoints and snapshots go.
const STORE_CAP: u64 = 1 << 30;
const MOST_TREES: usize = 200;
const PRUNE_EVERY: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Debug)]
pub struct Tree {
    /// The project's folder, to which the paths of changes are relative.
    pub project: PathBuf,
    /// The top of the git working tree, or the project's folder if there is none. Snapshots cover all of it, since a
    /// project in a monorepo depends on its neighbours.
    pub root: PathBuf,
    pub(crate) home: State,
    pub(crate) store: Store,
    trees: State,
}

impl Tree {
    /// Spawns and writes nothing.
    pub fn open(project: &Path, notices: &Notices) -> Result<Self> {
        Self::kept_in(project, &State::of_user(notices)?)
    }

    /// Like `open`, with another folder in place of the user's state directory.
    pub fn kept_in(project: &Path, state: &State) -> Result<Self> {
        let project = fs_err::canonicalize(project)?;
        let root = git::root_around(&project).unwrap_or(&project).to_owned();
        let trees = state.folder("trees");
        let home = trees.folder(&text::digest(root.as_os_str().as_encoded_bytes()));
        Ok(Self { project, root, store: Store(home.folder("copies")), home, trees })
    }

    pub fn notices(&self) -> &Notices {
        self.home.notices()
    }

    /// `None` outside git.
    pub fn git(&self) -> Option<Git> {
        self.root.join(".git").exists().then(|| Git::at(&self.root))
    }

    /// Store a snapshot for later, under the id that is returned. It is kept for two weeks.
    pub fn keep(&self, snapshot: &Snapshot) -> Result<String> {
        let id = snapshot.id();
        self.home.write_json(&format!("snapshots/{id}"), snapshot)?;
        self.prune_now_and_then();
        Ok(id)
    }

    pub fn kept(&self, id: &str) -> Result<Option<Snapshot>> {
        self.home.read_json(&format!("snapshots/{id}"))
    }

    /// Drop all that is kept of this tree, for a scratch worktree that is about to go.
    pub fn forget(&self) -> Result<()> {
        self.home.remove("")
    }

    /// Git for the repository at `prefix`: empty for the tree itself, else a submodule's path with its final `/`.
    pub(crate) fn git_at(&self, prefix: &str) -> Result<Git> {
        if !prefix.is_empty() {
            return Ok(Git::at(&self.root.join(prefix)));
        }
        self.git().map_or_else(|| self.stand_in(), Ok)
    }

    /// Outside git, every file is an untracked file of an empty repository, and `.gitignore` still holds.
    fn stand_in(&self) -> Result<Git> {
        let empty = self.home.folder("empty.git");
        if !empty.path("HEAD").exists() {
            let ignored = format!(
                "{}\ntarget/\n",
                Vec::from_iter(effects::generated::cache_names()).join("\n")
            );
            let files = [
                ("objects/.keep", ""),
                ("refs/.keep", ""),
                ("info/exclude", &ignored),
                ("HEAD", "ref: refs/heads/main\n"),
            ];
            files.into_iter().try_for_each(|(name, content)| empty.write(name, content))?;
        }
        Ok(Git::standing_in(&self.root, empty.path("")))
    }

    pub(crate) fn prune_now_and_then(&self) {
        if self.home.age("pruned").is_none_or(|age| age > PRUNE_EVERY) {
            self.prune();
        }
    }

    /// Best effort: what fails now is tried again within the hour.
    pub(crate) fn prune(&self) {
        let _ = self.home.write("pruned", "").and_then(|()| self.prune_within(STORE_CAP));
        self.trees.prune(90 * DAY, MOST_TREES);
    }

    /// A record that cannot be read, such as a newer release's, stops the sweep: its copies must stay.
    fn prune_within(&self, cap: u64) -> Result<()> {
        let mut records = Vec::new();
        for (folder, days, most) in
            [("checkpoints", 30, 500), ("snapshots", 14, 500), ("commits", 14, 100)]
        {
            self.home.folder(folder).prune(days * DAY, most);
            let names =
                self.home.folder(folder).list().into_iter().filter(|name| !name.contains('.'));
            records.extend(
                names.map(|name| (self.home.age(&format!("{folder}/{name}")), folder, name)),
            );
        }
        records.sort();
        let mut live: HashSet<_> = Stamps::load(self).ids().collect();
        let mut total = 0;
        for (_, folder, name) in records {
            let ids: Vec<_> = match folder {
                "checkpoints" => {
                    self.checkpoint_named(&name)?.iter().flat_map(|saved| saved.ids()).collect()
                }
                "snapshots" => {
                    self.kept(&name)?.iter().flat_map(|snapshot| snapshot.ids()).collect()
                }
                _ => continue,
            };
            total += ids
                .iter()
                .filter(|id| !live.contains(*id))
                .map(|id| self.store.size(id))
                .sum::<u64>();
            match total > cap {
                true => self.home.remove(&format!("{folder}/{name}"))?,
                false => live.extend(ids),
            }
        }
        self.store.sweep(&live);
        Ok(())
    }
}
