//! The config that a project starts with.

use std::path::Path;

use anyhow::{Result, ensure};
use config::{CONFIG_FILE, Config, Usage};
use project::Project;
use state::Notices;

use crate::detect::Detected;
use crate::embedded::Embedded;
use crate::{detect, locate, stamp};

/// The project around `cwd`. One that was never set up gets the checks that `init` would find.
pub fn project_or_detected(embedded: &Embedded, cwd: &Path, notices: &Notices) -> Result<Project> {
    if let Some(project) = Project::find(cwd, notices) {
        return Ok(project);
    }
    let root = locate::root_around(cwd);
    ensure!(!locate::is_home(root), Usage("the home folder is no project; run this in one".into()));
    let text = config_text(embedded, &detect::detect(root));
    let found = Config::parse(&text, &root.join(CONFIG_FILE))?;
    Ok(Project::at(root, notices).with_config(found.over(Config::of_user()?)))
}

pub fn config_text(embedded: &Embedded, detected: &Detected) -> String {
    stamp::stamped(CONFIG_FILE, &embedded.config.replace("{checks}", &detected.to_toml()))
}
