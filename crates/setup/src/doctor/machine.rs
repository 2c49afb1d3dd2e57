//! PATH, the client, the state folder and the config.

use std::path::Path;

use clients::Client;
use clients::claude::plugin::{PROGRAMS, Plugin};
use clients::claude::{NAME, OLDEST_CLIENT, PROGRAM, UPDATE_COMMAND};
use config::toml_file::FileError;
use config::{CONFIG_FILE, Config, Trust};
use project::{Project, handover, trust};
use state::STATE_FOLDER;

use super::finding::Findings;
use super::programs::{self, find};

/// Claude Code puts a plugin's programs last on its agent's PATH.
pub fn path(clients: &[Client], plugin: Option<&Plugin>, cwd: &Path, findings: &mut Findings) {
    let serves_all = |plugin: &&Plugin| plugin.is_on && clients == [Client::Claude];
    let folder = plugin.filter(serves_all).and_then(Plugin::folder);
    let of_plugin = folder.map(|folder| folder.join(PROGRAMS).join("tenter"));
    let of_plugin = of_plugin.filter(|tenter| tenter.is_file());
    match (find("tenter", cwd).or(of_plugin), crate::wiring::binaries_folder()) {
        (Some(tenter), _) => {
            findings.good("PATH", format!("agents will find {}", tenter.display()))
        }
        (None, folder) => findings.fault(
            "PATH",
            "`tenter` is not on PATH, so agents cannot run `tenter check`",
            format!("add {} to PATH in your shell's profile", folder.unwrap_or_default().display()),
        ),
    }
}

pub fn examine(
    clients: &[Client],
    cwd: &Path,
    project: Option<&Project>,
    notices: &state::Notices,
    findings: &mut Findings,
) {
    for &client in clients {
        match client {
            Client::Claude => claude_code(cwd, findings),
            other => other_client(other, cwd, findings),
        }
    }
    if let Some((what, until)) = state::pause::widest(cwd, notices) {
        findings.warning(
            "pause",
            format!("the {} are paused until {}", what.noun(), until.strftime("%H:%M UTC")),
            "run `tenter pause 0`",
        );
    }
    if let Some(project) = project {
        state(project, findings);
        if trust::of_hooks(&project.root) == Trust::Stranger {
            let client = clients.first().copied().unwrap_or_default();
            let init = crate::advice::command_line("init", client, crate::Scope::Local);
            findings.warning(
                "trust",
                "this project is not trusted, so no hook runs its checks, and its config cannot \
                 loosen the guards",
                format!("read {CONFIG_FILE}, then run `{init}`"),
            );
        }
    }
    config(project, findings);
}

/// The config that the guards go by, with or without a project. It fails on a mistake in the rules.
pub fn checked_config(project: Option<&Project>) -> Result<Config, FileError> {
    let root = project.map(|project| project.root.as_path());
    let config = project.map_or_else(Config::of_user, |project| project.config().cloned())?;
    guard::config_mistakes(&config, root).pop().map_or(Ok(config), Err)
}

fn config(project: Option<&Project>, findings: &mut Findings) {
    match (project, checked_config(project)) {
        (_, Err(error)) => findings.fault("config", error.to_string(), "correct that line"),
        (None, _) => findings.warning(
            "config",
            format!("no {CONFIG_FILE} here, so only the guards work"),
            "run `tenter init`",
        ),
        (_, Ok(config)) if config.checks.is_empty() && config.withheld.checks.is_empty() => {
            findings.warning(
                "config",
                "there are no checks, so no work is verified",
                format!("add a [[check]] to {CONFIG_FILE}"),
            );
        }
        (Some(project), Ok(config)) => {
            for check in &config.checks {
                programs::examine(check, &project.root, findings);
            }
        }
    }
}

/// The hooks are probed in a scratch project, which says nothing of whether they can keep records
/// in this one.
fn state(project: &Project, findings: &mut Findings) {
    let names = [String::new()].into_iter().chain(project.state.list());
    let links: Vec<_> =
        names.map(|name| project.state.path(&name)).filter(|path| path.is_symlink()).collect();
    for link in &links {
        findings.fault(
            "state",
            format!("{} is a symlink, which the hooks do not follow", link.display()),
            "remove it",
        );
    }
    let read = || {
        runners::latest(project, None)
            .and(done::last_verdict(project))
            .and(handover::waiting(project))
    };
    if links.is_empty()
        && let Err(error) = read()
    {
        findings.fault(
            "state",
            format!("{error:#}"),
            format!("do as that says, or delete {STATE_FOLDER}/"),
        );
    }
}

/// A team's clients need not all be on this machine.
fn other_client(client: Client, cwd: &Path, findings: &mut Findings) {
    let name = client.name();
    match find(client.program(), cwd).and_then(|program| process::version_of(&program, cwd)) {
        Some(version) => findings.good("client", format!("{name} {version}")),
        None => findings.info("client", format!("{name} is wired, but not on PATH")),
    }
}

fn claude_code(cwd: &Path, findings: &mut Findings) {
    let oldest = OLDEST_CLIENT;
    match find(PROGRAM, cwd).and_then(|client| process::version_of(&client, cwd)) {
        Some(version) if process::is_at_least(&version, oldest) => {
            findings.good("client", format!("{NAME} {version}"))
        }
        Some(version) => findings.fault(
            "client",
            format!(
                "{NAME} {version} is older than {oldest}, \
                 and lets a call through if a guard crashes"
            ),
            format!("run `{UPDATE_COMMAND}`"),
        ),
        None => findings.warning(
            "client",
            format!("`{PROGRAM} --version` gave no version, and routines need the client on PATH"),
            format!("install {NAME} {oldest} or later"),
        ),
    }
}
