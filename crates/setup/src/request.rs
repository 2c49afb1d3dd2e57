//! What `init` is asked to do, and where.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clients::claude::files::{self, Scope};
use config::{CONFIG_FILE, Usage};
use project::Project;
use state::Notices;

use crate::review::Proposal;
use crate::{locate, wiring};

pub struct Request {
    pub root: PathBuf,
    pub scope: Scope,
    /// False where the user's settings are wired from a folder that is no project.
    pub is_project: bool,
    /// `None` leaves the config as it is.
    pub proposal: Option<Proposal>,
}

impl Request {
    /// With `redetect` it is about the project that is set up around `cwd`, as that is wired.
    pub fn new(cwd: &Path, mut scope: Scope, redetect: bool, notices: &Notices) -> Result<Self> {
        let mut root = locate::root_around(cwd).to_owned();
        if redetect && let Some(project) = Project::find(cwd, notices) {
            root = project.root;
            if scope == Scope::Project {
                scope = wired_scope(&root);
            }
        }
        let is_project = is_project(&root, scope)?;
        let detects = is_project && (redetect || !root.join(CONFIG_FILE).exists());
        let proposal = if detects { Some(Proposal::of(&root)?) } else { None };
        Ok(Self { root, scope, is_project, proposal })
    }
}

/// So that a private set-up does not become a committed one by the way.
fn wired_scope(root: &Path) -> Scope {
    let files = files::loaded_in(root);
    let is_wired = |wanted: &Scope| {
        files.iter().any(|(scope, file)| scope == wanted && wiring::is_wired(file))
    };
    [Scope::Project, Scope::Local, Scope::User].into_iter().find(is_wired).unwrap_or(Scope::Project)
}

/// Whether `root` gets a project's files. The user's settings can be wired from anywhere.
fn is_project(root: &Path, scope: Scope) -> Result<bool> {
    let is_home = locate::is_home(root);
    if scope == Scope::User {
        return Ok(!is_home && (locate::looks_like_project(root) || root.join(".git").exists()));
    }
    if is_home {
        bail!(Usage(
            "the home folder is no project; run this in one, or use `tenter init --user`".into()
        ));
    }
    Ok(true)
}
