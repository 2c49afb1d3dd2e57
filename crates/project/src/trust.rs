//! Whether a repository's config may loosen the guards, and its commands run unasked.
//!
//! A person who types a command has chosen to run it. A hook, or a command that an agent types,
//! acts for a session, and trusts a repository only if the person has run `tenter init` in it
//! or the client runs its hooks anyway.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use clients::Client;
use config::{Trust, Usage};
use git::repository_of;
use state::{Notices, State};

/// For the person, once in a session.
pub const NOTICE: &str = "This project is not trusted, so its checks do not run, the work is \
    unproven, and its config cannot loosen the guards. Read .claude/tenter.toml, then run `tenter \
    init --local` in the project.";
const START_FILE: &str = "start-folder";

/// The session that this process acts for. It is set where the process starts, so that no code
/// which opens a project can forget to pass it on.
static SESSION: OnceLock<Session> = OnceLock::new();

struct Session {
    /// Where it started, if that is known.
    start: Option<PathBuf>,
    /// The client whose wiring started this process. `None` for a typed command.
    client: Option<Client>,
    /// Whether that wiring is a project's, which shows that the client runs a project's hooks.
    is_wired_by_project: bool,
}

/// This process is a hook.
pub fn act_as_hook(client: Client, is_wired_by_project: bool) {
    let start = clients::start_folder();
    SESSION.get_or_init(|| Session { start, client: Some(client), is_wired_by_project });
}

/// This process is a typed command. It acts for a session if an agent typed it.
pub fn act_as_command(notices: &Notices) {
    let id = clients::calling_session();
    if id.is_none() && !clients::is_called_by_agent() {
        return;
    }
    let noted = || {
        let path = State::of_user(notices).ok()?.session(&id?).read(START_FILE).ok()??;
        String::from_utf8(path).ok().map(PathBuf::from)
    };
    SESSION.get_or_init(|| Session { start: noted(), client: None, is_wired_by_project: false });
}

/// Only hooks are told where a session started, so they note it for the agent's commands.
pub fn note_start(session: &State) -> Result<()> {
    match clients::start_folder() {
        Some(start) if session.age(START_FILE).is_none() => {
            session.write(START_FILE, start.as_os_str().as_encoded_bytes())
        }
        _ => Ok(()),
    }
}

/// How far this process trusts the project at `root`.
pub fn of(root: &Path) -> Trust {
    if SESSION.get().is_some() { of_hooks(root) } else { Trust::Trusted }
}

/// How far the hooks trust it: those of this session, or else of one that starts there.
pub fn of_hooks(root: &Path) -> Trust {
    let repository = repository_of(root);
    let is_granted = || {
        let state = State::of_user(&Notices::default());
        state.is_ok_and(|state| state.age(&record(&repository)).is_some())
    };
    let holds = |folder: &Path| match git::root_around(root) {
        Some(_) => repository_of(folder) == repository,
        None => real(folder).starts_with(&repository),
    };
    // An agent cannot start a routine in a stranger's clone, so a person did.
    let is_in_routine = || state::current_run().is_some_and(|run| holds(&run));
    // The client runs no hooks of a repository that the session only walks into.
    let start = SESSION.get().and_then(|session| session.start.as_deref());
    let is_wired = || start.is_none_or(holds) && wires_us(root, &repository);
    if is_granted() || is_in_routine() || is_wired() { Trust::Trusted } else { Trust::Stranger }
}

/// Fails unless this process may run the commands that the repository around `root` names.
pub fn ensure(root: &Path) -> Result<()> {
    let refusal = "this project is not trusted, so an agent cannot run its commands through \
        `tenter`. Say that the work is unproven; the person can run `tenter init --local` here";
    ensure!(of(root) == Trust::Trusted, Usage(refusal.into()));
    Ok(())
}

/// Trusts the repository around `root`, with all its worktrees.
pub fn grant(root: &Path, notices: &Notices) -> Result<()> {
    let repository = repository_of(root);
    State::of_user(notices)?.write(&record(&repository), repository.as_os_str().as_encoded_bytes())
}

pub fn revoke(root: &Path, notices: &Notices) -> Result<()> {
    State::of_user(notices)?.remove(&record(&repository_of(root)))
}

fn record(repository: &Path) -> String {
    format!("trusted/{}", text::digest(repository.as_os_str().as_encoded_bytes()))
}

fn wires_us(root: &Path, repository: &Path) -> bool {
    let top = git::root_around(root).unwrap_or(root);
    let folders = root.ancestors().take_while(|folder| folder.starts_with(top));
    let own = SESSION.get().and_then(|session| session.client);
    let is_approved = SESSION.get().is_some_and(|session| session.is_wired_by_project);
    folders.chain([repository]).any(|folder| {
        let mut clients =
            Client::ALL.into_iter().filter(|client| own.is_none_or(|own| own == *client));
        clients.any(|client| clients::folder_runs_our_hooks(client, folder, is_approved))
    })
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
