//! Finding a project's checks from its files. Nothing is run.

use std::path::{Path, PathBuf};

use config::CheckKind;
use config::CheckKind::{Lint, Test, Types};
use serde::Serialize;

use super::{node, python};

/// Each is given a folder and says what checks its tool has there.
type Detector = fn(&Folder) -> Vec<(CheckKind, String)>;
const LANGUAGES: [(&str, Detector); 5] =
    [("rust", cargo), ("node", node::checks), ("python", python::checks), ("go", go), ("jvm", jvm)];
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
    "node_modules",
    "target",
    "vendor",
    "third_party",
    "dist",
    "build",
    "venv",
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
/// The names that projects give their scripts and targets, best first.
pub(super) const SCRIPT_NAMES: [(CheckKind, &[&str]); 3] = [
    (Test, &["test", "test:ci", "test:run", "test:unit", "tests"]),
    (Lint, &["lint", "lint:check"]),
    (Types, &["typecheck", "type-check", "check-types", "check:types", "test:types"]),
];

#[derive(Debug, Serialize)]
pub struct Found {
    name: String,
    kind: CheckKind,
    run: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    cwd: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
}

pub(super) struct Folder<'a> {
    root: &'a Path,
    path: PathBuf,
}

impl Folder<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).exists()
    }

    /// Whether a folder is a project of its own, or holds examples, dependencies and the like.
    pub fn stands_apart(&self, name: &str) -> bool {
        NOT_PARTS.contains(&name.trim_start_matches("./")) || is_project(&self.path.join(name))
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
}

pub fn is_project(folder: &Path) -> bool {
    MANIFESTS.iter().any(|manifest| folder.join(manifest).exists())
}

/// The checks of the project's own folder, and of each part of a monorepo that those do not cover.
pub fn checks(root: &Path) -> Vec<Found> {
    let top = Folder { root, path: root.to_owned() };
    let mut found: Vec<(&str, String, CheckKind, String)> = Vec::new();
    for (language, detect) in LANGUAGES {
        for part in std::iter::once(String::new()).chain(parts(&top, "", 2)) {
            // `go test ./...` stops at a nested module; the other tools are taken to reach their members.
            let covers = |above: &str| language != "go" && Path::new(&part).starts_with(above);
            let mut here = detect(&Folder { root, path: root.join(&part) });
            here.retain(|(kind, _)| {
                !found
                    .iter()
                    .any(|other| (other.0, other.2) == (language, *kind) && covers(&other.1))
            });
            found.extend(here.into_iter().map(|(kind, run)| (language, part.clone(), kind, run)));
        }
    }
    let mut tasks = task_runner(&top);
    tasks.retain(|(kind, _)| found.iter().all(|other| other.2 != *kind));
    found.extend(tasks.into_iter().map(|(kind, run)| ("", String::new(), kind, run)));

    let named = |(language, part, kind, run): &(&str, String, CheckKind, String)| {
        let shared = found.iter().filter(|other| (&other.1, other.2) == (part, *kind)).count() > 1;
        let words = [
            part.replace(['/', ' '], "-"),
            if shared { (*language).into() } else { String::new() },
            format!("{kind:?}").to_lowercase(),
        ];
        let name = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        let paths = if part.is_empty() { Vec::new() } else { vec![format!("/{part}/")] };
        Found { name, kind: *kind, run: run.clone(), cwd: part.clone(), paths }
    };
    found.iter().map(named).collect()
}

fn parts(top: &Folder, below: &str, depth: usize) -> Vec<String> {
    let names = top
        .names_in(below)
        .into_iter()
        .filter(|name| !name.starts_with('.') && !NOT_PARTS.contains(&name.as_str()));
    let is_own_folder = |part: &String| {
        top.path.join(part).symlink_metadata().is_ok_and(|found| found.is_dir())
            && !top.has(&format!("{part}/.git"))
    };
    let with_deeper = |part: String| {
        let deeper =
            if depth > 1 { parts(top, &format!("{part}/"), depth - 1) } else { Vec::new() };
        is_project(&top.path.join(&part)).then_some(part).into_iter().chain(deeper)
    };
    names.map(|name| format!("{below}{name}")).filter(is_own_folder).flat_map(with_deeper).collect()
}

