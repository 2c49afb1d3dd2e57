//! A check's `paths`. A test may read any file, so they take out only what surely does not matter:
//! prose that no test names, and the other projects of a monorepo.

use config::{Check, Globs};
use toolchain::{Ecosystem, Folder};

use crate::detect::candidate::Candidate;
use crate::detect::files::{self, Files};
use crate::detect::tools::{Role, Trait};

const PROSE: [&str; 4] = ["md", "mdx", "rst", "adoc"];
const DOC_FOLDERS: [&str; 4] = ["docs", "doc", "guides", "documentation"];
/// What makes a file of the project part of the code, or of its doctests.
const EMBEDDING: [&str; 6] =
    ["include_str!", "include_bytes!", "go:embed", "doctest", "@external_resource", "File.read"];
/// How a test finds its way to the project's files, rather than to ones that it has just made.
const OWN_PLACE: [&str; 10] = [
    "__file__",
    "__dirname",
    "import.meta",
    "__dir__",
    "__DIR__",
    "CARGO_MANIFEST_DIR",
    "\"../",
    "ROOT",
    "rootdir",
    ".root",
];
/// How a test reads a file by a path from the folder that it runs in.
const FINDING_FILES: [&str; 9] =
    ["open", "read", "load", "glob", "walk", "path(", "file(", "resolve", "include"];
/// Where a runner is told which files are tests.
const RUNNER_SETTINGS: &str = "testpaths addopts doctest";
/// Past this, the tests are not searched and no prose is taken out.
const MOST_BYTES: usize = 256 << 20;

pub fn paths(check: &Candidate, project: &Folder, files: &Files) -> Globs {
    let folder = project.at(&check.cwd);
    let takes = check.tools.iter().flat_map(|tool| tool.takes.split_whitespace());
    let takes: Vec<_> = takes.collect();
    if check.run.contains(Check::FILES) && !takes.is_empty() && !check.run.contains("--files") {
        let start = anchor(&folder);
        let below =
            |glob: &str| if start == "/" { glob.to_owned() } else { format!("{start}**/{glob}") };
        return Globs::new(takes.into_iter().map(below)).unwrap_or_default();
    }
    let read = match check.role {
        Role::Test => lines_that_name_files(check, &folder, files),
        _ => Some(String::new()),
    };
    let Some(read) = read else { return Globs::default() };
    let mut patterns = other_projects(check, project, &read);
    // A script that we cannot read may check anything, though a suite is searched all the same.
    let is_unknown = check.tools.is_empty() && check.role != Role::Test;
    if !check.has_trait(Trait::ReadsDocs) && !is_unknown {
        patterns.extend(prose(project, &read));
        if folder.path() != project.path() {
            patterns.extend(prose(&folder, &read));
        }
    }
    if !patterns.is_empty() {
        patterns.insert(0, "*".to_owned());
    }
    Globs::new(patterns).unwrap_or_default()
}

/// `/` or `/apps/web/`, as a pattern.
fn anchor(folder: &Folder) -> String {
    let relative = folder.relative();
    if relative.is_empty() { "/".to_owned() } else { format!("/{}/", escaped(&relative)) }
}

fn escaped(name: &str) -> String {
    name.replace(['*', '[', ']', '{', '}'], "?")
}

