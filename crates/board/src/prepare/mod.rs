//! Making a worktree fit to run the project's checks, on its own code.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use git::Git;
use process::Job;
use project::Project;

use crate::ignored::Ignored;
use crate::watch::watched;

const SETUP_TIMEOUT: Duration = Duration::from_secs(30 * 60);

pub struct Preparation<'a> {
    /// The project in the person's checkout.
    pub main: &'a Project,
    /// The same in the worktree, from [`project_in`].
    pub project: &'a Project,
}

/// The project's folder in the worktree at `top`, with the settings of `main`.
pub fn project_in(main: &Project, top: &Path) -> Result<Project> {
    let inside = main.root.strip_prefix(git::root_around(&main.root).unwrap_or(&main.root))?;
    let root: PathBuf = top.iter().chain(inside).collect();
    Ok(Project::at(&root, &main.notices).with_config(main.config()?.clone()))
}

impl Preparation<'_> {
    /// To be called after each checkout.
    pub fn set_up(&self) -> Result<()> {
        let Some(setup) = &self.project.config()?.work.setup else {
            return Ok(());
        };
        let mut job = Job::shell(setup, &self.project.root, SETUP_TIMEOUT);
        job.command.env("TENTER_MAIN", &self.main.root);
        let finished = watched(self.main, "the set-up command in a worktree", || job.run())?;
        ensure!(
            finished.succeeded(),
            "the set-up command `{setup}` failed in a fresh worktree:\n{}",
            text::last_lines(&finished.output, 10)
        );
        Ok(())
    }

    /// What must be neither committed nor cleaned away, whatever `.gitignore` says by now.
    #[allow(dead_code)]
    pub fn kept_out(&self) -> Result<Ignored> {
        Git::around(&self.main.root).map_or(Ok(Ignored::default()), |git| Ignored::now(&git))
    }
}
