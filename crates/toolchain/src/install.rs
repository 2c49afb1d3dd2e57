//! What a fresh worktree lacks: the dependencies that git does not hold.

use std::path::Path;

use crate::folder::Folder;
use crate::{node, python};

/// The files that call for a command. Cargo, Go, the JVM's tools, .NET, Swift, deno and Bazel fetch
/// what they need as they build.
const INSTALLERS: [(&str, &str); 4] = [
    ("Gemfile", "bundle install"),
    ("composer.json", "composer install --no-interaction"),
    ("mix.exs", "mix deps.get"),
    ("pubspec.yaml", "dart pub get"),
];

/// The shell command that installs the dependencies of the project at `root` and of its parts, as
/// their lock files say. `None` if there is nothing to install.
pub fn setup_command(root: &Path) -> Option<String> {
    let top = Folder::top(root);
    let mut commands = Vec::new();
    if top.has(".gitmodules") {
        commands.push("git submodule update --init --recursive".to_owned());
    }
    for part in top.with_parts() {
        let relative = part.relative();
        for command in installs(&part) {
            commands.push(if relative.is_empty() {
                command
            } else {
                format!("(cd {} && {command})", text::quote(&format!("./{relative}")))
            });
        }
    }
    (!commands.is_empty()).then(|| commands.join(" && "))
}

fn installs(part: &Folder) -> Vec<String> {
    let mut commands = Vec::from_iter(python::install(part));
    if part.has("package.json") {
        commands.extend(node::install(part));
    }
    // An umbrella's applications share its dependencies.
    let is_in_umbrella = part.read("mix.exs").contains("../../mix.lock");
    for (manifest, command) in INSTALLERS {
        if part.has(manifest) && !is_in_umbrella {
            let is_flutter = part.read(manifest).contains("sdk: flutter");
            commands.push(if is_flutter { "flutter pub get" } else { command }.to_owned());
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    fn setup(files: &[(&str, &str)]) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(name), text).unwrap();
        }
        setup_command(root.path())
    }

    #[test]
    fn each_lock_file_gives_its_install() {
        let package = ("package.json", r#"{"devDependencies": {"jest": "1"}}"#);
        let cases: [(&[_], &str); 8] = [
            (&[package, ("package-lock.json", "")], "npm ci"),
            (&[package], "npm install --no-package-lock"),
            (&[package, ("pnpm-lock.yaml", "")], "pnpm install --frozen-lockfile"),
            (&[("uv.lock", "")], "uv sync --frozen"),
            (&[("Gemfile", ""), ("mix.exs", "")], "bundle install && mix deps.get"),
            (&[("pubspec.yaml", "flutter:\n  sdk: flutter")], "flutter pub get"),
            (
                &[("my api/poetry.lock", ""), ("my api/setup.py", "")],
                "(cd './my api' && poetry install)",
            ),
            (
                &[
                    (".venv/bin/python", ""),
                    (".venv/bin/ruff", ""),
                    ("pyproject.toml", "[project.optional-dependencies]\ntest = []\ndocs = []"),
                ],
                "python3 -m venv .venv && .venv/bin/pip install -e '.[test]' ruff",
            ),
        ];
        for (files, command) in cases {
            assert_eq!(setup(files).as_deref(), Some(command));
        }
    }

    #[test]
    fn a_workspace_is_installed_once() {
        let files = [
            ("package.json", r#"{"workspaces": ["apps/*"]}"#),
            ("yarn.lock", ""),
            ("apps/web/package.json", r#"{"dependencies": {"a": "1"}}"#),
        ];
        assert_eq!(setup(&files).as_deref(), Some("yarn install --frozen-lockfile"));
    }

    #[test]
    fn nothing_is_installed_into_the_machine() {
        assert_eq!(setup(&[("requirements.txt", "django"), ("go.mod", "")]), None);
    }
}
