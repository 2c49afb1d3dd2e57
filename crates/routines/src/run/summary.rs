//! What a run came to, read from its `task.json` by someone who will not go on with it.

use std::collections::BTreeMap;

use anyhow::Result;
use formats::artifacts::Review;
use serde::Deserialize;
use serde::de::IgnoredAny;
use state::State;
use state::time::{self, Timestamp};

use super::folder::{LOCK, RUNS};
use super::logbook::Worker;
use super::record::{RECORD, Status};
use crate::stop::Stop;

/// The few fields of the record that say how it went. The rest is passed over unparsed.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Summary {
    #[serde(skip)]
    pub id: String,
    pub routine: String,
    pub params: BTreeMap<String, String>,
    pub started: Timestamp,
    /// When its record was last saved.
    #[serde(skip)]
    pub ended: Timestamp,
    status: Status,
    pub stop: Option<Stop>,
    pub review: Option<Review>,
    pub workers: Vec<Worker>,
    ledger: Vec<IgnoredAny>,
}

impl Summary {
    /// Oldest first. `records` is laid out like `.agent-workspace/`.
    pub fn ids(records: &State) -> Vec<String> {
        records.folder(RUNS).list()
    }

    /// When the run last moved, which takes no reading.
    pub fn last_active(records: &State, id: &str) -> Option<Timestamp> {
        let record = records.folder(RUNS).folder(id).path(RECORD);
        record.symlink_metadata().ok()?.modified().ok()?.try_into().ok()
    }

    pub fn read(records: &State, id: &str) -> Result<Option<Self>> {
        let Some(read) = records.folder(RUNS).folder(id).read_json::<Self>(RECORD)? else {
            return Ok(None);
        };
        let saved = Self::last_active(records, id).map_or(read.started, time::at_latest);
        Ok(Some(Self { id: id.into(), ended: saved.max(read.started), ..read }))
    }

    pub fn has_succeeded(&self) -> bool {
        self.status == Status::Succeeded
    }

    /// Whether any of its work on files still stands.
    pub fn has_written(&self) -> bool {
        !self.ledger.is_empty()
    }

    /// Whether it has neither ended nor a process to go on with it.
    pub fn was_killed(&self, records: &State) -> bool {
        let is_free = || records.folder(RUNS).folder(&self.id).try_lock(LOCK);
        self.status == Status::Running && matches!(is_free(), Ok(Some(_)))
    }
}
