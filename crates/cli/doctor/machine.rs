//! PATH, the client, the state folder, the config and the programs that its checks run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{CONFIG_FILE, Check, Config};
use process::Job;
use project::{Project, handover};
use state::STATE_FOLDER;

use super::Findings;

const SHELL_BUILTINS: &[&str] = &[
    ".", ":", "[", "cd", "command", "echo", "eval", "exec", "exit", "export", "false", "printf",
    "read", "set", "source", "test", "trap", "true", "ulimit", "umask", "unset", "wait",
];

fn find(program: &str, cwd: &Path) -> Option<PathBuf> {
    process::find_program(program, &std::env::var_os("PATH").unwrap_or_default(), cwd)
}

pub fn examine(
    cwd: &Path,
    project: Option<&Project>,
    notices: &state::Notices,
    findings: &mut Findings,
) {
    match (find("tenter", cwd), crate::wiring::binaries_folder()) {
        (Some(tenter), _) => {
            findings.good("PATH", format!("agents will find {}", tenter.display()))
        }
        (None, folder) => findings.fault(
            "PATH",
            "`tenter` is not on PATH, so agents cannot run `tenter check`",
            format!("add {} to PATH in your shell's profile", folder.unwrap_or_default().display()),
        ),
    }
    client(cwd, findings);
    if let Some(until) = state::pause::until(cwd, notices) {
        findings.warning(
            "pause",
            format!("the hooks are paused until {}", until.strftime("%H:%M UTC")),
            "run `tenter pause 0`",
        );
    }
    project.into_iter().for_each(|project| state(project, findings));
    let root = project.map(|project| project.root.as_path());
    let config = Config::load(root)
        .and_then(|config| guard::config_mistakes(&config, root).pop().map_or(Ok(config), Err));
    match (project, config) {
        (_, Err(error)) => findings.fault("config", error.to_string(), "correct that line"),
        (None, _) => findings.warning(
            "config",
            format!("no {CONFIG_FILE} here, so only the guards work"),
            "run `tenter init`",
        ),
        (_, Ok(config)) if config.checks.is_empty() => {
            findings.warning(
                "config",
                "there are no checks, so no work is verified",
                format!("add a [[check]] to {CONFIG_FILE}"),
            );
        }
        (Some(project), Ok(config)) => {
            config.checks.iter().for_each(|check| programs(check, &project.root, findings))
        }
    }
}

/// The hooks are probed in a scratch project, which says nothing of whether they can keep records in this one.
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
        runners::latest(project).and(done::last_verdict(project)).and(handover::waiting(project))
    };
    if let Some(Err(error)) = links.is_empty().then(read) {
        findings.fault(
            "state",
            format!("{error:#}"),
            format!("do as that says, or delete {STATE_FOLDER}/"),
        );
    }
}

fn client(cwd: &Path, findings: &mut Findings) {
    let oldest = clients::claude::OLDEST_CLIENT;
    match find("claude", cwd).and_then(|client| process::version_of(&client, cwd)) {
        Some(version) if process::is_at_least(&version, oldest) => {
            findings.good("client", format!("Claude Code {version}"))
        }
        Some(version) => findings.fault(
            "client",
            format!("Claude Code {version} is older than {oldest}, and lets a call through if a guard crashes"),
            "run `claude update`",
        ),
        None => findings.warning(
            "client",
            "`claude --version` gave no version, and routines need the client on PATH",
            format!("install Claude Code {oldest} or later"),
        ),
    }
}

fn programs(check: &Check, root: &Path, findings: &mut Findings) {
    let (id, cwd) = (format!("check {}", check.name), root.join(&check.cwd));
    if !cwd.is_dir() {
        return findings.fault(
            &id,
            format!("the folder {} is missing", check.cwd.display()),
            format!("correct its `cwd` in {CONFIG_FILE}"),
        );
    }
    let script = shell::read(&check.run, &cwd);
    // What a wrapper runs may be on a PATH of the wrapper's making.
    let own = script.commands.iter().filter(|command| command.parent.is_none());
    let mut missing = Vec::new();
    for command in own {
        let Some(program) = command.words.first().filter(|word| shell::is_known(word)) else {
            continue;
        };
        if [".", "source"].contains(&program.as_str()) || check.run.contains("PATH=") {
            break;
        }
        let folder = if command.cwd.is_dir() { &command.cwd } else { &cwd };
        if !SHELL_BUILTINS.contains(&program.as_str()) && find(program, folder).is_none() {
            missing.push(format!("`{program}`"));
        } else if let Some(module) = missing_module(&command.words, folder) {
            missing.push(format!("the module `{module}` of `{program}`"));
        }
    }
    match missing.is_empty() {
        true => findings.good(&id, format!("`{}` can start", text::one_line(&check.run, 80))),
        false => findings.fault(
            &id,
            format!("cannot find {}", text::listing(&missing, 3)),
            format!("install it, or correct `run` in {CONFIG_FILE}"),
        ),
    }
}

/// In `python3 -m pytest` the program that matters is the module.
fn missing_module<'a>(words: &'a [String], cwd: &Path) -> Option<&'a str> {
    let [python, flag, module, ..] = words else {
        return None;
    };
    if flag != "-m" || !python.rsplit('/').next()?.starts_with("python") {
        return None;
    }
    let mut finder = std::process::Command::new(find(python, cwd)?);
    let script = "import importlib.util, sys; sys.exit(importlib.util.find_spec(sys.argv[1].split('.')[0]) is None)";
    finder.args(["-c", script, module]).current_dir(cwd);
    (!Job::new(finder, Duration::from_secs(20)).run().ok()?.succeeded()).then_some(module)
}
