//! `events.jsonl`: every block, nudge, halt and cost, with obvious secrets redacted.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use text::redact;

use crate::State;
use crate::time::{self, Timestamp};

const JOURNAL: &str = "events.jsonl";
const LONGEST_TEXT: usize = 2_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    /// The hook or command that wrote it.
    pub by: String,
    /// `deny`, `ask`, `block`, `nudge`, `halt`, `not-done`, `cost` and so on.
    pub kind: String,
    pub message: String,
    /// What else belongs to this kind: `command`, `rule`, `session`, `dollars`.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Entry {
    pub fn new(by: &str, kind: &str, message: &str) -> Self {
        Self {
            time: time::now(),
            by: by.into(),
            kind: kind.into(),
            message: safe(message),
            details: Map::new(),
        }
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.details
            .insert(key.into(), value.as_str().map(|text| safe(text).into()).unwrap_or(value));
        self
    }

    /// A log that cannot be written changes no answer; the person is told.
    pub fn record(self, state: &State) {
        state.notices().on_error(state.journal(JOURNAL).append(&self));
    }
}

/// The entries in the last `bytes` bytes of the log, oldest first.
pub fn recent(state: &State, bytes: u64) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = state.journal(JOURNAL).tail(bytes)?;
    entries.iter_mut().for_each(|entry| drop(entry.details.shift_remove("version")));
    Ok(entries)
}

fn safe(text: &str) -> String {
    // Cut generously first, so that the work is bounded and the last cut cannot halve a secret out of recognition.
    text::clip(&redact(&text::clip(text, 2 * LONGEST_TEXT)), LONGEST_TEXT).into_owned()
}
