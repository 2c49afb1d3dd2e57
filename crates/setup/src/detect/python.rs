//! A Python project's checks, run in its own environment.

use config::CheckKind;
use config::CheckKind::{Lint, Test, Types};

use super::folder::Folder;

const SETTINGS: [&str; 7] = [
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "requirements.txt",
    "requirements-dev.txt",
    "Pipfile",
];
/// Where tests are looked for first; then in the folders below these, and in a package's own
/// `tests`.
const TEST_FOLDERS: [&str; 3] = ["tests", "test", "."];

pub(super) fn checks(folder: &Folder) -> Vec<(CheckKind, String)> {
    let settings: String = SETTINGS.iter().map(|file| folder.read(file)).collect();
    let nearest = |venv| Some(folder.way_up_to(&format!("{venv}/bin/python"))? + venv);
    let venv = [".venv", "venv", "env"]
        .into_iter()
        .filter_map(nearest)
        .min_by_key(|venv| venv.matches('/').count());
    // How to run a tool, and how to run Python itself.
    let (tool, python) = match &venv {
        _ if folder.inherits("uv.lock") => ("uv run".into(), "uv run python".into()),
        _ if folder.has("poetry.lock") || settings.contains("[tool.poetry") => {
            ("poetry run".into(), "poetry run python".into())
        }
        Some(venv) => (format!("{venv}/bin/python -m"), format!("{venv}/bin/python")),
        None => ("python3 -m".to_owned(), "python3".to_owned()),
    };

    let uses_pytest = settings.contains("pytest")
        || ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|f| folder.has(f));
    let plain_unittest = |source: String| {
        source.contains("unittest") && !source.contains("pytest") && !source.contains("\ndef test")
    };
    let test = match first_test(folder) {
        _ if uses_pytest => Some(format!("{tool} pytest")),
        _ if folder.has("manage.py") => Some(format!("{python} manage.py test")),
        Some((place, file)) if plain_unittest(folder.read(&format!("{place}/{file}"))) => {
            if folder.has(&format!("{place}/__init__.py")) && !place.starts_with("src/") {
                Some(format!("{python} -m unittest discover"))
            } else {
                Some(format!("{python} -m unittest discover -s {}", text::quote(&place)))
            }
        }
        Some(_) => Some(format!("{tool} pytest")),
        None => None,
    };

    // A linter counts where it is both set up and installed, or locked and so installed on first
    // use.
    let inherited = |file: &str| folder.read(&(folder.way_up_to(file).unwrap_or_default() + file));
    let locked = inherited("uv.lock") + &folder.read("poetry.lock");
    let installed = |name: &str| {
        locked.contains(&format!("name = \"{name}\""))
            || venv.as_ref().is_some_and(|venv| folder.has(&format!("{venv}/bin/{name}")))
    };
    let uses_ruff =
        settings.contains("[tool.ruff") || folder.has("ruff.toml") || folder.has(".ruff.toml");
    let lint = (uses_ruff && installed("ruff")).then(|| format!("{tool} ruff check ."));
    let types = if installed("mypy") {
        mypy_target(folder).map(|target| format!("{tool} mypy{target}"))
    } else {
        None
    };
    [(Test, test), (Lint, lint), (Types, types)]
        .into_iter()
        .filter_map(|(kind, run)| Some((kind, run?)))
        .collect()
}

/// The folder and name of one test file.
fn first_test(folder: &Folder) -> Option<(String, String)> {
    let below = |above: &'static str, inner: &'static str| {
        let names = folder.names_in(above).into_iter().filter(|name| !name.starts_with('.'));
        names.map(move |name| format!("{above}/{name}{inner}"))
    };
    let in_package = |place: &String| {
        place.strip_suffix("/tests").is_some_and(|package| !folder.stands_apart(package))
    };
    let packages = below(".", "/tests").chain(below("src", "/tests")).filter(in_package);
    let places = TEST_FOLDERS
        .map(String::from)
        .into_iter()
        .chain(below("tests", ""))
        .chain(below("test", ""));
    let is_test = |name: &String| {
        name.ends_with(".py") && (name.starts_with("test_") || name.ends_with("_test.py"))
    };
    places
        .chain(packages)
        .find_map(|place| Some((place.clone(), folder.names_in(&place).into_iter().find(is_test)?)))
}

/// What to give mypy, if it is set up: nothing where its settings name the files, since an
/// argument would replace them.
fn mypy_target(folder: &Folder) -> Option<&'static str> {
    let files = ["mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"]
        .map(|file| folder.read(file))
        .join("\n");
    let mut lines =
        files.lines().skip_while(|line| !["[mypy]", "[tool.mypy]"].contains(&line.trim()));
    lines.next()?;
    let mut keys =
        lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    Some(if keys.any(|(key, _)| ["files", "packages", "modules"].contains(&key.trim())) {
        ""
    } else {
        " ."
    })
}
