//! What a session has done, apart from any one tree: its turn, and when and where its calls ran.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};
use state::{Notices, State};

use crate::call::Turn;

const CALLS: &str = "calls.jsonl";
const ENDS: &str = "ends.jsonl";
const TURN: &str = "turn.json";
const LONGEST_PROMPT: usize = 200;

/// A call that may have written, whether or not it changed anything that a look can see.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WritingCall {
    pub time: Timestamp,
    /// The subagent's id, if it is a subagent's.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub agent: String,
    /// The projects whose timelines it was opened in.
    pub projects: Vec<PathBuf>,
    pub anywhere: bool,
}

#[derive(Serialize, Deserialize)]
struct End {
    time: Timestamp,
    agent: String,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct OpenIn {
    project: PathBuf,
    root: PathBuf,
}

pub struct Session(State);

impl Session {
    pub fn of(id: &str, notices: &Notices) -> Result<Self> {
        Ok(Self(State::of_user(notices)?.session(id)))
    }

    pub fn begin_turn(&self, prompt: &str) -> Result<()> {
        let prompt = text::redact(&text::clip(prompt, 4 * LONGEST_PROMPT));
        let prompt = text::one_line(&prompt, LONGEST_PROMPT);
        self.0.write_json(TURN, &Turn { began: time::now(), prompt })
    }

    pub fn turn(&self) -> Option<Turn> {
        self.0.read_json(TURN).ok()?
    }

    pub fn note_call(&self, call: &WritingCall) -> Result<()> {
        self.0.journal(CALLS).append(call)
    }

    pub fn note_end(&self, agent: &str) -> Result<()> {
        self.0.journal(ENDS).append(&End { time: time::now(), agent: agent.to_owned() })
    }

    /// Oldest first.
    pub fn calls_since(&self, start: Timestamp) -> Result<Vec<WritingCall>> {
        self.0.journal(CALLS).back_to(|_| true, |call: &WritingCall| call.time < start)
    }

    /// Whether a call that may write anywhere was running at `moment`. That is all there is to go
    /// by for a path that no look covers and no call named.
    pub fn may_have_written_at(&self, moment: Timestamp) -> Result<bool> {
        let ends = self.0.journal(ENDS).all::<End>()?;
        let was_running = |call: &WritingCall| {
            let later = &ends[ends.partition_point(|end| end.time < call.time)..];
            let end = later.iter().find(|end| end.agent == call.agent);
            // A call of the batch that is under way has no end yet.
            end.map_or(call.time <= moment, |end| moment <= end.time)
        };
        let calls = self.calls_since(Timestamp::MIN)?;
        let began =
            calls.iter().filter(|call| call.anywhere && call.time <= time::at_latest(moment));
        Ok(began.rev().take(64).any(was_running))
    }

    /// The trees, by project and root, in which the agent may have a call open.
    pub fn open_trees(&self, agent: &str) -> Result<Vec<(PathBuf, PathBuf)>> {
        let mut trees: Vec<_> = self
            .0
            .journal(&open_file(agent))
            .all::<OpenIn>()?
            .into_iter()
            .map(|open| (open.project, open.root))
            .collect();
        trees.sort();
        trees.dedup();
        Ok(trees)
    }

    /// The main agent's id is empty.
    pub fn agents_with_open_calls(&self) -> Vec<String> {
        let agent = |file: &String| {
            let agent = file.strip_prefix("open-")?.strip_suffix(".jsonl")?;
            Some(if agent == "main" { String::new() } else { agent.to_owned() })
        };
        self.0.list().iter().filter_map(agent).collect()
    }

    pub fn note_open(&self, agent: &str, project: &Path, root: &Path) -> Result<()> {
        let open = OpenIn { project: project.to_owned(), root: root.to_owned() };
        self.0.journal(&open_file(agent)).extend(u64::MAX, |known: Vec<OpenIn>| {
            (if known.contains(&open) { Vec::new() } else { vec![open] }, ())
        })
    }

    pub fn note_all_closed(&self, agent: &str) -> Result<()> {
        self.0.remove(&open_file(agent))
    }
}

fn open_file(agent: &str) -> String {
    format!("open-{}.jsonl", if agent.is_empty() { "main".into() } else { text::file_name(agent) })
}
