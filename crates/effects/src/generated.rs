//! Which paths are made by tools, and how sure a name alone can make us.

use Certainty::{Cache, Certain, Likely, Possible};
use Holds::{Builds, Dependencies, Other};
use text::listed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Output if git ignores it or knows nothing of it, but also a name that people give to source.
    Possible,
    /// Output even where nothing ignores it.
    Likely,
    /// Rebuilt by tools wherever it stands, so neither git nor the disk is asked about it.
    Certain,
    /// Left behind by tools as they run. It is never part of anyone's work.
    Cache,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Dependencies,
    Builds,
    Other,
}

#[rustfmt::skip]
const NAMES: &[(Certainty, Holds, &str)] = &[
    (Cache, Dependencies, "node_modules .venv"),
    (Cache, Other, state::STATE_FOLDER),
    (Cache, Other, "__pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .gradle .nyc_output \
        .coverage .DS_Store"),
    (Certain, Other, ".nox .next .nuxt .svelte-kit .turbo .parcel-cache .vite .angular .expo \
        .docusaurus .astro .cache .eslintcache .hypothesis .ipynb_checkpoints .dart_tool \
        .terraform .zig-cache .stack-work .sass-cache .eggs Thumbs.db bower_components CMakeFiles \
        CMakeCache.txt DerivedData nohup.out a.out htmlcov .pnpm-store package-lock.json yarn.lock \
        pnpm-lock.yaml bun.lock bun.lockb Cargo.lock poetry.lock uv.lock Pipfile.lock Gemfile.lock \
        composer.lock go.sum"),
    (Likely, Dependencies, "venv"),
    (Likely, Builds, "build dist target"),
    (Likely, Other, "coverage _build"),
    (Possible, Dependencies, "vendor"),
    (Possible, Other, "out output bin obj lib tmp temp logs log cache env deps _site site public \
        storybook-static generated gen Pods .build .output .serverless cdk.out .vercel .wrangler \
        .yarn test-results playwright-report reports artifacts pkg release debug Debug Release \
        .tmp .bundle next-env.d.ts"),
];

#[rustfmt::skip]
const ENDINGS: &[(Certainty, &str)] = &[
    (Certain, "pyc pyo py[co] o class log tmp pid sock swp swo orig rej tsbuildinfo egg-info dSYM \
        gcda gcno profraw"),
    (Possible, "so dylib dll a exe jar war whl egg wasm map js mjs cjs css d lock out aux toc fls \
        fdb_latexmk prof lcov cache tgz bak test"),
];

/// What package managers and compilers rewrite beside the source. It may well be tracked.
const METADATA_ENDINGS: [&str; 5] = [".lock", "-lock.json", "-lock.yaml", ".sum", ".tsbuildinfo"];

/// Whether the table has `name`, or its ending, at just this grade.
pub(crate) fn is_graded(name: &str, grade: Certainty) -> bool {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    NAMES.iter().any(|(certainty, _, names)| *certainty == grade && listed(names, name))
        || ENDINGS.iter().any(|(certainty, endings)| *certainty == grade && listed(endings, ending))
}

fn names(wanted: fn(Certainty, Holds) -> bool) -> impl Iterator<Item = &'static str> {
    let rows = NAMES.iter().filter(move |(certainty, holds, _)| wanted(*certainty, *holds));
    rows.flat_map(|(.., names)| names.split(' '))
}

/// Whether `path` is a cache or lies in one.
pub fn is_in_cache(path: &str) -> bool {
    path.split('/').any(|name| is_graded(name, Cache))
}

/// The folders that other people's packages are installed in.
pub fn dependency_folders() -> impl Iterator<Item = &'static str> {
    names(|_, holds| holds == Dependencies)
}

/// Whether only a package manager ever fills a folder of this name.
pub fn is_package_folder(name: &str) -> bool {
    name == "site-packages"
        || names(|certainty, holds| certainty == Cache && holds == Dependencies)
            .any(|folder| folder == name)
}

/// Whether a folder of this name holds installed or built code.
pub fn is_installed_folder(name: &str) -> bool {
    names(|_, holds| holds != Other).any(|folder| folder == name)
}

/// Whether `path` is likely to be installed or built code. `my-venv/` counts as `venv/` does.
pub fn is_installed(path: &str) -> bool {
    names(|certainty, holds| certainty >= Likely && holds != Other)
        .any(|folder| path.contains(&format!("{folder}/")))
}

/// A lock file, or a tool's record of a build.
pub fn is_tool_metadata(path: &str) -> bool {
    METADATA_ENDINGS.iter().any(|end| path.ends_with(end)) || path.contains(".egg-info/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_question_draws_its_own_line() {
        assert!(is_in_cache("web/node_modules/a.js") && !is_in_cache("build/a.js"));
        assert!(is_installed("build/a.js") && !is_installed("vendor/a.go"));
        assert!(is_installed_folder("vendor") && !is_installed_folder("lib"));
        assert!(is_tool_metadata("web/yarn.lock") && !is_in_cache("web/yarn.lock"));
        assert!(dependency_folders().eq(["node_modules", ".venv", "venv", "vendor"]));
    }
}
