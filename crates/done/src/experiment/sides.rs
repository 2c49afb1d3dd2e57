//! Which changed files belong to the tests, and which to the code under test.

use config::test_code;
use effects::generated::is_tool_metadata;
use text::listed;

use super::lines::{assertions_in, hunks, is_idle};
use super::splice::only;
use crate::code::layout::indentation;
use crate::diff::{Diff, File, words};

const SCRIPTS: &str = "Makefile makefile GNUmakefile justfile Justfile .justfile Rakefile \
    Taskfile.yml Taskfile.yaml noxfile.py";
/// How the names start of the files that only a test runner reads.
const RUNNER_CONFIGS: &str = "pytest.ini .pytest.ini pytest.toml tox.ini nextest.toml phpunit.xml \
    .rspec jest.config vitest.config vitest.workspace .mocharc ava.config playwright.config \
    karma.conf .taprc .proverc junit-platform testng.xml xunit.runner";
/// How the names end of the files that set up the build and the tests alike.
const MANIFESTS: &str = "package.json pyproject.toml setup.cfg Cargo.toml config.toml deno.json \
    bunfig.toml pom.xml .gradle .gradle.kts composer.json mix.exs .csproj .sln CMakeLists.txt \
    meson.build build.sbt vite.config.js vite.config.ts vite.config.mjs vite.config.mts";
/// In a manifest, a setting that has one of these in it or above it is for the tests.
const TEST_SETTINGS: &str = "test jest mocha \"ava\" surefire failsafe harness members runner";
/// Words in the path of a file that is there for the tests.
const SUPPORTING: &str = "fixture fixtures golden goldens snapshot snapshots expected approved \
    testutil testutils testhelper testhelpers testsupport setuptests";
/// Words that say so only of a file that the code never names.
const HELPING: &str = "helper helpers support factories factory mock mocks fake fakes stub stubs \
    testing setup";

/// What a file is to the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Tests that a runner can be given by this file's name.
    Tests,
    /// Source or prose with tests inside it.
    Inline,
    /// A helper, a fixture or a set-up that other tests depend on.
    Support,
    /// Inputs, golden files and snapshots.
    Data,
    /// It says which tests run, and how.
    Runner,
}

/// `None` if no change in the file is on the side of the tests.
pub fn role_of(file: &File, diff: &Diff) -> Option<Role> {
    let is_code = test_code::is_code(&file.path);
    if is_tool_metadata(&file.path) {
        None
    } else if is_runner_file(file) {
        Some(Role::Runner)
    } else if is_manifest(file) {
        changes_test_settings(file).then_some(Role::Runner)
    } else if file.is_test && is_code && is_named_as_a_test(file) {
        Some(Role::Tests)
    } else if file.is_test || is_only_for_tests(file, diff) {
        Some(if is_code { Role::Support } else { Role::Data })
    } else {
        let [before, after] = [&file.before, &file.after].map(|text| {
            let tests = only(&file.path, text, |piece| piece.is_test);
            tests.split_whitespace().collect::<String>()
        });
        (before != after).then_some(Role::Inline)
    }
}

fn is_manifest(file: &File) -> bool {
    MANIFESTS.split_whitespace().any(|end| file.name().ends_with(end))
}

fn is_runner_file(file: &File) -> bool {
    let name = file.name();
    let is_shell = name.ends_with(".sh") || !name.contains('.') && file.before.starts_with("#!");
    let is_named_for_checks = name
        .split(['.', '-', '_'])
        .all(|part| listed("run all unit test tests check checks ci verify spec sh", part));
    listed(SCRIPTS, name)
        || RUNNER_CONFIGS.split_whitespace().any(|start| name.starts_with(start))
        || is_shell && is_named_for_checks
}

fn changes_test_settings(file: &File) -> bool {
    hunks(&file.before, &file.after).into_iter().any(|mut hunk| {
        hunk.old.any(|line| is_test_setting(&file.before, line))
            || hunk.new.any(|line| is_test_setting(&file.after, line))
    })
}

