//! What a person sets for one `tenter work`.

use std::collections::BTreeMap;

use config::board::Work;

pub struct WorkOptions {
    /// With more than one, each task gets a worktree.
    pub jobs: usize,
    pub limits: Work,
    /// By role.
    pub models: BTreeMap<String, String>,
}
