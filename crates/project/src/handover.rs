//! Stopping for a person: the story in `context.md`, the marker behind `tenter status`, and the
//! `notify` command.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use anyhow::{Result, anyhow};
use process::Job;
use serde::{Deserialize, Serialize};
use state::time;
use state::time::Timestamp;
use text::redact;

use crate::Project;

pub const CONTEXT_FILE: &str = "context.md";
const WAITING_FILE: &str = "waiting.json";
const NOTIFY_TIMEOUT: Duration = Duration::from_secs(5);
const MOST_WAITING: usize = 100;

#[derive(Debug, Default)]
pub struct Handover {
    /// One sentence on why the work stopped.
    pub reason: String,
    /// What was asked for, if known.
    pub goal: String,
    /// The chain of failures, oldest first.
    pub failures: Vec<String>,
    pub next_step: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiting {
    pub time: Timestamp,
    pub reason: String,
}

#[derive(Default, Serialize, Deserialize)]
struct AllWaiting {
    waiting: BTreeMap<String, Waiting>,
}

impl Handover {
    /// Leave the work for a person until `settle` is called with the same `key`, such as `halt` or
    /// `run:ID`. Whatever cannot be written or run is a notice: the stop itself must go through.
    pub fn leave(&self, project: &Project, key: &str) {
        let reason = redact(&self.reason);
        project.notices.on_error(project.state.write(CONTEXT_FILE, self.markdown()));
        project.notices.on_error(project.state.update_json(
            WAITING_FILE,
            |all: &mut AllWaiting| {
                all.waiting
                    .insert(key.into(), Waiting { time: time::now(), reason: reason.clone() });
                let oldest = all
                    .waiting
                    .values()
                    .map(|waiting| waiting.time)
                    .min()
                    .filter(|_| all.waiting.len() > MOST_WAITING);
                all.waiting.retain(|_, waiting| Some(waiting.time) != oldest);
            },
        ));
        project.notices.on_error(notify(project, &reason));
    }

    pub fn markdown(&self) -> String {
        let stopped = time::now().strftime("%Y-%m-%d %H:%M UTC");
        let mut page = format!("# Stopped for a person\n\n{} ({stopped})\n", self.reason);
        let steps = self
            .failures
            .iter()
            .zip(1..)
            .map(|(step, n)| format!("{n}. {}\n", step.trim().replace('\n', "\n   ")));
        for (title, body) in [
            ("Goal", &self.goal),
            ("What failed", &steps.collect()),
            ("Suggested next step", &self.next_step),
        ] {
            if !body.trim().is_empty() {
                let _ = write!(page, "\n## {title}\n\n{}\n", body.trim());
            }
        }
        text::printable(&redact(&page)).into_owned()
    }
}

/// What waits for a person, by key.
pub fn waiting(project: &Project) -> Result<BTreeMap<String, Waiting>> {
    Ok(project.state.read_json::<AllWaiting>(WAITING_FILE)?.unwrap_or_default().waiting)
}

/// The work under `key` waits no longer. `context.md` stays, as the story of the last stop.
pub fn settle(project: &Project, key: &str) -> Result<()> {
    if !waiting(project)?.contains_key(key) {
        return Ok(());
    }
    project.state.update_json(WAITING_FILE, |all: &mut AllWaiting| drop(all.waiting.remove(key)))
}

fn notify(project: &Project, message: &str) -> Result<()> {
    let Some(command) = &project.config()?.notify else {
        return Ok(());
    };
    let mut job = Job::shell(command, &project.root, NOTIFY_TIMEOUT).input(format!("{message}\n"));
    job.command
        .env("TENTER_MESSAGE", text::one_line(message, 1_000))
        .env("TENTER_CONTEXT", project.state.path(CONTEXT_FILE));
    job.run()?.output_of_success().map_err(|error| anyhow!("the notify command {error}"))?;
    Ok(())
}
