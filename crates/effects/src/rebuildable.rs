//! Folders and files that show, by more than a likely name, that a tool can make them again.

use std::path::Path;

use text::listed;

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

/// Only tools fill an ignored folder of such a name. `out` or `output` may hold a week's renders.
const TOOL_FOLDERS: &str = "_site storybook-static test-results playwright-report blob-report \
    cdk.out .output .serverless .vercel .yarn .bundle obj generated gen cache .tmp staticfiles";
/// What test runners report, and what frameworks export.
const REPORTS: &str = "coverage.xml coverage.json lcov.info junit.xml nosetests.xml clover.xml \
    openapi.json swagger.json";
/// The endings of what is compiled from a file beside it, each with the endings of that source.
const COMPILED: [(&str, &str); 4] =
    [("pdf", "tex typ"), ("dvi", "tex"), ("bbl", "tex"), ("mo", "po")];

/// Whether a tool made what git ignores at `path`, which the repository knows as `inner`.
pub fn is_generated(inner: &Path, path: &Path) -> bool {
    names::any_part(inner, |name| listed(TOOL_FOLDERS, name))
        || listed(REPORTS, names::file_name(path))
        || is_compiled(path)
}

/// Whether what it is made from is still there.
fn is_compiled(path: &Path) -> bool {
    if let Some(stem) = names::file_name(path).strip_suffix(".d.ts") {
        let sources = ["tsconfig.json".to_owned(), format!("{stem}.ts"), format!("{stem}.tsx")];
        return sources.iter().any(|source| path.with_file_name(source).exists());
    }
    let ending = path.extension().unwrap_or_default();
    let known = COMPILED.iter().filter(|(compiled, _)| ending == *compiled);
    let mut sources = known.flat_map(|(_, sources)| sources.split(' '));
    sources.any(|source| path.with_extension(source).exists())
}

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
