//! A worktree's like of a Python virtual environment of the person's.
//!
//! Without a lock file, only that environment knows which interpreter and which packages the
//! project works with. So the worktree gets an empty one that reads through to it. That takes no
//! network, and whatever is installed later lands in the worktree's.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use process::Job;
use project::Project;
use toolchain::redirect::{PYTHON_HOOK, Redirect};
use toolchain::{Folder, Venv};

use super::environment::active_venv;
use super::places::{self, Places, entries};

const TIMEOUT: Duration = Duration::from_secs(120);
/// The hook, under a name that no other `sitecustomize` hides.
const HOOK_MODULE: &str = "_tenter_redirect";

pub struct Twin {
    /// The person's environment.
    real: PathBuf,
    pub path: PathBuf,
    /// The folders whose manifests say what belongs in each.
    real_home: PathBuf,
    home: PathBuf,
    pub is_active: bool,
}

impl Twin {
    /// Of the environments in the project, and of the activated one.
    pub fn all(main: &Project, places: &Places) -> Vec<Self> {
        let active = active_venv();
        let mut twins: Vec<Self> = Vec::new();
        for real in active.iter().cloned().chain(toolchain::venvs(&main.root)) {
            let path = places.twin_of(&real);
            let beside = real.parent().filter(|folder| folder.starts_with(places.checkout()));
            let real_home = beside.unwrap_or(&main.root).to_owned();
            let home = places.redirect.in_copy(&real_home).unwrap_or_else(|| places.root.clone());
            if twins.iter().all(|twin| twin.path != path) {
                let is_active = active.as_ref() == Some(&real);
                twins.push(Self { real, path, real_home, home, is_active });
            }
        }
        twins
    }

    pub fn exists(&self) -> bool {
        self.path.join("bin/python").exists()
    }

    /// uv makes its own, from its lock file.
    pub fn is_left_to_uv(&self) -> bool {
        self.home.join("uv.lock").exists() && self.path == self.home.join(".venv")
    }

    pub fn is_managed(&self) -> bool {
        Venv { path: &self.path, home: Folder::top(&self.home) }.is_managed()
    }

    /// Differs once the person has installed or removed a program.
    pub fn stamp(&self) -> String {
        let changed = self.real.join("bin").metadata().and_then(|found| found.modified());
        format!("{} {:?}", self.real.display(), changed.ok())
    }

    /// The command that installs what the worktree's manifests ask for, if the checkout's ask for
    /// something else. It is run in the project's folder, `root`.
    pub fn update_command(&self, root: &Path) -> Option<String> {
        let ours = Venv { path: &self.path, home: Folder::top(root).at(&self.home) };
        let theirs = Venv { path: &self.real, home: Folder::top(&self.real_home) };
        if ours.is_managed() || ours.requirements() == theirs.requirements() {
            return None;
        }
        let settings = std::fs::read_to_string(self.real.join("pyvenv.cfg")).unwrap_or_default();
        ours.update_command(settings.contains("\nuv = ") && !self.real.join("bin/pip").exists())
    }

    /// Does nothing if it is there.
    pub fn create(&self) -> Result<()> {
        if self.exists() {
            return Ok(());
        }
        let created = self.create_empty().and_then(|()| self.read_through());
        if created.is_err() {
            places::remove(&self.path)?;
        }
        created.with_context(|| format!("cannot give the worktree {}", self.real.display()))
    }

    fn create_empty(&self) -> Result<()> {
        let mut command = Command::new(self.real.join("bin/python"));
        command.args(["-I", "-m", "venv", "--without-pip"]).arg(&self.path);
        let settings = std::fs::read_to_string(self.real.join("pyvenv.cfg")).unwrap_or_default();
        if settings.contains("include-system-site-packages = true") {
            command.arg("--system-site-packages");
        }
        Job::new(command, TIMEOUT).run()?.output_of_success().context("its Python").map(drop)
    }

    fn read_through(&self) -> Result<()> {
        let versions = entries(&self.path.join("lib"));
        let packages = versions.first().context("it has no packages")?.join("site-packages");
        let real_packages = self.real.join(packages.strip_prefix(&self.path)?);
        // A string of JSON is one of Python too.
        let quoted = serde_json::to_string(&real_packages)?;
        let line = format!("import site; site.addsitedir({quoted}); import {HOOK_MODULE}\n");
        fs_err::write(packages.join(format!("{HOOK_MODULE}.py")), PYTHON_HOOK)?;
        // Last of such files, so that a package that is installed here comes first.
        fs_err::write(packages.join("zz-tenter.pth"), line)?;

        for program in entries(&self.real.join("bin")).iter().filter(|path| path.is_file()) {
            let to = self.path.join("bin").join(program.file_name().unwrap_or_default());
            if !to.exists() {
                self.copy_program(program, &to)?;
            }
        }
        Ok(())
    }

    /// A script names its interpreter, which decides the environment.
    fn copy_program(&self, from: &Path, to: &Path) -> Result<()> {
        let content = fs_err::read(from)?;
        let script = str::from_utf8(&content).ok().and_then(|text| text.strip_prefix("#!"));
        let Some((interpreter, body)) = script.and_then(|script| script.split_once('\n')) else {
            return Ok(fs_err::copy(from, to).map(drop)?);
        };
        let python = self.path.join("bin/python");
        let script = if interpreter.contains("/bin/python") {
            // As pip writes it for a path that a first line cannot hold, such as one with a space.
            let python = python.to_string_lossy();
            format!("#!/bin/sh\n'''exec' {} \"$0\" \"$@\"\n' '''\n{body}", text::quote(&python))
        } else {
            let redirect = Redirect { real: self.real.clone(), root: self.path.clone() };
            format!("#!{interpreter}\n{}", redirect.redirect(body))
        };
        fs_err::write(to, script)?;
        Ok(fs_err::set_permissions(to, PermissionsExt::from_mode(0o755))?)
    }
}