fn cargo(folder: &Folder) -> Vec<(CheckKind, String)> {
    let manifest = folder.read("Cargo.toml");
    let all = if manifest.contains("[workspace") { " --workspace" } else { "" };
    let uses_clippy = manifest.contains("lints.clippy")
        || folder.has("clippy.toml")
        || folder.has(".clippy.toml");
    let test = folder.has("Cargo.toml").then(|| (Test, format!("cargo test{all}")));
    let lint = (test.is_some() && uses_clippy)
        .then(|| (Lint, format!("cargo clippy{all} --all-targets -- -D warnings")));
    test.into_iter().chain(lint).collect()
}

fn go(folder: &Folder) -> Vec<(CheckKind, String)> {
    let checks = [(Test, "go test ./...".into()), (Lint, "go vet ./...".into())];
    if folder.has("go.mod") { checks.into() } else { Vec::new() }
}

fn jvm(folder: &Folder) -> Vec<(CheckKind, String)> {
    let gradle = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
    let run = match () {
        () if folder.has("pom.xml") && folder.has("mvnw") => "./mvnw -B test",
        () if folder.has("pom.xml") => "mvn -B test",
        () if folder.has("gradlew") => "./gradlew test",
        () if gradle.iter().any(|file| folder.has(file)) => "gradle test",
        () => return Vec::new(),
    };
    vec![(Test, run.into())]
}

/// Make and just, for the kinds of check that no language's own tool gave.
fn task_runner(folder: &Folder) -> Vec<(CheckKind, String)> {
    let files = [
        ("just", ["justfile", "Justfile", ".justfile"]),
        ("make", ["GNUmakefile", "makefile", "Makefile"]),
    ];
    let tools = files.map(|(tool, names)| {
        (tool, names.iter().find(|name| folder.has(name)).map(|name| folder.read(name)))
    });
    let find = |(kind, names): (CheckKind, &[&str])| {
        let mut names = names.iter().chain((kind == Test).then_some(&"check"));
        names.find_map(|name| {
            let usable =
                |file: &String| recipe(file, name).is_some_and(|recipe| !never_ends(&recipe));
            let (tool, _) = tools.iter().find(|(_, file)| file.as_ref().is_some_and(usable))?;
            Some((kind, format!("{tool} {name}")))
        })
    };
    SCRIPT_NAMES.into_iter().filter_map(find).collect()
}

