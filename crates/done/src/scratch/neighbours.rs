//! What a project uses from outside its tree, linked into the same place around the copy.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use effects::names::file_name;
use shell::Script;
use text::listed;

use super::mirror::Mirror;

/// A folder with one of these is a package. They name other packages by path.
pub const MANIFESTS: &str = "Cargo.toml go.mod go.work package.json pyproject.toml setup.py \
    Gemfile composer.json mix.exs pubspec.yaml pom.xml settings.gradle settings.gradle.kts";
/// Tools look for these in every folder above the project.
const FOUND_ABOVE: &str = "node_modules .tool-versions .python-version .ruby-version .nvmrc \
    .node-version rust-toolchain.toml rust-toolchain";

/// `files` are the tree's, and `check` was read there. A link that cannot be made shows later,
/// as a failure in the copy.
pub fn link<'a>(mirror: &Mirror, files: impl Iterator<Item = &'a PathBuf>, check: &Script) {
    let above = mirror.real.ancestors().skip(1);
    let mut used: BTreeSet<_> = above.flat_map(|folder| existing(folder, FOUND_ABOVE)).collect();
    used.extend(environments_named_in(check).filter(|folder| !folder.starts_with(&mirror.real)));
    let manifests = files.filter(|path| listed(MANIFESTS, file_name(path)));
    let mut pending: Vec<_> = manifests.map(|path| mirror.real.join(path)).collect();
    while let Some(manifest) = pending.pop() {
        for package in packages_named_in(&manifest) {
            let is_outside =
                !package.starts_with(&mirror.real) && !mirror.real.starts_with(&package);
            if is_outside && used.insert(package.clone()) {
                pending.extend(existing(&package, MANIFESTS));
            }
        }
    }
    // In this order a folder comes before what it holds, which is then there already.
    for real in used {
        let place = mirror.place_of(&real);
        if !place.exists() {
            let _ =
                fs::create_dir_all(place.with_file_name("")).and_then(|()| symlink(real, place));
        }
    }
}

pub fn existing(folder: &Path, names: &str) -> impl Iterator<Item = PathBuf> {
    names.split_whitespace().map(|name| folder.join(name)).filter(|path| path.exists())
}

/// As by `../venv/bin/pytest`.
fn environments_named_in(check: &Script) -> impl Iterator<Item = PathBuf> {
    let paths = check.commands.iter().flat_map(|command| {
        let climbing = command.words.iter().filter(|word| word.starts_with("../"));
        climbing.map(|word| shell::normalize(&command.cwd.join(word)))
    });
    paths.filter_map(|path| {
        path.ancestors().find(|folder| folder.join("pyvenv.cfg").exists()).map(Path::to_owned)
    })
}

/// As by `path = "../shared"` or `replace example.com/shared => ../shared`.
fn packages_named_in(manifest: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(manifest).unwrap_or_default();
    let words = text.split(['"', '\'', '\n', '\r']).flat_map(|word| {
        let relative = word.find("../").map(|start| &word[start..]);
        relative.into_iter().flat_map(|path| [path, path.split(' ').next().unwrap_or(path)])
    });
    let folders = words.map(|path| shell::normalize(&manifest.with_file_name(path)));
    folders.filter(|folder| existing(folder, MANIFESTS).next().is_some()).collect()
}
