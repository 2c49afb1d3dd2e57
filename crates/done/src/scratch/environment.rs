//! The variables of a run in a copy.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use process::{Job, Variables};
use shell::Script;
use toolchain::redirect::{CHECKOUT, PYTHON_HOOK, REAL_TREE};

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
    pub variables: Variables,
    temp: PathBuf,
    /// The Python environments that a tool has named, by the folder in which it was asked.
    found: BTreeMap<PathBuf, String>,
}

impl Environment {
    /// `own` is a folder beside the copy that goes with it. `real` are the real tree's variables.
    pub fn new(mirror: &Mirror, own: &Path, real: &Variables) -> Result<Self> {
        let python = own.join("python");
        let temp = own.join("tmp");
        fs::create_dir(&python)?;
        fs::create_dir(&temp)?;
        fs::write(python.join("sitecustomize.py"), PYTHON_HOOK)?;

        let mut variables = real.clone();
        // A worktree's virtual environment may lie there, and a copy has no such folder.
        let is_ours = |value: &str| value.contains(state::STATE_FOLDER) && !value.contains(':');
        for (name, value) in real.all() {
            if is_private_variable(&name.to_string_lossy(), &value.to_string_lossy()) {
                variables.unset(name);
            } else if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
                && name != CHECKOUT
                && !is_ours(value)
            {
                // A program that the copy lacks is still found.
                variables.set(name, mirror.variable(name, value, |_| true));
            }
        }
        for name in git::REDIRECTING {
            variables.unset(name);
        }
        for (name, value) in SETTINGS {
            variables.set(name, value);
        }
        for (name, option) in OPTIONS {
            let given = variables.get(name).unwrap_or_default();
            variables.set(name, format!("{given} {option}"));
        }
        mirror.hook_python(&mut variables, &python);
        variables.set(REAL_TREE, &mirror.real);
        variables.set("TMPDIR", &temp);
        Ok(Self { variables, temp, found: BTreeMap::new() })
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
            self.variables.unset("VIRTUAL_ENV");
        }
        for command in &script.commands {
            let finder = ENVIRONMENT_FINDERS.iter().find(|(tool, _)| *tool == command.program());
            if let Some((_, question)) = finder
                && self.variables.get("VIRTUAL_ENV").is_none()
                && let known = self.found.get(&command.cwd).cloned()
                && let Some(folder) = known.or_else(|| ask(question, &command.cwd, deadline))
            {
                self.found.insert(command.cwd.clone(), folder.clone());
                self.variables.set("VIRTUAL_ENV", folder);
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
