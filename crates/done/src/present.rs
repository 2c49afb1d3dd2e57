//! The tree as it is now. A look is dear in a large tree, so one serves until something has run.

use std::time::{Duration, Instant};

use anyhow::Result;
use timeline::{Snapshot, Tree};

/// After longer than this, a person may well have saved a file.
const FRESH_FOR: Duration = Duration::from_millis(500);

pub struct Present {
    pub files: Snapshot,
    fresh_until: Instant,
}

impl Present {
    /// Takes a look.
    pub fn of(tree: &Tree) -> Result<Self> {
        tree.snapshot().map(Self::just_seen)
    }

    pub fn just_seen(files: Snapshot) -> Self {
        Self { files, fresh_until: Instant::now() + FRESH_FOR }
    }

    /// Something else may have run since the look.
    pub fn expire(&mut self) {
        self.fresh_until = Instant::now();
    }

    /// Takes a look unless the last was a moment ago.
    pub fn refresh(&mut self, tree: &Tree) -> Result<()> {
        if Instant::now() >= self.fresh_until {
            *self = Self::of(tree)?;
        }
        Ok(())
    }
}
