//! Writing files back. No symlink is followed, and no folder is removed with anything in it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::plan::FileStep;
use crate::file::{File, Kind};
use crate::location::Location;
use crate::name::Name;
use crate::objects::Objects;

/// Committed files are read from git this many bytes at a time.
const BATCH_BYTES: u64 = 32 << 20;
/// A file is written under this name first. What a killed undo leaves, the next one thus removes.
const PARTIAL: &str = ".tenter-undo.tmp";

/// Makes each path hold its file, or nothing. `steps` are sorted. Returns what failed, and why.
pub fn put_back(
    place: &Location,
    objects: &Objects,
    steps: &[FileStep],
) -> Result<BTreeMap<Name, String>> {
    let mut failures = BTreeMap::new();
    let mut attempt = |name: &Name, result: Result<()>| {
        if let Err(error) = result {
            failures.entry(name.clone()).or_insert(format!("{error:#}"));
        }
    };
    let mut modes = unlock_folders(place, steps);
    let mut stuck = BTreeSet::new();
    for step in steps {
        if let Some(from) = &step.moved_to
            && let Err(error) = move_back(&place.path(from), &place.path(&step.name))
        {
            attempt(&step.name, Err(error));
            attempt(from, Err(anyhow::anyhow!("it cannot be moved back to {}", step.name)));
            stuck.extend([&step.name, from]);
        }
    }
    let steps: Vec<_> = steps.iter().filter(|step| !stuck.contains(&step.name)).collect();
    for step in steps.iter().rev().filter(|step| is_reached(place, &step.name)) {
        attempt(&step.name, make_way(&place.path(&step.name), step.to.as_ref()));
    }
    let mut to_write = Vec::new();
    for step in steps {
        let Some(file) = step.to else { continue };
        let has_content = step.moved_to.is_some() || step.changes_only_mode();
        if has_content || file.is_folder() {
            modes.insert(step.name.clone(), (file.kind, file.permissions.into()));
        }
        if !has_content {
            to_write.push((&step.name, file));
        }
    }
    for batch in batches(&to_write) {
        let from_git = objects.read_in_git(batch.iter().map(|(_, file)| file.id))?;
        for (name, file) in batch {
            attempt(name, write(place, name, file, objects, &from_git));
        }
    }
    // The innermost first, since a folder may be closed by its mode.
    for (name, (kind, mode)) in modes.iter().rev() {
        attempt(name, set_mode(place, name, *kind, *mode));
    }
    Ok(failures)
}

/// Opens the read-only folders that the steps have to write in. Returns the modes that they had.
fn unlock_folders(place: &Location, steps: &[FileStep]) -> BTreeMap<Name, (Kind, u32)> {
    let names = steps.iter().flat_map(|step| [step.name.split().0, step.name.clone()]);
    let mut modes = BTreeMap::new();
    for name in BTreeSet::from_iter(names) {
        let Ok(found) = place.path(&name).symlink_metadata() else { continue };
        let mode = found.permissions().mode() & 0o7777;
        let is_locked = found.is_dir() && mode & 0o700 != 0o700;
        if is_locked && set_mode(place, &name, Kind::Folder, mode | 0o700).is_ok() {
            modes.insert(name, (Kind::Folder, mode));
        }
    }
    modes
}

/// Does nothing unless something of that kind is there.
fn set_mode(place: &Location, name: &Name, kind: Kind, mode: u32) -> Result<()> {
    let path = place.path(name);
    let is_of_kind =
        |found: fs::Metadata| if kind == Kind::Folder { found.is_dir() } else { found.is_file() };
    if is_reached(place, name) && path.symlink_metadata().is_ok_and(is_of_kind) {
        fs_err::set_permissions(path, Permissions::from_mode(mode))?;
    }
    Ok(())
}

fn move_back(from: &Path, to: &Path) -> Result<()> {
    ensure!(to.symlink_metadata().is_err(), "another file now stands in its place");
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    Ok(fs_err::rename(from, to)?)
}

fn batches<T>(files: &[(T, File)]) -> impl Iterator<Item = &[(T, File)]> {
    let mut bytes = 0;
    files.chunk_by(move |(_, file), _| {
        bytes += file.size;
        let fits = bytes < BATCH_BYTES;
        if !fits {
            bytes = 0;
        }
        fits
    })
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
    let mut content: Box<dyn Read> = match objects.copy_of(file.id) {
        Some(copy) => Box::new(fs_err::File::open(copy)?),
        None => Box::new(&from_git.get(&file.id.to_string()).context("its copy is gone")?[..]),
    };
    if file.kind == Kind::Symlink {
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        return Ok(fs_err::os::unix::fs::symlink(OsStr::from_bytes(&target), path)?);
    }
    let partial = path.with_file_name(PARTIAL);
    let _ = fs::remove_file(&partial);
    let written = fill(&partial, file, content).and_then(|()| fs::rename(&partial, &path));
    if written.is_err() {
        let _ = fs::remove_file(&partial);
    }
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn fill(path: &Path, file: &File, mut content: impl Read) -> io::Result<()> {
    let mut new = fs::File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // A power cut can leave a copy without its content.
    if io::copy(&mut content, &mut new)? == 0 && file.size > 0 {
        return Err(io::Error::other("its copy is damaged"));
    }
    new.set_permissions(Permissions::from_mode(file.permissions.into()))
}
