//! What a session may have written, noted before each call: how we tell its changes from a person's.
//!
//! It lives in the user's state directory with absolute paths, since a session moves between projects and worktrees.
//! The agents of a routine's run share one record, so that none takes the work of another for the person's.

use std::path::{Path, PathBuf};

use agent::Event;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::time::Timestamp;
use state::{Notices, State, time};

const JOURNAL: &str = "activity.jsonl";
const ENDS: &str = "ends.jsonl";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Activity {
    pub time: Timestamp,
    /// The subagent's id; empty for the main thread. In a run, the id of the session comes before it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub agent: String,
    /// What the call writes by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Write>,
    /// Whether it may also write where we cannot see.
    #[serde(default)]
    pub opaque: bool,
    /// When it returned. Only [`Record::with_ends`] looks, and a call that was killed has no end.
    #[serde(skip)]
    pub end: Option<Timestamp>,
}

impl Activity {
    /// A call that names nothing and may write anywhere.
    pub fn opaque(time: Timestamp) -> Self {
        Self { time, agent: String::new(), writes: Vec::new(), opaque: true, end: None }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Write {
    /// An absolute path with symlinks resolved; a folder stands for all that it holds.
    pub path: PathBuf,
    pub existed: bool,
    /// Its ctime before the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Timestamp>,
    /// Git's id of its content before the call, if it was a small file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// Its size after the call, if the call says what it will hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_size: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct End {
    time: Timestamp,
    agent: String,
}

/// The calls of one session, or of one run.
pub struct Record(State);

impl Record {
    pub fn of_session(id: &str, notices: &Notices) -> Result<Self> {
        match state::current_run() {
            Some(folder) => Self::of_run(&folder, notices),
            None => Ok(Self(State::of_user(notices)?.session(id))),
        }
    }

    pub fn of_run(folder: &Path, notices: &Notices) -> Result<Self> {
        let digest = text::digest(folder.as_os_str().as_encoded_bytes());
        Ok(Self(State::of_user(notices)?.session(&format!("run-{digest}"))))
    }

    /// The calls that may have written at or after `start`, oldest first.
    pub fn since(&self, start: Timestamp) -> Result<Vec<Activity>> {
        let journal = self.0.journal(JOURNAL);
        // A turn is mostly a short end of a long session.
        let mut calls: Vec<Activity> = journal.tail(16 << 10)?;
        if calls.first().is_none_or(|oldest| oldest.time >= start) {
            calls = journal.all()?;
        }
        calls.retain(|call| call.time >= start);
        Ok(calls)
    }

    pub fn with_ends(&self, start: Timestamp) -> Result<Vec<Activity>> {
        let (mut calls, ends) = (self.since(start)?, self.0.journal(ENDS).all::<End>()?);
        for call in &mut calls {
            let later = &ends[ends.partition_point(|end| end.time < call.time)..];
            call.end = later.iter().find(|end| end.agent == call.agent).map(|end| end.time);
        }
        Ok(calls)
    }

    /// Note that the run itself has been writing since `time`, by a command or a rollback.
    pub fn add_own(&self, time: Timestamp) -> Result<()> {
        // A rollback is over within one tick.
        self.0.journal(JOURNAL).append(&Activity::opaque(time - time::FILE_CLOCK_LAG))?;
        self.0.journal(ENDS).append(&End { time: time::now(), agent: String::new() })
    }
}

fn agent(event: &Event) -> String {
    match state::current_run() {
        Some(_) => format!("{}{}", event.session, event.agent.id),
        None => event.agent.id.clone(),
    }
}

/// Note a call that may write. A hook that is wired twice notes it twice, which changes no
/// conclusion.
pub fn record(event: &Event, writes: Vec<Write>, opaque: bool, notices: &Notices) -> Result<()> {
    let activity = Activity { time: time::now(), agent: agent(event), writes, opaque, end: None };
    Record::of_session(&event.session, notices)?.0.journal(JOURNAL).append(&activity)
}

/// Note that the agent's calls have returned: what changes from now on is not their doing.
pub fn record_end(event: &Event, notices: &Notices) -> Result<()> {
    let end = End { time: time::now(), agent: agent(event) };
    Record::of_session(&event.session, notices)?.0.journal(ENDS).append(&end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runs_own_write_falls_within_its_note_however_quick() {
        let folder = tempfile::tempdir().unwrap();
        let (record, file, began) = (
            Record(State::in_project(folder.path(), &Notices::default())),
            folder.path().join("a"),
            time::now(),
        );
        std::fs::write(&file, "").unwrap();
        record.add_own(began).unwrap();
        let (call, changed) = (
            &record.with_ends(Timestamp::MIN).unwrap()[0],
            time::changed(&file.metadata().unwrap()),
        );
        assert!((Some(call.time)..=call.end).contains(&changed), "{call:?} {changed:?}");
    }
}
