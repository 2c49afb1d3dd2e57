//! `tenter pause`: the hooks stand back for a while, in one folder and all below it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::time::{self, Timestamp};
use crate::{Notices, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paused {
    Everything,
    /// No check runs for an agent, and the guards stay on.
    Checks,
}

#[derive(Default, Serialize, Deserialize)]
struct Pauses {
    until: BTreeMap<PathBuf, Timestamp>,
}

impl Paused {
    /// As in "the hooks are paused".
    pub fn noun(self) -> &'static str {
        match self {
            Self::Everything => "hooks",
            Self::Checks => "checks",
        }
    }

    fn file(self) -> &'static str {
        match self {
            Self::Everything => "pause.json",
            Self::Checks => "pause-checks.json",
        }
    }
}

/// A time in the past ends the pause.
pub fn set(folder: &Path, what: Paused, until: Timestamp, notices: &Notices) -> Result<()> {
    let folder = fs_err::canonicalize(folder)?;
    State::of_user(notices)?.update_json(what.file(), |pauses: &mut Pauses| {
        if until <= time::now() {
            pauses.until.retain(|paused, _| !folder.starts_with(paused));
        }
        pauses.until.insert(folder, until);
        pauses.until.retain(|_, until| *until > time::now());
    })
}

pub fn until(cwd: &Path, what: Paused, notices: &Notices) -> Option<Timestamp> {
    let pauses: Pauses = State::of_user(notices).ok()?.read_json(what.file()).ok()??;
    let mut running = pauses.until.into_iter().filter(|(_, until)| *until > time::now());
    running
        .find(|(folder, _)| cwd.canonicalize().is_ok_and(|cwd| cwd.starts_with(folder)))
        .map(|(_, until)| until)
}

/// The pause that matters most, and when it ends.
pub fn widest(cwd: &Path, notices: &Notices) -> Option<(Paused, Timestamp)> {
    let running = |what| Some((what, until(cwd, what, notices)?));
    running(Paused::Everything).or_else(|| running(Paused::Checks))
}