fn recipe(file: &str, target: &str) -> Option<String> {
    let starts = |line: &str| {
        let head =
            line.trim_start_matches('@').split_once(':').filter(|(_, rest)| !rest.starts_with('='));
        head.is_some_and(|(names, _)| {
            !line.starts_with([' ', '\t', '#'])
                && names.split(' ').take_while(|&name| name != "=").any(|name| name == target)
        })
    };
    let mut lines = file.lines().skip_while(|line| !starts(line));
    lines.next()?;
    Some(
        lines
            .take_while(|line| line.is_empty() || line.starts_with([' ', '\t']))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

/// Whether a script watches files or opens a window, and so waits for a person.
pub(super) fn never_ends(script: &str) -> bool {
    const WATCHERS: &[&str] = &[
        "--watch",
        "--watchAll",
        "--watch=true",
        "--watchAll=true",
        "--watch-path",
        "--looponfail",
        "--continuous",
        "watch",
        "nodemon",
        "watchexec",
        "cargo-watch",
        "ptw",
        "pytest-watch",
        "entr",
        "chokidar",
        "onchange",
        "tsc-watch",
    ];
    const PAIRS: &[[&str; 2]] = &[
        ["tsc", "-w"],
        ["mocha", "-w"],
        ["vitest", "-w"],
        ["ava", "-w"],
        ["vitest", "dev"],
        ["vitest", "--ui"],
        ["playwright", "--ui"],
        ["cypress", "open"],
    ];
    script.split(['&', ';', '|', '\n']).any(|command| {
        let words: Vec<_> =
            command.split_whitespace().map(|word| word.trim_matches(['"', '\'', '@'])).collect();
        let switched_off = |at: usize| words.get(at + 1) == Some(&"false");
        words.iter().enumerate().any(|(at, word)| WATCHERS.contains(word) && !switched_off(at))
            || PAIRS.iter().any(|pair| pair.iter().all(|word| words.contains(word)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(files: &[(&str, &str)]) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(name), text).unwrap();
        }
        checks(root.path()).iter().map(|check| format!("{}: {}", check.name, check.run)).collect()
    }

    fn scripts(json: &str) -> Vec<String> {
        found(&[("package.json", &format!("\u{feff}{{\"scripts\": {{{json}}}}}"))])
    }

    #[test]
    fn each_tool_is_found() {
        let tests = ("tests/test_a.py", "def test_a(): pass");
        let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
        let cases: [(&[_], &str); 15] = [
            (
                &[("Cargo.toml", "[workspace]"), ("crates/a/Cargo.toml", "")],
                "cargo test --workspace",
            ),
            (&[package], "npm test"),
            (&[package, ("pnpm-lock.yaml", "")], "pnpm test"),
            (&[package, ("yarn.lock", "")], "yarn test"),
            (&[package, ("bun.lock", "")], "bun run test"),
            (&[tests], "python3 -m pytest"),
            (&[tests, ("uv.lock", "")], "uv run pytest"),
            (&[tests, ("pyproject.toml", "[tool.poetry]")], "poetry run pytest"),
            (&[tests, (".venv/bin/python", "")], ".venv/bin/python -m pytest"),
            (&[("tests/test_a.py", "import unittest")], "python3 -m unittest discover -s tests"),
            (&[("pom.xml", ""), ("mvnw", "")], "./mvnw -B test"),
            (&[("build.gradle.kts", "")], "gradle test"),
            (&[("Makefile", "X := test\n.PHONY: test\ntest: build\r\n\t./t\r\n")], "make test"),
            (&[("Makefile", "check:\n\t./t\ntest:\n\tptw\n")], "make check"),
            (&[("justfile", "@test *args:\n  ./t {{args}}\n")], "just test"),
        ];
        for (files, run) in cases {
            assert_eq!(found(files), [format!("test: {run}")]);
        }
    }

    #[test]
    fn python_is_checked_as_the_project_has_set_it_up() {
        let inside = [("setup.py", ""), ("src/app/tests/test_a.py", "def test_a(): pass")];
        assert_eq!(found(&inside), ["test: python3 -m pytest"]);
        let nested = [
            ("setup.py", ""),
            ("app/tests/__init__.py", ""),
            ("app/tests/test_a.py", "import unittest"),
        ];
        assert_eq!(found(&nested), ["test: python3 -m unittest discover"]);
        let part = [
            (".venv/bin/python", ""),
            (".venv/bin/ruff", ""),
            ("api/pytest.ini", ""),
            ("api/.ruff.toml", ""),
        ];
        let python = "../.venv/bin/python -m";
        assert_eq!(
            found(&part),
            [format!("api-test: {python} pytest"), format!("api-lint: {python} ruff check .")]
        );
        let lock = ("uv.lock", "name = \"mypy\"");
        assert_eq!(
            found(&[lock, ("pyproject.toml", "[tool.mypy]\nfiles = ['src']")]),
            ["types: uv run mypy"]
        );
        assert_eq!(
            found(&[lock, ("a/setup.cfg", "[mypy]\n[other]\nfiles = x")]),
            ["a-types: uv run mypy ."]
        );
    }

    #[test]
    fn a_watcher_a_fixer_or_a_placeholder_is_no_check() {
        for script in [
            "jest --watchAll",
            "echo \\\"Error: no test specified\\\" && exit 1",
            "npm run dev",
            "exit 0",
            "",
        ] {
            assert_eq!(
                scripts(&format!(
                    r#""test": "{script}", "dev": "nodemon x", "lint": "eslint --fix .""#
                )),
                [""; 0]
            );
        }
        assert_eq!(
            scripts(r#""test": "jest --watch", "test:ci": "jest --watchAll=false""#),
            ["test: npm run test:ci"]
        );
        assert_eq!(
            scripts(r#""test": "vitest", "typecheck": "tsc""#),
            ["test: npm test -- --run", "types: npm run typecheck"]
        );
        assert_eq!(scripts(r#""test": "react-scripts test""#), ["test: CI=true npm test"]);
    }

    #[test]
    fn each_part_of_a_monorepo_has_its_own_checks() {
        let package = r#"{"scripts": {"test": "jest"}}"#;
        let files = [
            ("yarn.lock", ""),
            ("apps/web/package.json", package),
            ("examples/a/package.json", package),
            ("api/go.mod", ""),
        ];
        assert_eq!(
            found(&files),
            ["apps-web-test: yarn test", "api-test: go test ./...", "api-lint: go vet ./..."]
        );
        assert_eq!(
            found(&[("Cargo.toml", ""), ("package.json", package)]),
            ["rust-test: cargo test", "node-test: npm test"]
        );
    }
}
