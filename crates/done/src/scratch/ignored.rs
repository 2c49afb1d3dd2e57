//! What a copy takes of the files that git ignores.
//!
//! Installed packages are too many to copy, so they are shared by links. Build folders and caches
//! are left for the tools to make afresh. The rest is copied if it is small, since tests need
//! files like `_version.py`.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use effects::{generated, names};
use git::Version;
use text::listed;

use super::item::{Item, Items};
use super::mirror::Mirror;
use super::withheld;

/// Of one ignored file or folder. A larger one is left out whole.
const MOST_FILES: usize = 5_000;
const MOST_BYTES: u64 = 128 << 20;
/// Of all of them.
const MOST_BYTES_IN_ALL: u64 = 256 << 20;

const OTHER_PACKAGE_FOLDERS: &str = "deps Pods .yarn bower_components";
/// A folder with one of these is a Python environment.
const ENVIRONMENT_MARKERS: &str = "pyvenv.cfg conda-meta";
/// The hidden folders among packages that are not caches.
const PACKAGE_STORES: &str = ".bin .pnpm .store .bun .deno .prisma";
/// These find the project from where they lie, so they must lie in the copy.
const LOADERS: &str = ".bin bin composer";
/// Tools make these, but not as part of running the tests.
const PREPARED_FOLDERS: &str = ".nuxt .svelte-kit .astro";

/// What one ignored file or folder adds to the copy.
#[derive(Default)]
struct Share {
    items: Vec<(PathBuf, Item)>,
    /// Those that are copied, not linked.
    files: usize,
    bytes: u64,
}

/// `seen` are the files that git sees in the real tree.
pub fn borrow(mirror: &Mirror, seen: &HashMap<PathBuf, Version>) -> Items {
    let mut folders: HashSet<_> = seen.keys().flat_map(|path| path.ancestors().skip(1)).collect();
    folders.insert(Path::new(""));
    let mut shares = Vec::new();
    for (path, entry) in folders.iter().flat_map(|folder| entries(mirror, folder)) {
        if !seen.contains_key(&path) && !folders.contains(&*path) {
            let mut share = Share::default();
            share.add(mirror, path, &entry);
            shares.extend((!share.is_too_large()).then_some(share));
        }
    }
    shares.sort_by_key(|share| share.bytes);
    let mut bytes = 0;
    let fitting = shares.into_iter().take_while(|share| {
        bytes += share.bytes;
        bytes <= MOST_BYTES_IN_ALL
    });
    fitting.flat_map(|share| share.items).collect()
}

fn entries(mirror: &Mirror, folder: &Path) -> impl Iterator<Item = (PathBuf, DirEntry)> {
    let found = fs::read_dir(mirror.real.join(folder)).into_iter().flatten().flatten();
    found.map(move |entry| (folder.join(entry.file_name()), entry))
}

impl Share {
    fn is_too_large(&self) -> bool {
        self.files > MOST_FILES || self.bytes > MOST_BYTES
    }

    fn add(&mut self, mirror: &Mirror, path: PathBuf, entry: &DirEntry) {
        let real = entry.path();
        if self.is_too_large() || entry.file_name() == ".git" {
            return;
        }
        if !real.is_dir() {
            if !is_leftover(&path) && !withheld::is_private(&mirror.real, &path) {
                self.add_file(mirror, path, entry);
            }
        } else if ENVIRONMENT_MARKERS.split(' ').any(|marker| real.join(marker).exists()) {
            self.items.push((path, Item::Link(real)));
        } else if holds_packages(&path) {
            self.add_packages(mirror, &path);
        } else if real.is_symlink() {
            // A link to a folder elsewhere may lead to the project's builds or data.
            let target = real.canonicalize().ok().and_then(|target| mirror.in_copy(&target));
            self.items.extend(target.map(|target| (path, Item::Link(target))));
        } else if is_worth_copying(&real) {
            for (path, entry) in entries(mirror, &path) {
                self.add(mirror, path, &entry);
            }
        }
    }

    /// The folder itself is made anew, so that caches are written into the copy, and so that the
    /// links to a workspace's own packages lead to the copy's.
    fn add_packages(&mut self, mirror: &Mirror, folder: &Path) {
        let has_vendors = mirror.real.join(folder).join("autoload.php").exists();
        for (path, entry) in entries(mirror, folder) {
            let name = names::file_name(&path);
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !withheld::is_withheld(&mirror.real, &path) {
                    self.add_file(mirror, path, &entry);
                }
            } else if has_vendors || name.starts_with('@') || listed(LOADERS, name) {
                self.add_packages(mirror, &path);
            } else if !name.starts_with('.') || listed(PACKAGE_STORES, name) {
                self.items.push((path, Item::Link(entry.path())));
            }
        }
    }

    fn add_file(&mut self, mirror: &Mirror, path: PathBuf, entry: &DirEntry) {
        if let Ok(target) = entry.path().read_link() {
            let target = mirror.link_target(&path, &target);
            self.items.push((path, Item::Link(target)));
        } else if let Ok(found) = entry.metadata()
            && let Ok(modified) = found.modified()
            && found.is_file()
        {
            self.files += 1;
            self.bytes += found.len();
            self.items.push((path, Item::Borrowed(modified)));
        }
    }
}

/// As `node_modules` does, or `vendor/bundle` where the rest of `vendor` is tracked.
fn holds_packages(folder: &Path) -> bool {
    folder.iter().rev().take(2).filter_map(|name| name.to_str()).any(|name| {
        generated::dependency_folders().any(|known| known == name)
            || listed(OTHER_PACKAGE_FOLDERS, name)
    })
}

fn is_worth_copying(folder: &Path) -> bool {
    let name = names::file_name(folder);
    if listed(PREPARED_FOLDERS, name) || name.ends_with(".egg-info") {
        return true;
    }
    let is_another_checkout = folder.join(".git").exists();
    !is_another_checkout
        && !effects::is_rebuildable(folder, true)
        && !withheld::is_database_folder(folder)
}

/// Logs, objects and a compiler's notes on what is up to date, but not lock files.
fn is_leftover(path: &Path) -> bool {
    let name = names::file_name(path);
    name.ends_with(".tsbuildinfo") || names::is_junk(name) && !generated::is_tool_metadata(name)
}
