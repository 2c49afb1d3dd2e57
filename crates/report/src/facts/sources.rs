//! All that a report reads, each part once and only when it is needed.

use std::sync::OnceLock;

use anyhow::Result;
use board::work::{Night, TaskRecord};
use board::{Board, Listing};
use config::Config;
use git::Git;
use project::Project;
use state::Notices;
use state::time::{self, Timestamp};
use timeline::{History, Snapshot, Tree};

use super::evidence::Present;
use super::records::Records;

pub struct Sources {
    /// Its notices are the report's gaps.
    pub project: Project,
    pub config: Config,
    pub tree: Tree,
    pub git: Option<Git>,
    pub records: Records,
    /// Whether the timeline knew this tree before the report took its own look.
    had_timeline: bool,
    status: OnceLock<Option<done::Status>>,
    fingerprint: OnceLock<Option<String>>,
    last_commit: OnceLock<Option<String>>,
    nights: OnceLock<Vec<Night>>,
    board: OnceLock<Option<Listing>>,
}

impl Sources {
    pub fn open(project: &Project) -> Result<Self> {
        let gaps = Notices::default();
        let config = project.config().cloned().map_err(anyhow::Error::from);
        let config = gaps.on_error(config).unwrap_or_default();
        let project = Project::at(&project.root, &gaps).with_config(config.clone());
        let tree = Tree::open(&project.root, &gaps)?;
        Ok(Self {
            records: Records::read(&project.state),
            git: tree.git(),
            had_timeline: tree.has_past(),
            project,
            config,
            tree,
            status: OnceLock::new(),
            fingerprint: OnceLock::new(),
            last_commit: OnceLock::new(),
            nights: OnceLock::new(),
            board: OnceLock::new(),
        })
    }

    pub fn gap(&self, gap: impl Into<String>) {
        self.project.notices.add(gap.into());
    }

    /// An error is a gap, and the rest of the report goes on.
    pub fn or_gap<T>(&self, result: Result<T>) -> Option<T> {
        self.project.notices.on_error(result)
    }

    /// How the tree stands now, as `tenter status` has it.
    pub fn status(&self) -> Option<&done::Status> {
        self.status.get_or_init(|| self.or_gap(done::Status::of(&self.project)).flatten()).as_ref()
    }

    pub fn present(&self) -> Present<'_> {
        let of_last_commit = || {
            let head =
                self.git.as_ref()?.text(["rev-parse", "--verify", "--quiet", "HEAD"]).ok()?;
            self.or_gap(self.tree.fingerprint(&Snapshot::of_commit(&head)))
        };
        let last_commit = self.last_commit.get_or_init(of_last_commit).as_deref();
        Present { files: self.fingerprint(), last_commit, branch: None }
    }

    /// Of the files as they are now.
    fn fingerprint(&self) -> Option<&str> {
        let take = || match self.status() {
            Some(status) => Some(status.tree.clone()),
            None => self.or_gap(self.tree.fingerprint_now()),
        };
        self.fingerprint.get_or_init(take).as_deref()
    }

    /// Up to now, with what a call that never ended has changed.
    pub fn history(&self, since: Timestamp) -> History {
        // The status takes a look.
        self.status();
        self.or_gap(self.tree.history(since)).unwrap_or_default()
    }

    /// Whether the timeline would have a change that was made then.
    pub fn timeline_covers(&self, then: Timestamp) -> bool {
        let has_gap = project::gap::since(&self.project).is_some_and(|gap| gap <= then);
        self.had_timeline && !has_gap && time::since(then) < timeline::LOG_KEPT_FOR
    }

    /// Oldest first.
    pub fn nights(&self) -> &[Night] {
        self.nights.get_or_init(|| {
            let read = |id: &String| self.or_gap(Night::read(&self.project, id)).flatten();
            Night::ids(&self.project).iter().filter_map(read).collect()
        })
    }

    /// Every attempt that a night has made at a task, newest first.
    pub fn attempts(&self) -> impl Iterator<Item = &TaskRecord> {
        self.nights().iter().flat_map(|night| &night.tasks).rev()
    }

    pub fn board(&self) -> Option<&Listing> {
        self.board.get_or_init(|| self.or_gap(Board::of(&self.project).list())).as_ref()
    }
}
