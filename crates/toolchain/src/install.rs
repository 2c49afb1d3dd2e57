//! What a fresh worktree lacks: the dependencies that git does not hold.

use std::path::Path;

use crate::ecosystem::Ecosystem;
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
    commands.extend(installs(&top, python::install));
    joined(&commands)
}

/// As [`setup_command`], for a worktree that gets its submodules, and the virtual environments that
/// no lock file describes, from the person's checkout.
pub fn locked_setup_command(root: &Path) -> Option<String> {
    joined(&installs(&Folder::top(root), python::install_locked))
}

/// Those of a repository's `files` that say what is to be installed: the lock files, and the
/// manifests that no lock file stands for.
pub fn decisive_files<'f>(files: &[&'f Path]) -> Vec<&'f Path> {
    let is_one_of = |file: &Path, names: &str| {
        let name = effects::names::file_name(file);
        let fits =
            |known: &str| known.strip_prefix('*').map_or(known == name, |end| name.ends_with(end));
        names.split_whitespace().any(fits)
    };
    let mut decisive: Vec<_> =
        files.iter().copied().filter(|file| python::is_requirements(file)).collect();
    for ecosystem in Ecosystem::all() {
        let named = |names| files.iter().copied().filter(move |file| is_one_of(file, names));
        let locks: Vec<_> = named(ecosystem.lock_files()).collect();
        let is_locked = |manifest: &Path| {
            locks.iter().filter_map(|lock| lock.parent()).any(|home| manifest.starts_with(home))
        };
        decisive.extend(named(ecosystem.manifests()).filter(|manifest| !is_locked(manifest)));
        decisive.extend(locks);
    }
    decisive
}

type PythonInstall = fn(&Folder) -> Option<String>;

fn joined(commands: &[String]) -> Option<String> {
    (!commands.is_empty()).then(|| commands.join(" && "))
}

fn installs(top: &Folder, python: PythonInstall) -> Vec<String> {
    let mut commands = Vec::new();
    for part in top.with_homes() {
        commands.extend(installs_in(&part, python).iter().map(|command| part.run_here(command)));
    }
    commands
}

fn installs_in(part: &Folder, python: PythonInstall) -> Vec<String> {
    let mut commands = Vec::from_iter(python(part));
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
    fn a_project_in_a_subfolder_installs_its_workspace() {
        let top = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(top.path().join("apps/web")).unwrap();
        for name in [".git", "package.json", "pnpm-lock.yaml", "apps/web/package.json"] {
            std::fs::write(top.path().join(name), "{}").unwrap();
        }
        let command = setup_command(&top.path().join("apps/web"));
        assert_eq!(command.unwrap(), "(cd ../../ && pnpm install --frozen-lockfile)");
    }

    #[test]
    fn a_manifest_decides_only_where_no_lock_file_does() {
        let files = "web/yarn.lock web/a/package.json cli/package.json requirements/dev.txt a.txt";
        let files: Vec<_> = files.split(' ').map(Path::new).collect();
        let decisive = ["requirements/dev.txt", "cli/package.json", "web/yarn.lock"];
        assert_eq!(decisive_files(&files), decisive.map(Path::new));
    }

    #[test]
    fn nothing_is_installed_into_the_machine() {
        assert_eq!(setup(&[("requirements.txt", "django"), ("go.mod", "")]), None);
    }
}