fn is_test_setting(manifest: &str, number: usize) -> bool {
    let lines: Vec<_> = manifest.lines().take(number + 1).collect();
    let Some((line, above)) = lines.split_last().filter(|(line, _)| !is_idle(line)) else {
        return false;
    };
    let mut setting = line.to_lowercase();
    let mut depth = indentation(line);
    for above in above.iter().rev().filter(|above| !is_idle(above)) {
        let is_section = above.starts_with('[');
        // Maven names a plugin beside its configuration, not above it.
        let names_plugin = above.contains("<artifactId>") && indentation(above) == depth;
        if is_section || names_plugin || indentation(above) < depth {
            setting += &above.to_lowercase();
            depth = indentation(above);
        }
        if is_section {
            break;
        }
    }
    let mut signs = TEST_SETTINGS.split(' ').chain(["\"scripts\""]);
    signs.any(|sign| setting.contains(sign)) && !setting.contains("dependenc")
}

fn is_named_as_a_test(file: &File) -> bool {
    let name = file.name();
    let holds_tests = file.old().tests().chain(file.now().tests()).next().is_some();
    let is_cargo_target = name.ends_with(".rs") && name != "mod.rs";
    let is_shared = ["conftest", "helper", "base", "mixin", "abstract", "util"]
        .iter()
        .any(|word| name.to_lowercase().contains(word));
    if test_code::is_test_file(name) {
        holds_tests || !is_shared
    } else {
        is_cargo_target && holds_tests
    }
}

/// For a file that neither its folder nor the config calls a test.
fn is_only_for_tests(file: &File, diff: &Diff) -> bool {
    let path = file.path.to_lowercase();
    let says = |list| words(&path.replace('_', " ")).any(|word| listed(list, word));
    let is_candidate = if test_code::is_code(&file.path) {
        let asserts = says(HELPING) && assertions_in(&file.before) > 0;
        let is_set_up = ["jest.setup", "vitest.setup"].iter().any(|name| path.contains(name));
        if is_set_up {
            return true;
        }
        asserts || says(SUPPORTING)
    } else {
        says(SUPPORTING) || file.existed && is_data(file)
    };
    if !is_candidate || diff.config.test_paths.says(&file.path) == Some(false) {
        return false;
    }
    let others = || {
        diff.all_code().filter(|other| other.path != file.path && test_code::is_code(&other.path))
    };
    let users: Vec<_> = others().filter(|user| names(&user.after, file)).collect();
    let is_for_tests = |user: &&File| {
        user.is_test || !names(&test_code::split(&user.path, &user.after).source, file)
    };
    // If its tests use no code, the file is itself what they test.
    let uses_code = |user: &&File| {
        let is_compiled_with_it = [".go", ".rs"].iter().any(|end| user.path.ends_with(end));
        is_compiled_with_it || others().any(|code| !code.is_test && names(&user.after, code))
    };
    let serves_tests = users.iter().any(uses_code) || !users.is_empty() && says(SUPPORTING);
    diff.unchanged().is_some() && serves_tests && users.iter().all(is_for_tests)
}

/// A project's own settings are no test data, even if only a test reads them.
fn is_data(file: &File) -> bool {
    let (stem, extension) = file.name().rsplit_once('.').unwrap_or_default();
    let path = file.path.to_lowercase();
    let is_setting = ["config", "setting", "schema", "openapi", "requirements", "version"]
        .iter()
        .any(|word| path.contains(word));
    let is_hidden = stem.is_empty() || path.starts_with('.');
    listed("json jsonl csv tsv txt out yaml yml xml dat", extension) && !is_setting && !is_hidden
}

/// Whether the code names the file, or the folder that it is in.
fn names(code: &str, file: &File) -> bool {
    let stem = file.name().split('.').next().unwrap_or_default();
    if test_code::is_code(&file.path) {
        return words(code).any(|word| word == stem);
    }
    let is_in_a_path = |part: &str| {
        code.match_indices(part).any(|(at, _)| {
            let edges = ['"', '\'', '`', '/'];
            code[..at].ends_with(edges) && code[at + part.len()..].starts_with(edges)
        })
    };
    code.contains(file.name()) || file.path.split('/').chain([stem]).any(is_in_a_path)
}
