//! Whether a file is the agent's alone, from the session's activity journal.

use std::path::{Path, PathBuf};
use std::time::Duration;

use state::time::{Timestamp, at_latest, changed};
use timeline::activity::{Activity, Record, Write};

/// Larger files are not read to note their content, so changing one never makes it the agent's.
const LARGEST_NOTED: u64 = 512 << 10;
/// How long a call is taken to write what it names, where nothing recorded its end.
const GRACE: Duration = Duration::from_secs(60);

pub struct Authorship {
    calls: Vec<Activity>,
}

/// What `path` is like before a call writes it.
pub fn note(path: PathBuf, new_size: Option<u64>) -> Write {
    let found = path.symlink_metadata().ok();
    let is_small =
        found.as_ref().is_some_and(|found| found.is_file() && found.len() <= LARGEST_NOTED);
    let content =
        is_small.then(|| git::Version::of_file(&path)).flatten().map(|version| version.id);
    Write {
        existed: found.is_some(),
        changed: found.as_ref().and_then(changed),
        content,
        new_size,
        path,
    }
}

fn born(path: &Path) -> Option<Timestamp> {
    path.symlink_metadata().and_then(|found| found.created()).ok()?.try_into().ok()
}

fn last_moment(call: &Activity) -> Timestamp {
    call.end.unwrap_or(call.time + GRACE)
}

impl Authorship {
    /// A journal that cannot be read makes nothing the agent's.
    pub fn of(session: &str, notices: &state::Notices) -> Self {
        let calls = Record::of_session(session, notices)
            .and_then(|record| record.with_ends(Timestamp::MIN));
        Self { calls: calls.unwrap_or_default() }
    }

    /// Whether the session brought `path` into being.
    pub fn made(&self, path: &Path) -> bool {
        let first =
            self.calls.iter().flat_map(|call| &call.writes).find(|write| {
                write.path == path || (!write.existed && path.starts_with(&write.path))
            });
        match first {
            Some(write) if !write.existed => true,
            _ if self.born_as_parent(path) => true,
            // Editing in place gives a file a new birth time, but the note of that edit has the older ctime.
            Some(write) => {
                write.changed.is_some_and(|time| self.in_opaque_call(time))
                    && self.born_in_opaque_call(path)
            }
            None => self.born_in_opaque_call(path),
        }
    }

    /// Whether only the agent made or changed the file, and `named` is it or a folder that the agent made.
    /// `committed` is git's id of its committed content.
    pub fn is_agents(&self, path: &Path, committed: Option<&str>, named: &Path) -> bool {
        let writes: Vec<&Write> = self
            .calls
            .iter()
            .flat_map(|call| &call.writes)
            .filter(|write| write.path == *path)
            .collect();
        let from_nothing = |write: &&Write| {
            !write.existed || (write.content.is_some() && write.content.as_deref() == committed)
        };
        let start = writes
            .iter()
            .rposition(from_nothing)
            .map(|at| at + 1)
            .or_else(|| (committed.is_none() && self.made(path)).then_some(0));
        let (Some(start), Ok(found)) = (start, path.symlink_metadata()) else {
            return false;
        };
        let mut changes =
            writes[start..].iter().map(|write| write.changed).chain([changed(&found)]);
        let as_written =
            writes.last().and_then(|write| write.new_size).is_none_or(|size| size == found.len());
        (named == path || self.made(named))
            && changes.all(|time| {
                time.is_some_and(|time| {
                    self.in_opaque_call(time) || self.in_call_on(path, time, as_written)
                })
            })
    }

    /// Whether the agent spelt out all that the file holds, so that it can learn nothing from reading it.
    pub fn wrote_out(&self, path: &Path) -> bool {
        let spelt = self
            .calls
            .iter()
            .flat_map(|call| &call.writes)
            .any(|write| write.path == path && !write.existed && write.new_size.is_some());
        spelt && self.is_agents(path, None, path)
    }

    fn born_in_opaque_call(&self, path: &Path) -> bool {
        born(path).is_some_and(|born| self.in_opaque_call(born))
    }

    /// `mkdir -p` and the Write tool make the folders above what they name.
    fn born_as_parent(&self, folder: &Path) -> bool {
        let makes = |call: &Activity| {
            call.writes.iter().any(|write| !write.existed && write.path.starts_with(folder))
        };
        let during = |born| {
            self.calls_before(at_latest(born)).any(|call| makes(call) && born <= last_moment(call))
        };
        born(folder).is_some_and(during)
    }

    fn in_opaque_call(&self, time: Timestamp) -> bool {
        self.calls_before(time).any(|call| call.opaque && call.end.is_some_and(|end| time <= end))
    }

    fn in_call_on(&self, path: &Path, time: Timestamp, as_written: bool) -> bool {
        let names_it =
            |call: &&Activity| call.writes.iter().any(|write| path.starts_with(&write.path));
        self.calls_before(at_latest(time))
            .filter(names_it)
            .any(|call| (as_written || call.end.is_some()) && time <= last_moment(call))
    }

    /// The last calls that started by `time`, which are all that can still have been running.
    fn calls_before(&self, time: Timestamp) -> impl Iterator<Item = &Activity> {
        self.calls[..self.calls.partition_point(|call| call.time <= time)].iter().rev().take(64)
    }
}
