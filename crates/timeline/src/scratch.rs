//! A snapshot's files one by one, for laying them out in another folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git::Version;

use crate::location::Location;
use crate::snapshot::Snapshot;

/// Every file of `snapshot`, by its path from the top of the tree.
pub(crate) fn listing(place: &Location, snapshot: &Snapshot) -> Result<HashMap<PathBuf, Version>> {
    let mut files = HashMap::new();
    for (prefix, repo) in &snapshot.repos {
        let in_tree = |path: &str| PathBuf::from(format!("{prefix}{path}"));
        if let Some(head) = &repo.head {
            place.git_of(prefix)?.each_in_tree(head, |path, mode, id| {
                if let Some(version) = Version::from_git(mode, id) {
                    files.insert(in_tree(&String::from_utf8_lossy(path)), version);
                }
            })?;
        }
        for (path, unsaved) in &repo.files {
            match &unsaved.now {
                Some(version) => files.insert(in_tree(path), version.clone()),
                None => files.remove(&in_tree(path)),
            };
        }
    }
    Ok(files)
}

/// What a file of that listing held, as it stood in the working tree.
pub(crate) fn content(
    place: &Location,
    snapshot: &Snapshot,
    path: &Path,
    version: &Version,
) -> Result<Vec<u8>> {
    let path = path.to_string_lossy();
    let mut innermost_first = snapshot.repos.iter().rev();
    let (prefix, repo) = innermost_first
        .find(|(prefix, _)| path.starts_with(*prefix))
        .with_context(|| format!("{path} is in no repository"))?;
    let inner = &path[prefix.len()..];
    let was_unsaved = repo.files.get(inner).is_some_and(|file| file.permissions.is_some());
    place
        .content(prefix, inner, version, was_unsaved)
        .with_context(|| format!("an earlier version of {path} was not kept"))
}

impl Snapshot {
    /// The top of each repository in it, from the top of the tree, and the commit that it is at.
    pub fn commits(&self) -> impl Iterator<Item = (&Path, Option<&str>)> {
        self.repos.iter().map(|(prefix, repo)| (Path::new(prefix), repo.head.as_deref()))
    }

    /// This snapshot with the submodules and nested repositories of `present`. One that came or
    /// went whole is nobody's edit.
    pub fn with_repositories_of(&self, present: &Self) -> Self {
        let own_or_present = |(prefix, repo)| {
            (String::clone(prefix), self.repos.get(prefix).unwrap_or(repo).clone())
        };
        Self { repos: present.repos.iter().map(own_or_present).collect() }
    }
}
