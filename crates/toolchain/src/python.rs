//! The environment that a Python project's tools run in.

use std::path::{Path, PathBuf};

use serde_json::Value;
use text::{listed, quote};

use crate::folder::Folder;

/// Lock file, how to run a program, and how to install.
const MANAGERS: [(&str, &str, &str); 4] = [
    ("uv.lock", "uv run --frozen", "uv sync --frozen"),
    ("poetry.lock", "poetry run", "poetry install"),
    ("pdm.lock", "pdm run", "pdm sync"),
    ("Pipfile.lock", "pipenv run", "pipenv sync --dev"),
];
const WORKFLOWS: &str = ".github/workflows";
const VENVS: [&str; 3] = [".venv", "venv", "env"];
const REQUIREMENTS: &str = "requirements.txt requirements-dev.txt requirements_dev.txt \
    dev-requirements.txt requirements-test.txt requirements_test.txt test-requirements.txt \
    requirements/dev.txt requirements/test.txt requirements/tests.txt";
/// The extras and groups that hold what the checks need.
const DEVELOPMENT: &str = "dev develop development test tests testing lint typing types";
/// What people install by hand, without writing it down.
const USUAL_TOOLS: [&str; 5] = ["pytest", "ruff", "mypy", "flake8", "black"];

enum Environment<'a> {
    /// A row of `MANAGERS`, and the folder of the lock file.
    Managed {
        run: &'static str,
        install: &'static str,
        home: Folder<'a>,
    },
    Venv {
        name: &'static str,
        home: Folder<'a>,
    },
    System,
}

fn environment<'a>(folder: &Folder<'a>) -> Environment<'a> {
    let own = |home: Folder<'a>| {
        let is_poetry = home.read("pyproject.toml").contains("[tool.poetry");
        let locked = MANAGERS.iter().find(|(lock, ..)| home.has(lock));
        if let Some(&(_, run, install)) = locked.or(is_poetry.then_some(&MANAGERS[1])) {
            return Some(Environment::Managed { run, install, home });
        }
        let name = VENVS.into_iter().find(|venv| home.has(&format!("{venv}/bin/python")))?;
        Some(Environment::Venv { name, home })
    };
    folder.upwards().find_map(own).unwrap_or(Environment::System)
}

/// How to start `program`, which may be `python` itself.
pub(crate) fn launcher(folder: &Folder, program: &str) -> String {
    // As a module, pytest also finds the packages in the folder that it runs in.
    let is_module = listed("pytest unittest", program);
    let words = if is_module { format!("python -m {program}") } else { program.to_owned() };
    match environment(folder) {
        Environment::Managed { run, home, .. } if home.has("uv.lock") => {
            format!("{run}{} {words}", uv_options(folder, &home, program))
        }
        Environment::Managed { run, .. } => format!("{run} {words}"),
        Environment::Venv { name, home } => {
            let is_there = is_module || home.has(&format!("{name}/bin/{program}"));
            if is_there { format!("{}{name}/bin/{words}", folder.way_up_to(&home)) } else { words }
        }
        Environment::System if words.starts_with("python") => {
            words.replacen("python", "python3", 1)
        }
        Environment::System => words,
    }
}

/// What `uv run` must be told so that `program` is there.
fn uv_options(folder: &Folder, home: &Folder, program: &str) -> String {
    if listed("python unittest django-admin", program) {
        return String::new();
    }
    let project = folder.nearest("pyproject.toml").unwrap_or(home.clone()).toml("pyproject.toml");
    if let Some(options) = options_for(&project, &[program.to_owned()]) {
        return options;
    }
    if !names(&home.read("uv.lock"), program) {
        return format!(" --with {}", quote(program));
    }
    options_for(&project, &dependents(&home.toml("uv.lock"), program)).unwrap_or_default()
}

