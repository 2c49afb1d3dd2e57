//! The folder that `tenter` runs in, and the project around it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use config::Usage;
use project::Project;

use crate::embedded;
use crate::output::Output;

pub fn cwd() -> Result<PathBuf> {
    std::env::current_dir().context("the current folder is gone")
}

pub fn project(out: &Output) -> Result<Project> {
    Project::find(&cwd()?, &out.notices).ok_or_else(not_set_up)
}

/// The project here, if it was set up or a routine or a task has left records in it.
pub fn project_with_records(out: &Output) -> Result<Project> {
    setup::locate::project_with_records(&cwd()?, &out.notices).ok_or_else(not_set_up)
}

/// The project here. One that was never set up gets the checks that `tenter init` would find.
pub fn project_or_detected(out: &Output) -> Result<Project> {
    setup::project_or_detected(&embedded::files(), &cwd()?, &out.notices)
}

pub fn ensure_trusted(out: &Output) -> Result<()> {
    let cwd = cwd()?;
    project::trust::ensure(&Project::find(&cwd, &out.notices).map_or(cwd, |project| project.root))
}

fn not_set_up() -> anyhow::Error {
    Usage("this is not a Tenterhooks project; run `tenter init` in it".into()).into()
}