/// The command, and the lines of tests, settings and code by which a test may come to read a file.
fn lines_that_name_files(check: &Candidate, folder: &Folder, files: &Files) -> Option<String> {
    let mut found = check.run.clone() + "\n";
    let settings = folder.read_all("pyproject.toml pytest.ini setup.cfg tox.ini");
    let sets_tests = |(key, _): (&str, &str)| RUNNER_SETTINGS.split(' ').any(|s| key.contains(s));
    let mut is_in_setting = false;
    for line in settings.lines() {
        if !line.starts_with([' ', '\t']) {
            is_in_setting = line.split_once('=').is_some_and(sets_tests);
        }
        if is_in_setting {
            found.extend([line, "\n"]);
        }
    }
    // A suite with no runner that we know may be written in shell, or in the task itself.
    if check.tools.is_empty() {
        found += &folder.read_all("Makefile GNUmakefile makefile justfile");
        let is_script = |path: &&str| path.ends_with(".sh") || path.ends_with(".bats");
        let scripts = files.below(folder).filter(is_script);
        found
            .extend(scripts.filter(|path| files::is_for_tests(path)).map(|path| folder.read(path)));
    }
    let is_code = |path: &&str| match check.ecosystem {
        Some(ecosystem) => files::is_code(path, ecosystem),
        None => Ecosystem::all().any(|ecosystem| files::is_code(path, ecosystem)),
    };
    let mut bytes = 0;
    for path in files.below(folder).filter(is_code) {
        let source = folder.read(path);
        bytes += source.len();
        if bytes > MOST_BYTES {
            return None;
        }
        let is_test =
            files::is_for_tests(path) || path.contains("vitest.") || path.contains("jest.");
        let finds_files = |text: &str| FINDING_FILES.iter().any(|sign| text.contains(sign));
        let knows_its_place = is_test && OWN_PLACE.iter().any(|sign| source.contains(sign));
        for line in source.lines().map(str::trim_start) {
            let embeds = EMBEDDING.iter().any(|sign| line.contains(sign));
            let is_remark =
                line.starts_with(['#', '*']) || line.starts_with("//") || line.contains("://");
            let may_read = knows_its_place || (is_test && finds_files(&line.to_lowercase()));
            if embeds || (may_read && !is_remark) {
                found.extend([line, "\n"]);
            }
        }
    }
    Some(found)
}

/// Takes out the prose at the top of `folder` and in its docs, but for what `read` names.
fn prose(folder: &Folder, read: &str) -> Vec<String> {
    let start = anchor(folder);
    let is_globbed =
        |ending: &&str| read.contains(&format!("*.{ending}")) || read.contains("doctest-glob");
    let endings: Vec<_> = PROSE.into_iter().filter(|ending| !is_globbed(ending)).collect();
    let has_ending = |name: &str, ending: &str| name.ends_with(&format!(".{ending}"));
    let names = folder.names_in("");
    let mut patterns = Vec::new();
    for ending in &endings {
        let pages: Vec<_> = names.iter().filter(|name| has_ending(name, ending)).collect();
        if !pages.is_empty() || *ending == "md" {
            patterns.push(format!("!{start}*.{ending}"));
        }
        let named = pages.into_iter().filter(|name| read.contains(name.as_str()));
        patterns.extend(named.map(|name| format!("{start}{}", escaped(name))));
    }
    for docs in DOC_FOLDERS.into_iter().filter(|docs| folder.has(docs)) {
        if !names_folder(read, docs) && !endings.is_empty() {
            patterns.push(format!("!{start}{docs}/**/*.{{{}}}", endings.join(",")));
        }
    }
    patterns
}

/// Whether `text` has `name` at the start of a relative path, or alone in a string.
fn names_folder(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let before = &text[..at];
        let after = &text[at + name.len()..];
        let is_quoted = before.ends_with(['"', '\'', '`']) && after.starts_with(['"', '\'', '`']);
        let starts_path = before.ends_with(['"', '\'', '`', ' ']) || before.ends_with("./");
        is_quoted || (starts_path && after.starts_with(['/', '\n']))
    })
}

/// Takes out the projects beside a part's own that it neither depends on nor names.
fn other_projects(check: &Candidate, project: &Folder, read: &str) -> Vec<String> {
    let own = project.at(&check.cwd);
    let Some(ecosystem) = check.ecosystem.filter(|_| own.path() != project.path()) else {
        return Vec::new();
    };
    let manifests = own.read_all(ecosystem.manifests());
    let is_named = |other: &Folder| {
        let name = other.path().file_name().unwrap_or_default().to_string_lossy();
        let mut words = manifests.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        words.any(|word| word == name) || names_folder(read, &name)
    };
    let mut others = project.with_parts();
    others.retain(|other| {
        !other.path().starts_with(own.path()) && !own.path().starts_with(other.path())
    });
    // Through one project of its ecosystem, it may depend on any other.
    let is_kin = |other: &Folder| other.has_any(ecosystem.manifests());
    let depends_on_kin =
        own.is_member(ecosystem) || others.iter().any(|other| is_kin(other) && is_named(other));
    others.retain(|other| if is_kin(other) { !depends_on_kin } else { !is_named(other) });
    let mut apart: Vec<Folder> = Vec::new();
    for other in others {
        if !apart.iter().any(|above| other.path().starts_with(above.path())) {
            apart.push(other);
        }
    }
    apart.iter().map(|other| format!("!{}", anchor(other))).collect()
}