/// The packages that bring `package` with them, as a plugin for mypy brings mypy.
fn dependents(lock: &Value, package: &str) -> Vec<String> {
    let locked = lock["package"].as_array().map_or(&[][..], Vec::as_slice);
    let mut found = vec![package.to_owned()];
    loop {
        let is_found = |entry: &Value| found.iter().any(|name| entry["name"] == name.as_str());
        let brings_one = |entry: &&Value| {
            !is_found(entry) && entry["dependencies"].as_array().into_iter().flatten().any(is_found)
        };
        match locked.iter().filter(brings_one).find_map(|entry| entry["name"].as_str()) {
            Some(name) => found.push(name.to_owned()),
            None => return found,
        }
    }
}

/// The options that install one of `packages`. `None` if no group or extra lists any.
fn options_for(project: &Value, packages: &[String]) -> Option<String> {
    let holding = |lists: &Value| -> Vec<String> {
        let holds = |list: String| packages.iter().any(|package| names(&list, package));
        let lists = lists.as_object().into_iter().flatten();
        lists.filter(|(_, list)| holds(list.to_string())).map(|(name, _)| name.clone()).collect()
    };
    let defaults = &project["tool"]["uv"]["default-groups"];
    let is_default = |group: &String| match defaults.as_array() {
        Some(defaults) => defaults.iter().any(|default| default == group.as_str()),
        None => group == "dev" || defaults == "all",
    };
    let groups = holding(&project["dependency-groups"]);
    let is_the_project = packages.iter().any(|name| project["project"]["name"] == name.as_str());
    if is_the_project || groups.iter().any(is_default) {
        return Some(String::new());
    }
    if let Some(group) = groups.first() {
        return Some(format!(" --group {}", quote(group)));
    }
    let extras = holding(&project["project"]["optional-dependencies"]);
    extras.first().map(|extra| format!(" --extra {}", quote(extra)))
}

/// Whether the project's own environment has this package.
pub fn declares(folder: &Folder, package: &str) -> bool {
    match environment(folder) {
        Environment::Managed { home, .. } => {
            MANAGERS.iter().any(|(lock, ..)| names(&home.read(lock), package))
        }
        Environment::Venv { name, home } => home.has(&format!("{name}/bin/{package}")),
        Environment::System => {
            let project = folder.toml("pyproject.toml");
            let extras = &project["project"]["optional-dependencies"];
            let groups = &project["dependency-groups"];
            names(&format!("{extras} {groups} {}", folder.read_all(REQUIREMENTS)), package)
        }
    }
}

fn names(requirements: &str, package: &str) -> bool {
    let mut words = requirements.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    words.any(|word| word == package)
}

/// `None` where the environment belongs to a folder above, or to the machine.
pub(crate) fn install(folder: &Folder) -> Option<String> {
    match environment(folder) {
        Environment::Venv { name, home } if home.path() == folder.path() => {
            let mut wanted = pip_arguments(folder);
            let is_there = |tool: &&str| folder.has(&format!("{name}/bin/{tool}"));
            wanted.extend(USUAL_TOOLS.into_iter().filter(is_there).map(str::to_owned));
            let pip = format!(" && {name}/bin/pip install {}", wanted.join(" "));
            Some(format!("python3 -m venv {name}{}", if wanted.is_empty() { "" } else { &pip }))
        }
        _ => install_locked(folder),
    }
}

/// `None` unless a package manager looks after this folder's environment.
pub(crate) fn install_locked(folder: &Folder) -> Option<String> {
    let Environment::Managed { install, home, .. } = environment(folder) else { return None };
    if home.path() != folder.path() {
        return None;
    }
    let is_workspace = home.toml("pyproject.toml")["tool"]["uv"]["workspace"].is_object();
    let packages = if is_workspace { " --all-packages" } else { "" };
    let takes_extras = home.has_any("uv.lock poetry.lock") && ci_installs_all_extras(&home);
    Some(format!("{install}{packages}{}", if takes_extras { " --all-extras" } else { "" }))
}

