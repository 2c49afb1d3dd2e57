//! What a run has to tell the person.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Logbook {
    pub workers: Vec<Worker>,
    /// For `context.md`, oldest first.
    pub failures: Vec<String>,
    pub notes: Vec<String>,
    /// What may have cost the person an edit, each with its `tenter undo`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<String>,
}

/// An agent that really started, as its own stream tells it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Worker {
    pub role: String,
    pub session: String,
    pub cwd: String,
}

impl Logbook {
    pub fn tell_loss(&mut self, loss: String) {
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
