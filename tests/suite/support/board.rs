//! Working the task board through `tenter task`.

use serde_json::Value;

use super::{Ran, Sandbox};

/// Stands in for the client. Its first lines say how a test directs it.
pub const WORKER: &str = include_str!("worker.sh");

impl Sandbox {
    pub fn task(&self, arguments: &[&str]) -> Ran {
        self.tenter(&[&["task"], arguments].concat())
    }

    /// Returns the new id.
    #[track_caller]
    pub fn add_task(&self, title: &str, verify: &str, more: &[&str]) -> String {
        self.task(&[&["add", title, "--verify", verify], more].concat())
            .exits(0)
            .stdout
            .trim()
            .into()
    }

    #[track_caller]
    pub fn shown(&self, id: &str) -> Value {
        self.task(&["show", id, "--json"]).exits(0).json()
    }

    pub fn next_id(&self) -> Value {
        self.task(&["next", "--json"]).json()["id"].clone()
    }
}
