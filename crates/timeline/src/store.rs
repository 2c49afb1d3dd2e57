//! Copies of files, each content once, in the user's state directory.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use git::Version;
use state::State;

#[derive(Clone, Debug)]
pub(crate) struct Store(pub State);

impl Store {
    pub fn put(&self, version: &Version, content: &[u8]) -> Result<()> {
        // Touched if it is there, so that a sweep under way spares it.
        let touched = std::fs::File::open(self.0.path(&version.id))
            .and_then(|copy| copy.set_modified(std::time::SystemTime::now()));
        touched.or_else(|_| self.0.write(&version.id, content))
    }

    pub fn get(&self, version: &Version) -> Option<Vec<u8>> {
        self.0.read(&version.id).ok()?
    }

    pub fn size(&self, id: &str) -> u64 {
        self.0.path(id).metadata().map_or(0, |copy| copy.len())
    }

    /// Remove the copies that nothing refers to. A fresh one may belong to a record still being written.
    pub fn sweep(&self, live: &HashSet<String>) {
        for id in self.0.list() {
            if !live.contains(&id)
                && self.0.age(&id).is_some_and(|age| age > Duration::from_secs(600))
            {
                let _ = self.0.remove(&id);
            }
        }
    }
}
