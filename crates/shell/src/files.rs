//! The file system as the script would find it: the disk, under the changes of its earlier
//! commands.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use crate::gap::is_gap;
use crate::{limits, pattern};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    Folder,
    /// With its content, if the script wrote it.
    File(Option<Rc<str>>),
    /// A pipe, socket or device.
    Special,
    Missing,
}

#[derive(Default)]
pub struct Files {
    changed: BTreeMap<PathBuf, Entry>,
    /// The folders that are there only if the command with this id succeeds.
    doubtful: BTreeMap<PathBuf, usize>,
    /// The names that `mktemp` prints only if it succeeds, with its id.
    pub doubtful_names: Vec<(String, usize)>,
    entries_globbed: usize,
    /// A program has run that may have made files.
    pub may_be_incomplete: bool,
    /// No glob is expanded.
    pub keeps_globs: bool,
}

impl Files {
    pub fn entry(&self, path: &Path) -> Entry {
        self.changed.get(&normalize(path)).cloned().unwrap_or_else(|| match path.metadata() {
            Ok(found) if found.is_dir() => Entry::Folder,
            Ok(found) if found.is_file() => Entry::File(None),
            Ok(_) => Entry::Special,
            Err(_) => Entry::Missing,
        })
    }

    pub fn set(&mut self, path: &Path, entry: Entry) {
        if path.as_os_str().len() <= MAX_PATH && !path.starts_with("/dev") {
            self.changed.insert(normalize(path), entry);
        }
    }

    /// Notes a folder that the command `maker` may well fail to make.
    pub fn set_doubtful(&mut self, folder: &Path, maker: usize) {
        if self.entry(folder) != Entry::Folder {
            self.doubtful.insert(normalize(folder), maker);
            self.set(folder, Entry::Folder);
        }
    }

    pub fn is_surely_folder(&self, path: &Path, succeeded: &[usize]) -> bool {
        self.entry(path) == Entry::Folder
            && self.doubtful.get(path).is_none_or(|maker| succeeded.contains(maker))
    }

    /// `word` as it is if each doubtful `mktemp` has failed, and so printed nothing.
    pub fn without_doubtful_names(&self, word: String, succeeded: &[usize]) -> String {
        let failed = self.doubtful_names.iter().rev().take(16);
        let failed = failed.filter(|(_, maker)| !succeeded.contains(maker));
        failed.fold(word, |word, (name, _)| word.replace(name, ""))
    }

    /// The paths that match, written as `glob` is, or `None` once too many entries have been looked
    /// at.
    pub fn glob(&mut self, glob: &str, cwd: &Path) -> Option<Vec<String>> {
        if self.keeps_globs {
            return None;
        }
        let mut found = vec![String::new()];
        let (mut parts, mut matched_last) = (glob.split_inclusive('/'), false);
        for part in parts.by_ref().take(MAX_PATH) {
            let (name, slash) = part.strip_suffix('/').map_or((part, ""), |name| (name, "/"));
            let Some(pattern) = pattern::is_glob(name).then(|| pattern::compile(name)).flatten()
            else {
                found.iter_mut().for_each(|path| path.push_str(&pattern::unescape(part)));
                matched_last = false;
                continue;
            };
            let mut deeper = Vec::new();
            for folder in found {
                let names = self.names(&cwd.join(&folder))?.into_iter();
                let names = names.filter(|found| {
                    (name.starts_with('.') || !found.starts_with('.')) && pattern.matches(found)
                });
                deeper.extend(names.map(|name| format!("{folder}{name}{slash}")));
            }
            (found, matched_last) = (deeper, slash.is_empty());
        }
        found.retain(|path| {
            if matched_last {
                return true;
            }
            let entry = self.entry(&cwd.join(path));
            if path.ends_with('/') { entry == Entry::Folder } else { entry != Entry::Missing }
        });
        Some(found)
    }

    fn names(&mut self, folder: &Path) -> Option<Vec<String>> {
        let left = limits::GLOB_ENTRIES.checked_sub(self.entries_globbed)?;
        let on_disk =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let folder = normalize(folder);
        let after =
            self.changed.range::<Path, _>((Bound::Excluded(folder.as_path()), Bound::Unbounded));
        let made = after
            .map_while(|(path, _)| path.strip_prefix(&folder).ok()?.iter().next().map(Into::into));
        let mut names: Vec<_> = on_disk
            .chain(made)
            .take(left + 1)
            .map(|name| name.to_string_lossy().into_owned())
            .collect();
        self.entries_globbed += names.len() + 1;
        names.sort();
        names.dedup();
        (self.entries_globbed <= limits::GLOB_ENTRIES).then_some(names)
    }
}

/// No system takes a longer path.
pub const MAX_PATH: usize = 4096;

/// The path that `word` names from `cwd`. A word that starts with a gap may be absolute, so it
/// stays as it is.
pub fn join(cwd: &Path, word: &str) -> PathBuf {
    if word.starts_with(is_gap) { word.into() } else { cwd.join(word) }
}

/// `path` without `.` and `..`, by its spelling alone.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.has_root() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
