//! The agents' runs as format 1 stored them, under names that give only their time.

use std::path::Path;

use serde::Deserialize;
use state::State;
use state::time::Timestamp;

use super::run::{Origin, RanOn, RecordedRun};
use crate::result::TestResult;
use crate::{Exit, Run};

#[derive(Deserialize)]
struct Stored {
    time: Timestamp,
    tree: Option<String>,
    command: String,
    result: TestResult,
}

/// `None` if the file is no such run.
pub fn read(folder: &State, name: &str) -> Option<RecordedRun> {
    let Stored { time, tree, command, result } = folder.read_json(name).ok()??;
    let run =
        Run { command: &command, cwd: Path::new(""), output: "", exit: Exit::Unknown, began: None };
    Some(RecordedRun {
        number: time.as_microsecond().try_into().ok()?,
        on: RanOn { snapshot: None, time },
        tree,
        ..RecordedRun::new(Origin::Agent, &run, result)
    })
}
