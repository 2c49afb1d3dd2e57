//! Writing files back. No symlink is followed, and no folder is removed with anything in it.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::file::{File, Kind};
use crate::location::Location;
use crate::name::Name;
use crate::objects::Objects;

/// Committed files are read from git this many bytes at a time.
const BATCH_BYTES: u64 = 32 << 20;

/// Makes each path hold its file, or nothing. `wanted` is sorted. Returns what failed, and why.
pub fn put_back(
    place: &Location,
    objects: &Objects,
    wanted: &[(&Name, Option<File>)],
) -> Result<Vec<(Name, String)>> {
    let mut failures = Vec::new();
    let mut attempt = |name: &Name, result: Result<()>| {
        failures.extend(result.err().map(|error| (name.clone(), format!("{error:#}"))));
    };
    let is_folder = |file: &Option<File>| file.is_some_and(|file| file.is_folder());
    // A folder that is to be read-only must first take its files.
    for (name, _) in wanted.iter().filter(|(_, file)| is_folder(file)) {
        if is_reached(place, name)
            && place.path(name).symlink_metadata().is_ok_and(|found| found.is_dir())
        {
            let _ = std::fs::set_permissions(place.path(name), Permissions::from_mode(0o700));
        }
    }
    for (name, file) in wanted.iter().rev().filter(|(name, _)| is_reached(place, name)) {
        attempt(name, make_way(&place.path(name), file.as_ref()));
    }
    let mut bytes = 0;
    let batches = wanted.chunk_by(|(_, file), _| {
        bytes += file.map_or(0, |file| file.size);
        let fits = bytes < BATCH_BYTES;
        bytes = if fits { bytes } else { 0 };
        fits
    });
    for batch in batches {
        let from_git =
            objects.from_git(batch.iter().filter_map(|(_, file)| Some(file.as_ref()?.id)))?;
        for (name, file) in batch.iter().filter_map(|(name, file)| Some((name, file.as_ref()?))) {
            attempt(name, write(place, name, file, objects, &from_git));
        }
    }
    for (name, file) in wanted.iter().rev() {
        if let Some(folder) = file.filter(|file| file.is_folder() && is_reached(place, name)) {
            let mode = Permissions::from_mode(folder.permissions.into());
            attempt(name, fs_err::set_permissions(place.path(name), mode).map_err(Into::into));
        }
    }
    Ok(failures)
}

/// The file or symlink that stands where one of the folders above `name` should be.
pub fn obstacle(place: &Location, name: &Name) -> Option<Name> {
    let blocks =
        |above: &Name| place.path(above).symlink_metadata().is_ok_and(|found| !found.is_dir());
    name.ancestors().skip(1).map(Name::new).filter(blocks).last()
}

fn is_reached(place: &Location, name: &Name) -> bool {
    obstacle(place, name).is_none()
}

/// A file that another is to replace stays until that is renamed over it.
fn make_way(path: &Path, wanted: Option<&File>) -> Result<()> {
    let Ok(found) = path.symlink_metadata() else { return Ok(()) };
    match (found.is_dir(), wanted.map(|file| file.kind)) {
        (true, Some(Kind::Folder)) | (false, Some(Kind::Regular)) => Ok(()),
        (false, _) => Ok(fs_err::remove_file(path)?),
        (true, kind) => match std::fs::remove_dir(path) {
            // What is still in it is not this undo's to remove.
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty && kind.is_none() => Ok(()),
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {
                bail!("a folder with other files now stands in its place")
            }
            removed => removed.with_context(|| format!("cannot remove {}", path.display())),
        },
    }
}

fn write(
    place: &Location,
    name: &Name,
    file: &File,
    objects: &Objects,
    from_git: &HashMap<String, Vec<u8>>,
) -> Result<()> {
    ensure!(is_reached(place, name), "a file now stands in the place of its folder");
    let path = place.path(name);
    if file.is_folder() {
        return Ok(fs_err::create_dir_all(path)?);
    }
    fs_err::create_dir_all(path.parent().unwrap_or(&place.root))?;
    let copy = objects.copy_of(file.id);
    let committed = || from_git.get(&file.id.to_string()).context("its copy is gone");
    match (file.kind, copy) {
        (Kind::Symlink, copy) => {
            let target =
                copy.map_or_else(|| committed().cloned(), |copy| Ok(fs_err::read(copy)?))?;
            Ok(fs_err::os::unix::fs::symlink(OsStr::from_bytes(&target), path)?)
        }
        (_, Some(copy)) => state::replace_with(&path, file.permissions.into(), |new| {
            std::io::copy(&mut std::fs::File::open(copy)?, new).map(drop)
        }),
        (_, None) => {
            let content = committed()?;
            state::replace_with(&path, file.permissions.into(), |new| new.write_all(content))
        }
    }
}
