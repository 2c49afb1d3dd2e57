//! The tree, with the last look at it. A look is dear, so it is used again until something runs
//! that may change the tree.

use std::cell::OnceCell;

use anyhow::Result;
use project::Project;
use state::time::{self, Timestamp};
use timeline::{Call, Change, Snapshot, Tree};

pub struct WatchedTree {
    pub tree: Tree,
    seen: OnceCell<Seen>,
}

struct Seen {
    snapshot: Snapshot,
    /// Just after the look, so that the changes which it logged are all earlier.
    time: Timestamp,
}

impl Seen {
    fn now(snapshot: Snapshot) -> Self {
        Self { snapshot, time: time::now() }
    }
}

impl WatchedTree {
    pub fn open(project: &Project) -> Result<Self> {
        Ok(Self { tree: Tree::open(&project.root, &project.notices)?, seen: OnceCell::new() })
    }

    fn look(&self) -> Result<&Seen> {
        if let Some(seen) = self.seen.get() {
            return Ok(seen);
        }
        let seen = Seen::now(self.tree.snapshot()?);
        Ok(self.seen.get_or_init(|| seen))
    }

    /// The tree may change, or may have.
    pub fn look_again(&mut self) {
        self.seen.take();
    }

    pub fn begin_call(&mut self, call: &Call) -> Result<()> {
        self.seen = Seen::now(self.tree.begin_call(call)?).into();
        Ok(())
    }

    pub fn end_call(&mut self, call: &Call) -> Result<()> {
        self.seen = Seen::now(self.tree.end_call(call)?).into();
        Ok(())
    }

    pub fn snapshot(&self) -> Result<&Snapshot> {
        Ok(&self.look()?.snapshot)
    }

    /// When the tree was looked at, and the id of a kept snapshot of it.
    pub fn keep(&self) -> Result<(Timestamp, String)> {
        let seen = self.look()?;
        Ok((seen.time, self.tree.keep(&seen.snapshot)?))
    }

    pub fn changes_from(&self, snapshot: &Snapshot) -> Result<Vec<Change>> {
        self.tree.changes(snapshot, self.snapshot()?)
    }
}