/// The virtual environments that lie in the project at `root`, or above it and serve it.
pub fn venvs(root: &Path) -> Vec<PathBuf> {
    let in_home =
        |home: &Folder| Vec::from_iter(home.venvs().into_iter().map(|name| home.path().join(name)));
    Folder::top(root).with_homes().iter().flat_map(in_home).collect()
}

/// A virtual environment, which need not be there yet.
pub struct Venv<'a> {
    pub path: &'a Path,
    /// The folder whose manifests say what belongs in it.
    pub home: Folder<'a>,
}

impl Venv<'_> {
    /// Whether a package manager fills it.
    pub fn is_managed(&self) -> bool {
        matches!(environment(&self.home), Environment::Managed { .. })
    }

    /// What its manifests ask for. It is equal in two checkouts that need the same packages.
    pub fn requirements(&self) -> String {
        let mut text = self.home.read_all("setup.py setup.cfg");
        for part in self.home.with_parts() {
            text += &part.read_all(REQUIREMENTS);
        }
        let manifest = self.home.toml("pyproject.toml");
        for key in ["dependencies", "optional-dependencies", "scripts", "entry-points"] {
            text += &manifest["project"][key].to_string();
        }
        text + &manifest["dependency-groups"].to_string()
    }

    /// The shell command that installs that into it. An environment that uv made has no pip.
    pub fn update_command(&self, is_made_by_uv: bool) -> Option<String> {
        let wanted = pip_arguments(&self.home).join(" ");
        let python = self.path.join("bin/python");
        let python = python.to_string_lossy();
        let pip = if is_made_by_uv {
            format!("uv pip install --python {}", quote(&python))
        } else {
            format!("{} -m pip install", quote(&python))
        };
        (!wanted.is_empty()).then(|| self.home.run_here(&format!("{pip} {wanted}")))
    }
}

pub(crate) fn is_requirements(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "txt")
        && file.iter().rev().take(2).any(|name| name.to_string_lossy().contains("requirements"))
}

/// Extras can be huge, so they are installed only where CI shows that the tests want them.
fn ci_installs_all_extras(home: &Folder) -> bool {
    let Some(top) = home.nearest(WORKFLOWS) else { return false };
    let workflows = top.at(WORKFLOWS);
    workflows.names_in("").iter().any(|name| workflows.read(name).contains("--all-extras"))
}

fn pip_arguments(folder: &Folder) -> Vec<String> {
    let within = |part: &Folder, file: &str| {
        let way = part.path().strip_prefix(folder.path()).unwrap_or(Path::new(""));
        way.join(file).to_string_lossy().into_owned()
    };
    let mut wanted = Vec::new();
    for part in folder.with_parts() {
        let files = REQUIREMENTS.split_whitespace().filter(|file| part.has(file));
        wanted.extend(files.map(|file| format!("-r {}", quote(&within(&part, file)))));
    }
    let project = folder.toml("pyproject.toml");
    if project["project"].is_object() || folder.has("setup.py") {
        let extras = for_development(&project["project"]["optional-dependencies"]);
        let extras: Vec<_> = extras.map(|(name, _)| name.as_str()).collect();
        let with_extras = format!("-e '.[{}]'", extras.join(","));
        wanted.push(if extras.is_empty() { "-e .".to_owned() } else { with_extras });
    }
    // Only a recent pip has `--group`.
    for (_, group) in for_development(&project["dependency-groups"]) {
        let requirements = group.as_array().into_iter().flatten().filter_map(Value::as_str);
        wanted.extend(requirements.map(|requirement| quote(requirement).into_owned()));
    }
    wanted
}

fn for_development(lists: &Value) -> impl Iterator<Item = (&String, &Value)> {
    lists.as_object().into_iter().flatten().filter(|(name, _)| listed(DEVELOPMENT, name))
}
