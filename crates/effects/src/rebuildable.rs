//! Folders that show, by more than a likely name, that a tool can fill them again.

use std::path::Path;

use crate::names;

/// A file by which a tool marks a folder as one that it fills.
const MARKERS: &str = "CACHEDIR.TAG pyvenv.cfg conda-meta CMakeCache.txt meson-private";
/// Folders that a package manager or a build fills, each with the files beside it that say so.
const MANIFESTS: [(&str, &str); 8] = [
    ("target", "Cargo.toml pom.xml build.sbt project.clj"),
    ("vendor", "composer.json"),
    ("deps", "mix.exs"),
    ("_build", "mix.exs rebar.config dune-project"),
    ("Pods", "Podfile"),
    (".build", "Package.swift"),
    ("build", "build.gradle build.gradle.kts pubspec.yaml"),
    ("zig-out", "build.zig"),
];

/// `folder` holds no tracked file.
pub fn is_rebuildable(folder: &Path, is_ignored: bool) -> bool {
    let name = names::file_name(folder);
    if names::is_cache(name) || MARKERS.split(' ').any(|marker| folder.join(marker).exists()) {
        return true;
    }
    let is_beside = |manifest: &str| folder.with_file_name(manifest).exists();
    let has_manifest = || {
        let mut known = MANIFESTS.iter().filter(|(filled, _)| *filled == name);
        known.any(|(_, manifests)| manifests.split(' ').any(is_beside))
    };
    if is_ignored {
        return names::is_junk(name) || has_manifest();
    }
    // Nobody names source so, whether or not git ignores it.
    name == "target" && has_manifest()
}
