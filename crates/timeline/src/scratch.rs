//! A snapshot's files, laid out in another folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err::os::unix::fs::symlink;
use git::Mode;

use crate::changes::{changes, content_before};
use crate::location::Location;
use crate::snapshot::Snapshot;

const MOST_FILES: usize = 5_000;
const MOST_BYTES: u64 = 100 << 20;

/// Fills the empty folder `to` with the tree as it was `then`, and returns the paths of its files.
/// `now` is the tree as it is, which has most of them at hand.
pub(crate) fn lay_out(
    place: &Location,
    then: &Snapshot,
    now: &Snapshot,
    to: &Path,
) -> Result<Vec<PathBuf>> {
    let files = changes(place, &Snapshot::empty(), then)?;
    let changed = changes(place, then, now)?;
    let sizes = files
        .iter()
        .filter_map(|file| place.root.join(file.path_in_tree()).symlink_metadata().ok());
    ensure!(
        files.len() <= MOST_FILES && sizes.map(|found| found.len()).sum::<u64>() <= MOST_BYTES,
        "too large to copy"
    );
    for file in &files {
        let version = file.after.as_ref().context("a listed file has no version")?;
        let real = place.root.join(file.path_in_tree());
        let copy = to.join(file.path_in_tree());
        fs_err::create_dir_all(copy.parent().unwrap_or(to))?;
        if let Ok(at) = changed.binary_search_by(|change| change.path.cmp(&file.path)) {
            let content = content_before(place, &changed[at], version)?;
            match version.mode {
                Mode::Symlink => symlink(OsStr::from_bytes(&content), copy)?,
                Mode::Executable => state::write_atomically(&copy, &content, 0o755)?,
                Mode::File => fs_err::write(copy, content)?,
            }
        } else if version.mode == Mode::Symlink {
            symlink(fs_err::read_link(real)?, copy)?;
        } else {
            fs_err::copy(real, copy)?;
        }
    }
    Ok(files.iter().map(|file| file.path_in_tree()).collect())
}
