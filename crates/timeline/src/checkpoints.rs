//! The checkpoints of format 1, read as entries of the timeline. None is written any more.

use std::collections::BTreeMap;

use anyhow::Result;
use git::{Mode, Version};
use serde::Deserialize;
use state::time::Timestamp;

use crate::call::{Actor, Call, Purpose};
use crate::file::{File, Id, Kind, Standing};
use crate::history::Entry;
use crate::location::Location;
use crate::name::Name;
use crate::record::FileChange;

pub(crate) const FOLDER: &str = "checkpoints";

#[derive(Deserialize)]
struct Checkpoint {
    id: String,
    time: Timestamp,
    label: String,
    /// `None` is a file that was not there.
    files: BTreeMap<String, Option<Saved>>,
}

#[derive(Deserialize)]
struct Saved {
    #[serde(flatten)]
    version: Version,
    permissions: u16,
}

pub(crate) fn entries(place: &Location) -> Result<Vec<Entry>> {
    let folder = place.home.folder(FOLDER);
    let mut entries = Vec::new();
    for name in folder.list().iter().filter(|name| !name.contains('.')) {
        let Some(Checkpoint { id, time, label, files }) = folder.read_json(name)? else { continue };
        // A checkpoint was taken before a loss, and does not say what the call then left.
        let change = |(path, saved): (String, Option<Saved>)| {
            let before = saved.and_then(|saved| file(place, &saved));
            FileChange { lost: before.is_some(), ..FileChange::new(Name::new(path), before, None) }
        };
        let call = Call {
            id: id.clone(),
            time,
            label,
            purpose: Purpose::Command,
            by: Actor::default(),
            turn: None,
            in_background: false,
        };
        let files = files.into_iter().map(change).collect();
        entries.push(Entry { id, time, call: Some(call), files, git: Vec::new() });
    }
    Ok(entries)
}

fn file(place: &Location, saved: &Saved) -> Option<File> {
    Some(File {
        kind: if saved.version.mode == Mode::Symlink { Kind::Symlink } else { Kind::Regular },
        permissions: saved.permissions,
        size: place.store.size(&saved.version.id),
        id: Id::from_hex(&saved.version.id)?,
        standing: Standing::Unknown,
    })
}
