//! Snapshots that are kept for later. Each is cut into pieces that are stored once, so one that
//! differs from the last by a file costs one piece, however many files are unsaved.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use state::State;
use state::time::{self, DAY, Timestamp};

use crate::location::Location;
use crate::snapshot::{Repo, Snapshot, Unsaved};

const KEPT_FOR: std::time::Duration = DAY.saturating_mul(14);
const MAX_KEPT: usize = 500;
/// A snapshot with no more files than this is stored in one piece.
const SMALL: usize = 200;

#[derive(Serialize, Deserialize)]
struct Stored {
    repos: BTreeMap<String, StoredRepo>,
}

#[derive(Serialize, Deserialize)]
struct StoredRepo {
    head: Option<String>,
    files: BTreeMap<String, Unsaved>,
    /// The pieces that hold more of its files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pieces: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Piece {
    files: Vec<(String, Unsaved)>,
}

fn snapshots(place: &Location) -> State {
    place.home.folder("snapshots")
}

fn pieces(place: &Location) -> State {
    place.home.folder("pieces")
}

pub(crate) fn keep(place: &Location, snapshot: &Snapshot) -> Result<String> {
    let id = snapshot.id();
    if snapshots(place).touch(&id) {
        return Ok(id);
    }
    let mut repos = BTreeMap::new();
    for (prefix, repo) in &snapshot.repos {
        let mut stored =
            StoredRepo { head: repo.head.clone(), files: BTreeMap::new(), pieces: Vec::new() };
        if repo.files.len() <= SMALL {
            stored.files.clone_from(&repo.files);
        } else {
            let files = Vec::from_iter(repo.files.clone());
            // The cuts depend on the names alone, so a new file moves none of them.
            for files in files.chunk_by(|(name, _), _| !text::digest(name).ends_with("00")) {
                let piece = Piece { files: files.to_vec() };
                let name = text::digest(serde_json::to_vec(&piece)?);
                if !pieces(place).touch(&name) {
                    pieces(place).write_json(&name, &piece)?;
                }
                stored.pieces.push(name);
            }
        }
        repos.insert(prefix.clone(), stored);
    }
    snapshots(place).write_json(&id, &Stored { repos })?;
    Ok(id)
}

pub(crate) fn get(place: &Location, id: &str) -> Result<Option<Snapshot>> {
    let Some(stored) = snapshots(place).read_json::<Stored>(id)? else { return Ok(None) };
    let mut snapshot = Snapshot::default();
    for (prefix, StoredRepo { head, mut files, pieces: names }) in stored.repos {
        for name in names {
            let piece: Piece =
                pieces(place).read_json(&name)?.context("a piece of a snapshot is gone")?;
            files.extend(piece.files);
        }
        snapshot.repos.insert(prefix, Repo { head, files });
    }
    Ok(Some(snapshot))
}

/// Drops the old snapshots. Returns the id of each content that the rest need, with when.
pub(crate) fn prune(place: &Location) -> Result<Vec<(String, Timestamp)>> {
    let snapshots = snapshots(place);
    snapshots.prune(KEPT_FOR, MAX_KEPT);
    let mut needed = Vec::new();
    let mut used = HashSet::new();
    for name in snapshots.list().iter().filter(|name| !name.contains('.')) {
        let Some(stored) = snapshots.read_json::<Stored>(name)? else { continue };
        let time = time::now() - snapshots.age(name).unwrap_or_default();
        for repo in stored.repos.into_values() {
            let mut files = Vec::from_iter(repo.files);
            for piece in repo.pieces.into_iter().filter(|piece| used.insert(piece.clone())) {
                files.extend(
                    pieces(place)
                        .read_json::<Piece>(&piece)?
                        .into_iter()
                        .flat_map(|piece| piece.files),
                );
            }
            needed.extend(files.into_iter().filter_map(|(_, file)| Some((file.now?.id, time))));
        }
    }
    let pieces = pieces(place);
    for name in pieces.list().iter().filter(|name| !used.contains(*name)) {
        // A fresh one may belong to a snapshot that is still being written.
        if pieces.age(name).is_some_and(|age| age.as_secs() > 600) {
            pieces.remove(name)?;
        }
    }
    Ok(needed)
}
