//! What a person sets for one `tenter work`.

use std::collections::BTreeMap;

use config::board::Work;

pub struct WorkOptions {
    /// The ids of the tasks to take. With none, it takes every task that is ready.
    pub tasks: Vec<String>,
    pub jobs: usize,
    pub limits: Work,
    /// By role.
    pub models: BTreeMap<String, String>,
}
