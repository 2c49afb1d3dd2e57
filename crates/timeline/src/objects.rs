//! Content by its id, from wherever it can still be had: our stores, the tree's repositories, or
//! our mirrors of those that are gone.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use git::Git;

use crate::file::{File, Id};
use crate::location::Location;
use crate::name::Name;
use crate::{mirror, rescue};

pub(crate) struct Objects<'a> {
    place: &'a Location,
    /// The `objects` folders of git.
    folders: Vec<PathBuf>,
}

impl<'a> Objects<'a> {
    pub fn new<'n>(place: &'a Location, repositories: impl Iterator<Item = &'n Name>) -> Self {
        let mirrors = mirror::all(place);
        let mirrored = mirrors.list().into_iter().map(|name| mirrors.folder(&name).path("git"));
        let mut folders = Vec::new();
        for git_dir in
            repositories.map(|top| Git::at(&place.path(top)).common_dir()).chain(mirrored)
        {
            object_folders(&git_dir, &mut folders);
        }
        folders.extend(mirrors.list().iter().flat_map(|name| mirror::pruned_objects(place, name)));
        folders.extend(rescue::of_departed(place));
        Self { place, folders }
    }

    /// Where our own copy is.
    pub fn copy_of(&self, id: Id) -> Option<PathBuf> {
        let stores = [&self.place.store, &self.place.live_store];
        let store = stores.into_iter().find(|store| store.has(id))?;
        Some(store.0.path(&id.to_string()))
    }

    /// Those of `files` whose content cannot be had.
    pub fn missing<'f>(&self, files: impl Iterator<Item = &'f File>) -> Result<HashSet<Id>> {
        let wanted = files.filter(|file| !file.is_folder() && self.copy_of(file.id).is_none());
        let mut missing: HashSet<_> = wanted.map(|file| file.id).collect();
        for (git, ids) in self.by_format(missing.iter().copied())? {
            for (id, size) in ids.iter().zip(git.object_sizes(&ids)?) {
                if size.is_some()
                    && let Some(id) = Id::from_hex(id)
                {
                    missing.remove(&id);
                }
            }
        }
        Ok(missing)
    }

    /// What git has of those that we have no copy of.
    pub fn read_in_git(&self, ids: impl Iterator<Item = Id>) -> Result<HashMap<String, Vec<u8>>> {
        let mut contents = HashMap::new();
        for (git, ids) in self.by_format(ids.filter(|id| self.copy_of(*id).is_none()))? {
            contents.extend(git.blobs(&ids, u64::MAX)?);
        }
        Ok(contents)
    }

    pub fn read(&self, ids: &[Id]) -> Result<HashMap<Id, Vec<u8>>> {
        let from_git = self.read_in_git(ids.iter().copied())?.into_iter();
        let mut contents: HashMap<_, _> =
            from_git.filter_map(|(id, content)| Some((Id::from_hex(id)?, content))).collect();
        for (id, copy) in ids.iter().filter_map(|id| Some((*id, self.copy_of(*id)?))) {
            contents.insert(id, fs_err::read(copy)?);
        }
        Ok(contents)
    }

    fn by_format(&self, ids: impl Iterator<Item = Id>) -> Result<Vec<(Git, Vec<String>)>> {
        let ids: Vec<_> = ids.map(|id| id.to_string()).collect();
        let mut groups = Vec::new();
        for (format, digits) in [("sha1", 40), ("sha256", 64)] {
            let ids: Vec<_> = ids.iter().filter(|id| id.len() == digits).cloned().collect();
            if !ids.is_empty() {
                let empty = self.place.empty_repository(format)?;
                groups
                    .push((Git::standing_in(&empty, empty.clone()).borrowing(&self.folders), ids));
            }
        }
        Ok(groups)
    }
}

/// A repository's own, and those of its submodules.
fn object_folders(git_dir: &Path, found: &mut Vec<PathBuf>) {
    let is_repository = git_dir.join("objects").is_dir();
    found.extend(is_repository.then(|| git_dir.join("objects")));
    let modules = if is_repository { git_dir.join("modules") } else { git_dir.to_owned() };
    for entry in modules.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            object_folders(&entry.path(), found);
        }
    }
}
