//! A temporary copy of the tree, which can be switched from one snapshot to another.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use config::Check;
use process::{Finished, TempFolder, Variables};
use shell::{Command, Script};
use timeline::{Snapshot, Tree};
use toolchain::redirect::keep_python_hook;

use super::cargo::CargoBuild;
use super::contents::{self, Listings};
use super::environment::Environment;
use super::experiment::Experiment;
use super::item::Item;
use super::layout::Layout;
use super::mirror::Mirror;
use super::no_run::NoRun;
use super::{escape, ignored, neighbours, repository};
use crate::launch::{self, Launch};

/// Of a command, in a message.
const LONGEST_QUOTE: usize = 80;

pub struct TreeCopy {
    tree: Tree,
    /// Those of commands in the real tree.
    variables: Variables,
    mirror: Mirror,
    layout: Layout,
    environment: Environment,
    listings: Listings,
    /// The commit that each of its repositories is at.
    commits: BTreeMap<PathBuf, Option<String>>,
    cargo: Option<CargoBuild>,
    folder: TempFolder,
}

impl TreeCopy {
    /// With no files in it yet. `variables` are those of commands in the real tree.
    pub fn of(tree: &Tree, variables: &Variables) -> Result<Self> {
        let digest = text::digest(tree.root.as_os_str().as_encoded_bytes());
        let folder = TempFolder::new(&format!("tenter-{}", &digest[..8]))?;
        let mirror = Mirror::new(&tree.root, folder.path().join("copy"));
        anyhow::ensure!(!mirror.root.starts_with(&tree.root), "the temp folder is in the project");
        fs::create_dir_all(&mirror.root)?;
        let mut environment = Environment::new(&mirror, folder.path(), variables)?;
        environment.variables.set("CARGO_TARGET_DIR", folder.path().join("target"));
        environment.variables.set("CARGO_BUILD_BUILD_DIR", folder.path().join("target"));
        Ok(Self {
            tree: tree.clone(),
            variables: variables.clone(),
            layout: Layout::new(&mirror),
            mirror,
            environment,
            listings: Listings::default(),
            commits: BTreeMap::new(),
            cargo: None,
            folder,
        })
    }

    /// What stands for a path from the top of the tree.
    pub fn path(&self, in_tree: &Path) -> PathBuf {
        self.mirror.root.join(in_tree)
    }

    /// What stands for the folder that the check runs in.
    pub fn cwd_of(&self, check: &Check) -> PathBuf {
        self.mirror.place_of(&self.tree.project.join(&check.cwd))
    }

    /// Lays out the experiment's files. Fails if a copy would not contain its command.
    pub fn prepare(&mut self, experiment: &Experiment) -> Result<(), NoRun> {
        let real = shell::read(experiment.command, &self.tree.project.join(&experiment.check.cwd));
        self.environment.find_python_environment(&real, experiment.deadline);
        if let Some(cargo) = real.commands.iter().find(|command| command.program() == "cargo") {
            self.warm_cargo(&cargo.cwd, experiment.deadline);
        }
        self.lay_out(experiment, &real)?;
        let script = self.read(experiment);
        self.refuse(&script, escape::reaching_the_project(&script, &self.mirror))?;
        // The earlier files may have needed what the present ones do not.
        experiment.ensure_self_contained(&self.cwd_of(experiment.check))?;
        self.refuse(&script, escape::outliving_the_copy(&script))
    }

    /// Fails if the prepared experiment's command would replace a file elsewhere. That is harmless
    /// only if the check has just done the same from the same files.
    pub fn ensure_no_trace(&self, experiment: &Experiment) -> Result<(), NoRun> {
        let script = self.read(experiment);
        self.refuse(&script, escape::replacing_outside(&script, &self.mirror))
    }

    /// Runs the prepared experiment. The output has its paths spelt as the real tree has them.
    pub fn run(&self, experiment: &Experiment) -> Finished {
        let check = Check { run: self.command(experiment), ..experiment.check.clone() };
        let launch = Launch {
            check: &check,
            project: &self.mirror.place_of(&self.tree.project),
            variables: &self.environment.variables,
        };
        let time = experiment.deadline.saturating_duration_since(Instant::now());
        let finished = launch.run(experiment.arguments, time.min(check.time_limit()));
        let output = self.environment.restore(&self.mirror.restore(&finished.output));
        Finished { output, ..finished }
    }

    fn command(&self, experiment: &Experiment) -> String {
        let in_tree = launch::in_worktree(&self.variables, &self.tree.root, experiment.command);
        keep_python_hook(&self.environment.variables, &self.mirror.redirect(&in_tree))
    }

    fn read(&self, experiment: &Experiment) -> Script {
        let cwd = self.cwd_of(experiment.check);
        shell::read_with(&self.command(experiment), &cwd, &|name| {
            self.environment.variables.get(name)
        })
    }

    fn refuse(&self, script: &Script, command: Option<&Command>) -> Result<(), NoRun> {
        let Some(command) = command else { return Ok(()) };
        let shown = if command.words.is_empty() {
            command.source.to_string()
        } else {
            script.show_command(command)
        };
        let shown = text::redact(&self.mirror.restore(&shown));
        Err(NoRun::Escapes(text::one_line(&shown, LONGEST_QUOTE)))
    }

    fn warm_cargo(&mut self, cwd: &Path, deadline: Instant) {
        if self.cargo.is_some() {
            return;
        }
        let build = CargoBuild::open(&self.tree, self.folder.path().join("target"));
        build.seed(cwd, deadline);
        self.environment.variables.set("CARGO_TARGET_DIR", &build.target);
        self.environment.variables.set("CARGO_BUILD_BUILD_DIR", &build.target);
        self.cargo = Some(build);
        // What is laid out already may be older than that folder's builds.
        self.layout.forget();
    }

    fn lay_out(&mut self, experiment: &Experiment, check: &Script) -> Result<()> {
        let tree = &self.tree;
        // Someone may have saved a file since the caller looked.
        let present = tree.snapshot()?;
        let files = experiment.files.with_repositories_of(&present);
        let on_disk = self.listings.of(tree, &present)?;
        let wanted = self.listings.of(tree, &files)?;
        let borrowed = ignored::borrow(&self.mirror, &on_disk);
        let mut items = contents::items(tree, &wanted, &on_disk, experiment.overlay, borrowed)?;
        if let Some(cargo) = &self.cargo
            && wanted.contains_key(Path::new("Cargo.toml"))
        {
            // Some tests start `target/debug/NAME` by that path.
            items.entry("target".into()).or_insert(Item::Link(cargo.target.clone()));
        }
        neighbours::link(&self.mirror, wanted.keys(), check);
        let read_past = |path: &Path, version: &_| tree.content(&files, path, version);
        self.layout.switch(items, &read_past, experiment.deadline)?;
        self.stand_in_for_git(&files, &present)
    }

    fn stand_in_for_git(&mut self, files: &Snapshot, present: &Snapshot) -> Result<()> {
        for ((top, commit), (_, real_commit)) in files.commits().zip(present.commits()) {
            let is_there = self.commits.get(top).is_some_and(|known| known.as_deref() == commit);
            if !is_there {
                let real = self.tree.root.join(top);
                repository::stand_in(&real, &self.path(top), commit, commit == real_commit)?;
                self.commits.insert(top.to_owned(), commit.map(str::to_owned));
            }
        }
        Ok(())
    }
}
