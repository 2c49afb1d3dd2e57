//! Finding a project's checks from its files. Nothing is run.

mod compiled;
mod folder;
mod found;
mod node;
mod python;
mod scripts;
mod task_runner;

use std::path::Path;

use config::{Check, CheckKind, Globs};

use self::folder::Folder;
pub(crate) use self::folder::has_manifest;
pub use self::found::{Demotion, Detected, Found, string as toml_string};

/// Each is given a folder and says what checks its tool has there.
type Detector = fn(&Folder) -> Vec<(CheckKind, String)>;
const LANGUAGES: [(&str, Detector); 5] = [
    ("rust", compiled::cargo),
    ("node", node::checks),
    ("python", python::checks),
    ("go", compiled::go),
    ("jvm", compiled::jvm),
];
/// How many folders down the parts of a monorepo are looked for.
const MAX_DEPTH: usize = 2;

/// A check that has no name yet.
struct Candidate {
    /// Empty for make and just.
    language: &'static str,
    /// Empty for the project's own folder.
    part: String,
    kind: CheckKind,
    run: String,
}

pub fn detect(root: &Path) -> Detected {
    Detected { checks: checks(root), setup: None }
}

/// The checks of the project's own folder, and of each part of a monorepo that those do not cover.
fn checks(root: &Path) -> Vec<Found> {
    let top = Folder::new(root, "");
    let mut parts = vec![String::new()];
    parts.extend(top.parts("", MAX_DEPTH));
    let mut found: Vec<Candidate> = Vec::new();
    for (language, detect) in LANGUAGES {
        for part in &parts {
            for (kind, run) in detect(&Folder::new(root, part)) {
                let candidate = Candidate { language, part: part.clone(), kind, run };
                if !found.iter().any(|other| other.covers(&candidate)) {
                    found.push(candidate);
                }
            }
        }
    }
    // Make and just give only the kinds of check that no language's own tool gave.
    for (kind, run) in task_runner::checks(&top) {
        if found.iter().all(|other| other.kind != kind) {
            found.push(Candidate { language: "", part: String::new(), kind, run });
        }
    }
    found.iter().map(|candidate| candidate.named_among(&found)).collect()
}

impl Candidate {
    /// `go test ./...` stops at a nested module. The other tools are taken to reach their members.
    fn covers(&self, other: &Self) -> bool {
        let reaches = self.language != "go" && Path::new(&other.part).starts_with(&self.part);
        self.language == other.language && self.kind == other.kind && reaches
    }

    /// The name holds the language only if the part has two checks of this kind.
    fn named_among(&self, all: &[Self]) -> Found {
        let Self { language, part, kind, run } = self;
        let alike = all.iter().filter(|other| other.part == *part && other.kind == *kind);
        let mut words = Vec::new();
        let mut paths = Vec::new();
        if !part.is_empty() {
            words.push(part.replace(['/', ' '], "-"));
            paths.push(format!("/{part}/"));
        }
        if alike.count() > 1 {
            words.push(language.to_string());
        }
        words.push(kind.to_string());
        let paths = Globs::new(paths).unwrap_or_default();
        let check = Check { cwd: part.into(), paths, ..Check::new(&words.join("-"), *kind, run) };
        Found { check, origin: "the project's files".to_owned(), demotion: None }
    }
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
        checks(root.path())
            .iter()
            .map(|Found { check, .. }| format!("{}: {}", check.name, check.run))
            .collect()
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
