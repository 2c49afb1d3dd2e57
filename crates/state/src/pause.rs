//! `tenter pause`: the hooks stand back for a while, in one folder and all below it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::time::{self, Timestamp};
use crate::{Notices, State};

const FILE: &str = "pause.json";

#[derive(Default, Serialize, Deserialize)]
struct Pauses {
    until: BTreeMap<PathBuf, Timestamp>,
}

/// A time in the past ends the pause.
pub fn set(folder: &Path, until: Timestamp, notices: &Notices) -> Result<()> {
    let folder = fs_err::canonicalize(folder)?;
    State::of_user(notices)?.update_json(FILE, |pauses: &mut Pauses| {
        if until <= time::now() {
            pauses.until.retain(|paused, _| !folder.starts_with(paused));
        }
        pauses.until.insert(folder, until);
        pauses.until.retain(|_, until| *until > time::now());
    })
}

pub fn until(cwd: &Path, notices: &Notices) -> Option<Timestamp> {
    let pauses: Pauses = State::of_user(notices).ok()?.read_json(FILE).ok()??;
    let mut running = pauses.until.into_iter().filter(|(_, until)| *until > time::now());
    running
        .find(|(folder, _)| cwd.canonicalize().is_ok_and(|cwd| cwd.starts_with(folder)))
        .map(|(_, until)| until)
}
