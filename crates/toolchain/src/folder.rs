//! Looking at the files of a project, or of one part of a monorepo.

use std::path::{Path, PathBuf};

use serde_json::Value;
use text::listed;

use crate::ecosystem::Ecosystem;

/// Folders whose manifests are not parts of the project.
const NOT_PARTS: &str = "third_party third-party external deps _build examples example samples \
    sample demo demos fixtures testdata test tests spec docs doc fuzz benches bench benchmark \
    benchmarks templates template playground";
/// How many folders down the parts of a monorepo are looked for.
const PART_DEPTH: usize = 2;

#[derive(Clone, Debug)]
pub struct Folder<'a> {
    root: &'a Path,
    path: PathBuf,
}

impl<'a> Folder<'a> {
    /// The project's own folder.
    pub fn top(root: &'a Path) -> Self {
        Self { root, path: root.to_owned() }
    }

    /// Another folder of the same project: `path` is absolute, or relative to this one.
    pub fn at(&self, path: impl AsRef<Path>) -> Self {
        Self { root: self.root, path: self.path.join(path).components().collect() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The way here from the project's own folder, for which it is empty.
    pub fn relative(&self) -> String {
        self.path.strip_prefix(self.root).unwrap_or(&self.path).to_string_lossy().into_owned()
    }

    /// A file here, as seen from the project's own folder.
    pub fn name_of(&self, file: &str) -> String {
        self.at(file).relative()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    /// The first of the space-separated `names` that is here. `*.sln` stands for an ending.
    pub fn first_of(&self, names: &str) -> Option<String> {
        names.split_whitespace().find_map(|name| match name.strip_prefix('*') {
            Some(ending) => self.names_in("").into_iter().find(|name| name.ends_with(ending)),
            None => self.has(name).then(|| name.to_owned()),
        })
    }

    pub fn has_any(&self, names: &str) -> bool {
        self.first_of(names).is_some()
    }

    pub fn has_manifest(&self) -> bool {
        Ecosystem::all().any(|ecosystem| self.has_any(ecosystem.manifests()))
    }

    /// Whether a project of this ecosystem in a folder above would reach this one.
    pub fn is_member(&self, ecosystem: Ecosystem) -> bool {
        !self.has_any(ecosystem.roots())
    }

    /// Empty if the file is missing or is no text.
    pub fn read(&self, name: &str) -> String {
        text::read(&self.path.join(name)).ok().flatten().unwrap_or_default()
    }

    /// The space-separated files, one after the other.
    pub fn read_all(&self, names: &str) -> String {
        names.split_whitespace().map(|name| self.read(name) + "\n").collect()
    }

    /// Null if the file is missing or broken.
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap_or_default()
    }

    /// Null if the file is broken.
    pub fn toml(&self, name: &str) -> Value {
        toml::from_str(&self.read(name)).unwrap_or_default()
    }

    /// This folder and those above it in the repository, nearest first.
    pub fn upwards(&self) -> impl Iterator<Item = Self> {
        let top = git::root_around(self.root).unwrap_or(self.root);
        self.path.ancestors().take_while(move |above| above.starts_with(top)).map(|up| self.at(up))
    }

    /// The nearest folder, from here up, that has one of these files.
    pub fn nearest(&self, names: &str) -> Option<Self> {
        self.upwards().find(|folder| folder.has_any(names))
    }

    /// As many `../` as lead to a folder above.
    pub fn way_up_to(&self, above: &Self) -> String {
        let below = self.path.strip_prefix(&above.path);
        "../".repeat(below.map_or(0, |below| below.components().count()))
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path.join(folder)).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// The folders here that hold the project's own files: no hidden or installed one, no symlink
    /// and no repository of its own.
    pub fn subfolders(&self) -> Vec<Self> {
        let is_own = |name: &String| {
            let is_folder = self.path.join(name).symlink_metadata().is_ok_and(|kind| kind.is_dir());
            let is_foreign = || {
                effects::generated::is_installed_folder(name)
                    || self.at(name).has_any(".git pyvenv.cfg")
            };
            is_folder && !name.starts_with('.') && !is_foreign()
        };
        self.names_in("").into_iter().filter(is_own).map(|name| self.at(name)).collect()
    }

    /// This folder, and then each one below that is a project of its own.
    pub fn with_parts(&self) -> Vec<Self> {
        let mut parts = vec![self.clone()];
        self.collect_parts(PART_DEPTH, &mut parts);
        parts
    }

    /// Its parts, after the folders above it that install something for it: the nearest that has a
    /// lock file or a virtual environment, for each ecosystem in which it is a mere member.
    pub(crate) fn with_homes(&self) -> Vec<Self> {
        let mut homes: Vec<Self> = Vec::new();
        for ecosystem in [Ecosystem::Node, Ecosystem::Python] {
            let is_home = |folder: &Self| {
                !folder.is_member(ecosystem)
                    || ecosystem == Ecosystem::Python && !folder.venvs().is_empty()
            };
            if self.has_any(ecosystem.manifests())
                && let Some(home) = self.upwards().find(is_home)
                && home.path != self.path
                && homes.iter().all(|known| known.path != home.path)
            {
                homes.push(home);
            }
        }
        homes.extend(self.with_parts());
        homes
    }

    /// The names of the Python virtual environments here.
    pub(crate) fn venvs(&self) -> Vec<String> {
        let mut names = self.names_in("");
        names.retain(|name| self.at(name).has("pyvenv.cfg") && self.at(name).has("bin/python"));
        names
    }

    /// `command`, to be run from the project's own folder, made to run here.
    pub(crate) fn run_here(&self, command: &str) -> String {
        let way = if self.path.starts_with(self.root) {
            format!("./{}", self.relative())
        } else {
            Self::top(self.root).way_up_to(self)
        };
        if way == "./" {
            command.to_owned()
        } else {
            format!("(cd {} && {command})", text::quote(&way))
        }
    }

    fn collect_parts(&self, depth: usize, parts: &mut Vec<Self>) {
        for folder in self.subfolders().into_iter().filter(|folder| !folder.is_aside()) {
            if folder.has_manifest() {
                parts.push(folder.clone());
            }
            if depth > 1 {
                folder.collect_parts(depth - 1, parts);
            }
        }
    }

    /// Whether its name says that it holds examples, fixtures and the like.
    pub fn is_aside(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.to_lowercase();
        // `runtime-tests` counts as `tests` does.
        listed(NOT_PARTS, &name) || listed(NOT_PARTS, name.rsplit('-').next().unwrap_or_default())
    }
}
