//! `events.jsonl`: every block, nudge, halt and cost, with obvious secrets redacted.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::State;
use crate::time::{self, Timestamp};

pub const JOURNAL: &str = "events.jsonl";
const LONGEST_TEXT: usize = 2_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub time: Timestamp,
    /// The hook or command that wrote it.
    pub by: String,
    pub kind: Kind,
    pub message: String,
    /// What else belongs to this kind: `command`, `rule`, `session`, `dollars`.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// A guard refused a call.
    Deny,
    /// A guard asked the person about a call.
    Ask,
    /// A stop, or a change of settings, was refused.
    Block,
    /// The loop detector warned an agent.
    Nudge,
    /// The loop detector ended an agent's turn.
    Halt,
    /// Unsaved work vanished.
    Loss,
    /// An agent was let go with its work unproven.
    NotDone,
    /// The gate accepted a change because the person had asked for it.
    Requested,
    Pause,
    /// A task was closed without its proof.
    Override,
    /// A task was set aside.
    Parked,
    /// What one agent step of a run cost.
    Cost,
    /// A run ended without success.
    Stop,
    /// A run succeeded.
    Success,
    /// One that another version wrote, as it spelt it.
    #[serde(untagged)]
    #[strum(transparent)]
    Other(String),
}

impl Entry {
    pub fn new(by: &str, kind: Kind, message: &str) -> Self {
        Self { time: time::now(), by: by.into(), kind, message: safe(message), details: Map::new() }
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

/// The newest entries of the wanted kinds, oldest first.
pub fn latest(state: &State, count: usize, wanted: impl Fn(&Kind) -> bool) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for bytes in [64 << 10, u64::MAX] {
        entries = recent(state, bytes)?;
        entries.retain(|entry| wanted(&entry.kind));
        if entries.len() >= count {
            break;
        }
    }
    Ok(entries.split_off(entries.len().saturating_sub(count)))
}

fn safe(text: &str) -> String {
    text::redact_and_clip(text, LONGEST_TEXT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_shown_as_it_is_stored_even_if_it_is_unknown() {
        for (kind, word) in [(Kind::NotDone, "not-done"), (Kind::Other("new".into()), "new")] {
            assert_eq!(kind.to_string(), word);
            assert_eq!(serde_json::to_value(&kind).unwrap(), word);
            assert_eq!(serde_json::from_value::<Kind>(word.into()).unwrap(), kind);
        }
    }
}
