//! `task.json`: all that a run needs to go on after it was stopped or killed.

use anyhow::Result;
use config::Usage;
use project::Project;
use serde::{Deserialize, Serialize};

use super::brief::Inputs;
use super::budget::Used;
use super::folder::{self, RunFolder};
use super::history::Past;
use super::job::Queue;
use super::logbook::Logbook;
use super::repairs::Healing;
use super::results::Results;
use crate::stop::Stop;

pub const RECORD: &str = "task.json";

/// The stored side of each part of a run, in one flat object. It is saved after every move.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub routine: String,
    pub status: Status,
    pub stop: Option<Stop>,
    /// Until the run has stopped there.
    pub stop_after: Option<String>,
    #[serde(flatten)]
    pub inputs: Inputs,
    #[serde(flatten)]
    pub used: Used,
    #[serde(flatten)]
    pub past: Past,
    #[serde(flatten)]
    pub results: Results,
    pub todo: Queue,
    /// How many step folders there are.
    pub folders: usize,
    #[serde(flatten)]
    pub healing: Healing,
    #[serde(flatten)]
    pub logbook: Logbook,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Or killed.
    #[default]
    Running,
    Succeeded,
    Stopped,
}

impl Record {
    /// The id and the record of the run that `which` means, as `Run::resume` describes it.
    pub fn to_resume(project: &Project, which: Option<&str>) -> Result<(String, Self)> {
        let runs = folder::runs(project);
        let ids = runs.list();
        let named = ids.iter().find(|id| Some(id.as_str()) == which);
        for id in ids.iter().rev().filter(|id| named.is_none_or(|named| named == *id)) {
            let Some(record) = runs.folder(id).read_json::<Self>(RECORD)? else {
                continue;
            };
            if named.is_some() {
                return Ok((id.clone(), record));
            }
            if which.is_some_and(|routine| !routine.eq_ignore_ascii_case(&record.routine)) {
                continue;
            }
            if record.status == Status::Succeeded {
                return Err(Usage(format!("{id} succeeded, so there is nothing to resume")).into());
            }
            return Ok((id.clone(), record));
        }
        let of = which.map(|which| format!(" of `{which}`")).unwrap_or_default();
        Err(Usage(format!("there is no run{of} to resume in {}", runs.path("").display())).into())
    }

    /// After a stop the person has had their turn, so the retries start afresh and no earlier
    /// result of the checks stands.
    pub fn reopen(&mut self) {
        if self.status == Status::Stopped {
            self.status = Status::Running;
            self.healing.start_afresh();
            self.past.unsettled = true;
            for job in &mut self.todo.jobs {
                job.forget_pauses();
                job.model = None;
            }
        }
    }

    pub fn save(&self, folder: &RunFolder) -> Result<()> {
        folder.files.write_json(RECORD, self)
    }
}
