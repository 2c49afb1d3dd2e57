//! The variables of a run in a copy.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use process::Job;
use shell::Script;

use super::mirror::Mirror;
use super::withheld::is_private_variable;

/// Installed packages are shared with the real tree, so nothing may update or add to them. No
/// daemon may stay behind either.
const SETTINGS: &[(&str, &str)] = &[
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("UV_NO_SYNC", "1"),
    ("POETRY_VIRTUALENVS_CREATE", "false"),
    ("PIPENV_VERBOSITY", "-1"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    ("npm_config_yes", "false"),
    ("BUNDLE_AUTO_INSTALL", "false"),
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("DISABLE_SPRING", "1"),
    ("NX_DAEMON", "false"),
    ("TURBO_DAEMON", "false"),
    ("MSBUILDDISABLENODEREUSE", "1"),
    ("UseSharedCompilation", "false"),
];
/// These are added to what the variable holds.
const OPTIONS: &[(&str, &str)] = &[("GRADLE_OPTS", "-Dorg.gradle.daemon=false")];
/// These find a project's Python environment by the project's path, and this asks them for it.
const ENVIRONMENT_FINDERS: &[(&str, &str)] =
    &[("poetry", "poetry env info --path"), ("pipenv", "pipenv --venv")];

pub struct Environment {
    pub set: BTreeMap<OsString, OsString>,
    pub unset: Vec<OsString>,
    /// Holds our `sitecustomize.py`.
    python: PathBuf,
    temp: PathBuf,
    /// The Python environments that a tool has named, by the folder in which it was asked.
    found: BTreeMap<PathBuf, String>,
}

impl Environment {
    /// `own` is a folder beside the copy that goes with it.
    pub fn new(mirror: &Mirror, own: &Path) -> Result<Self> {
        let python = own.join("python");
        let temp = own.join("tmp");
        fs::create_dir(&python)?;
        fs::create_dir(&temp)?;
        fs::write(python.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;

        let unset = git::REDIRECTING.map(OsString::from).into();
        let mut environment =
            Self { set: BTreeMap::new(), unset, python, temp, found: BTreeMap::new() };
        for (name, value) in std::env::vars_os() {
            if is_private_variable(&name.to_string_lossy(), &value.to_string_lossy()) {
                environment.unset.push(name);
            } else if let Some(redirected) = redirect(mirror, &name, &value) {
                environment.set.insert(name, redirected);
            }
        }
        for (name, value) in SETTINGS {
            environment.insert(name, value);
        }
        for (name, option) in OPTIONS {
            let given = environment.get(name).unwrap_or_default();
            environment.insert(name, format!("{given} {option}"));
        }
        let given = environment.get("PYTHONPATH").map(|given| format!(":{given}"));
        let python_path = format!("{}{}", environment.python.display(), given.unwrap_or_default());
        environment.insert("PYTHONPATH", python_path);
        environment.insert("TMPDIR", environment.temp.clone());
        environment.insert("TENTER_REAL_TREE", &mirror.real);
        environment.insert("TENTER_COPY", &mirror.root);
        Ok(environment)
    }

    pub fn insert(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.set.insert(name.into(), value.as_ref().to_owned());
    }

    pub fn get(&self, name: &str) -> Option<String> {
        if self.unset.iter().any(|unset| unset == name) {
            return None;
        }
        let own = self.set.get(OsStr::new(name)).map(|value| value.to_string_lossy().into_owned());
        own.or_else(|| std::env::var(name).ok())
    }

    /// `command`, such that a `PYTHONPATH` of its own does not drop ours.
    pub fn keep_in(&self, command: &str) -> String {
        let ours = text::quote(&self.python.to_string_lossy()).into_owned();
        command.replace("PYTHONPATH=", &format!("PYTHONPATH={ours}:"))
    }

    /// `text` with our temp folder spelt as the usual one.
    pub fn restore(&self, text: &str) -> String {
        let usual = std::env::temp_dir();
        text.replace(&*self.temp.to_string_lossy(), usual.to_string_lossy().trim_end_matches('/'))
    }

    /// `script` is the check as it runs in the real tree.
    pub fn find_python_environment(&mut self, script: &Script, deadline: Instant) {
        // Another check's may be another package's.
        if !self.found.is_empty() {
            self.set.remove(OsStr::new("VIRTUAL_ENV"));
        }
        for command in &script.commands {
            let finder = ENVIRONMENT_FINDERS.iter().find(|(tool, _)| *tool == command.program());
            if let Some((_, question)) = finder
                && self.get("VIRTUAL_ENV").is_none()
                && let known = self.found.get(&command.cwd).cloned()
                && let Some(folder) = known.or_else(|| ask(question, &command.cwd, deadline))
            {
                self.found.insert(command.cwd.clone(), folder.clone());
                self.insert("VIRTUAL_ENV", folder);
            }
        }
    }
}

/// The last path that `question` prints.
fn ask(question: &str, cwd: &Path, deadline: Instant) -> Option<String> {
    let time = deadline.saturating_duration_since(Instant::now());
    let answer = Job::shell(question, cwd, time).run().ok()?;
    answer.output.lines().rfind(|line| line.starts_with('/')).map(str::to_owned)
}

/// A value that names the real tree would lead the check back there. `None` if it does not.
fn redirect(mirror: &Mirror, name: &OsStr, value: &OsStr) -> Option<OsString> {
    let value = value.to_str()?;
    let parts = value.split(':').map(|part| match mirror.in_copy(Path::new(part)) {
        // A program that the copy lacks is still found.
        Some(moved) if name == "PATH" => format!("{}:{part}", moved.display()),
        Some(moved) => moved.display().to_string(),
        None => mirror.redirect(part),
    });
    let redirected = Vec::from_iter(parts).join(":");
    (redirected != value).then(|| redirected.into())
}
