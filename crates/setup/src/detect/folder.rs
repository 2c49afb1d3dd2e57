//! Looking at the files of a project, or of one part of a monorepo.

use std::path::{Path, PathBuf};

const MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "requirements.txt",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
];
/// Folders whose manifests are not parts of the project.
const NOT_PARTS: &[&str] = &[
    "third_party",
    "examples",
    "example",
    "fixtures",
    "testdata",
    "test",
    "tests",
    "docs",
    "fuzz",
    "benches",
    "bench",
    "benchmark",
    "benchmarks",
    "templates",
];

pub struct Folder<'a> {
    root: &'a Path,
    path: PathBuf,
}

impl<'a> Folder<'a> {
    /// The folder `part` of the project at `root`.
    pub fn new(root: &'a Path, part: &str) -> Self {
        let path = if part.is_empty() { root.to_owned() } else { root.join(part) };
        Self { root, path }
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    /// Whether a folder is a project of its own, or holds examples, dependencies and the like.
    pub fn stands_apart(&self, name: &str) -> bool {
        is_never_a_part(name.trim_start_matches("./")) || has_manifest(&self.path.join(name))
    }

    /// Empty if the file is missing or is no text.
    pub fn read(&self, name: &str) -> String {
        text::read(&self.path.join(name)).ok().flatten().unwrap_or_default()
    }

    /// Here or in a folder above, as a workspace's lock file is.
    pub fn inherits(&self, name: &str) -> bool {
        self.way_up_to(name).is_some()
    }

    /// As many `../` as lead to the nearest folder of the repository that has `name`.
    pub fn way_up_to(&self, name: &str) -> Option<String> {
        let top = git::root_around(self.root).unwrap_or(self.root);
        let mut above = self.path.ancestors().take_while(|above| above.starts_with(top));
        above.position(|above| above.join(name).exists()).map(|steps| "../".repeat(steps))
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path.join(folder)).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// The projects up to `depth` folders down from `below`, which is empty or ends in a slash.
    pub fn parts(&self, below: &str, depth: usize) -> Vec<String> {
        let mut parts = Vec::new();
        for name in self.names_in(below) {
            let part = format!("{below}{name}");
            if name.starts_with('.') || is_never_a_part(&name) || !self.owns_folder(&part) {
                continue;
            }
            if has_manifest(&self.path.join(&part)) {
                parts.push(part.clone());
            }
            if depth > 1 {
                parts.extend(self.parts(&format!("{part}/"), depth - 1));
            }
        }
        parts
    }

    /// Whether it is a folder, and neither a symlink nor a repository of its own.
    fn owns_folder(&self, name: &str) -> bool {
        let is_folder = self.path.join(name).symlink_metadata().is_ok_and(|found| found.is_dir());
        is_folder && !self.has(&format!("{name}/.git"))
    }
}

fn is_never_a_part(name: &str) -> bool {
    NOT_PARTS.contains(&name) || effects::generated::is_installed_folder(name)
}

pub fn has_manifest(folder: &Path) -> bool {
    MANIFESTS.iter().any(|manifest| folder.join(manifest).exists())
}
