//! Finding the project around a folder, even if it was never set up.

use std::path::Path;

use config::CONFIG_FILE;
use project::Project;
use state::Notices;

/// The nearest folder that looks like a project, else the top of the repository, else `cwd`.
pub(crate) fn root_around(cwd: &Path) -> &Path {
    let top = git::root_around(cwd).unwrap_or(cwd);
    cwd.ancestors()
        .take_while(|folder| folder.starts_with(top))
        .find(|folder| looks_like_project(folder))
        .unwrap_or(top)
}

pub(crate) fn looks_like_project(folder: &Path) -> bool {
    folder.join(CONFIG_FILE).exists() || toolchain::Folder::top(folder).has_manifest()
}

pub(crate) fn is_home(folder: &Path) -> bool {
    state::home().and_then(|home| home.canonicalize().ok()).is_some_and(|home| home == folder)
}

/// The project to report on. Routines and tasks also leave records where nothing was set up.
pub fn project_with_records(cwd: &Path, notices: &Notices) -> Option<Project> {
    Project::find(cwd, notices).or_else(|| {
        let project = Project::at(root_around(cwd), notices);
        project.state.path("").exists().then_some(project)
    })
}
