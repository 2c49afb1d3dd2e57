//! What `init` is asked to do, and where.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clients::Client;
use clients::layout::Scope;
use config::{CONFIG_FILE, Usage};
use project::Project;
use state::Notices;

use crate::review::Proposal;
use crate::{locate, plugin, wiring};

pub struct Request {
    pub root: PathBuf,
    pub scope: Scope,
    pub clients: BTreeSet<Client>,
    /// Clients that are in use here, but neither wired nor asked for.
    pub found: Vec<Client>,
    /// False where the user's settings are wired from a folder that is no project.
    pub is_project: bool,
    /// `None` leaves the config as it is.
    pub proposal: Option<Proposal>,
}

impl Request {
    /// With `redetect` it is about the project that is set up around `cwd`, as that is wired.
    pub fn new(
        cwd: &Path,
        mut scope: Scope,
        named: &[Client],
        redetect: bool,
        notices: &Notices,
    ) -> Result<Self> {
        let mut root = locate::root_around(cwd).to_owned();
        if redetect && let Some(project) = Project::find(cwd, notices) {
            root = project.root;
            if scope == Scope::Project {
                scope = wired_scope(&root);
            }
        }
        let mut clients = BTreeSet::from_iter(named.iter().copied());
        let mut found = Vec::new();
        if clients.is_empty() {
            let wired = wiring::wired_files(&root);
            // So that one `init` after an upgrade refreshes them all.
            clients.extend(wired.iter().filter(|file| file.scope == scope).map(|file| file.client));
            if !redetect || clients.is_empty() {
                clients.insert(Client::default());
            }
            let is_new = |client: &Client| {
                *client != Client::default() && wired.iter().all(|file| file.client != *client)
            };
            found.extend(Client::ALL.into_iter().filter(is_new).filter(|new| is_used(*new, &root)));
        }
        let is_project = is_project(&root, scope)?;
        let detects = is_project && (redetect || !root.join(CONFIG_FILE).exists());
        let proposal = if detects { Some(Proposal::of(&root)?) } else { None };
        Ok(Self { root, scope, clients, found, is_project, proposal })
    }
}

/// So that a private set-up does not become a committed one by the way.
fn wired_scope(root: &Path) -> Scope {
    let files = wiring::wired_files(root);
    let is_wired = |wanted: &Scope| files.iter().any(|file| file.scope == *wanted);
    let unwired = if plugin::runs_in(root) { Scope::Local } else { Scope::Project };
    [Scope::Project, Scope::Local, Scope::User].into_iter().find(is_wired).unwrap_or(unwired)
}

/// Whether this machine has the client, or the repository has files of it.
fn is_used(client: Client, root: &Path) -> bool {
    let layout = client.layout();
    let top = git::root_around(root).unwrap_or(root);
    let path = std::env::var_os("PATH").unwrap_or_default();
    process::find_program(client.program(), &path, root).is_some()
        || layout.user_folder().is_some_and(|folder| folder.is_dir())
        || layout.signs.iter().any(|sign| top.join(sign).exists())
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
