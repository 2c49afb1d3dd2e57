//! What a person sets for one `tenter work`.

use std::collections::BTreeMap;

use config::board::Work;

use super::pull_requests::PullRequests;

pub struct WorkOptions {
    /// The ids of the tasks to take. With none, it takes every task that is ready.
    pub tasks: Vec<String>,
    pub jobs: usize,
    pub limits: Work,
    /// By role.
    pub models: BTreeMap<String, String>,
    /// Where finished tasks go in place of landing.
    pub pull_requests: Option<PullRequests>,
}
