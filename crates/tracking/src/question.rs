//! A call that waits at a guard's question, while the person may go on saving the files at stake.
//!
//! No hook fires between their yes and the command, so a process of its own keeps the copies fresh.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use agent::{EventKind, ShellOutcome};
use anyhow::{Context, Result};
use hook::Hook;
use serde::{Deserialize, Serialize};
use state::Notices;
use timeline::Tree;

use crate::tracker::{BINARY, Kept};

const OPTION: &str = "--while-asking";

/// The last command of an agent's that was put to the person.
#[derive(Serialize, Deserialize)]
struct Asked {
    command_digest: String,
    id: String,
    projects: Vec<PathBuf>,
}

/// Goes on copying, until the call has ended or been refused.
pub fn keep_while_asking(hook: &Hook, call: &agent::Call, kept: &Kept) -> Result<()> {
    if let Some(command) = call.command() {
        let asked = Asked {
            command_digest: text::digest(command),
            id: kept.id.clone(),
            projects: kept.projects.clone(),
        };
        hook.session()?.write_json(&asked_file(hook), &asked)?;
    }
    let program = std::env::current_exe()?.with_file_name(BINARY);
    for project in &kept.projects {
        Tree::open(project, &hook.notices)?.note_question(&kept.id)?;
        process::start_detached(Command::new(&program).arg(OPTION).arg(project))
            .context("what you save before you answer will have no copy")?;
    }
    Ok(())
}

/// The whole of the process that [`keep_while_asking`] starts. `None` if this is not one.
pub fn run_if_started_for_a_question() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != OPTION {
        return None;
    }
    let tree = Tree::open(arguments.next()?.as_ref(), &Notices::default());
    let kept = tree.and_then(|tree| tree.keep_vigil());
    Some(if kept.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Only the event after a command says how long it ran, and so when the person said yes.
pub fn note_answer(hook: &Hook) -> Result<()> {
    let EventKind::AfterShell { command, outcome: ShellOutcome::Ended { duration, .. } } =
        &hook.event.kind
    else {
        return Ok(());
    };
    let session = hook.session()?;
    let Some(asked) = session.read_json::<Asked>(&asked_file(hook))? else { return Ok(()) };
    if duration.is_zero() || asked.command_digest != text::digest(command) {
        return Ok(());
    }
    // The command may have removed a whole project.
    for project in asked.projects.iter().filter(|project| project.exists()) {
        Tree::open(project, &hook.notices)?.note_duration(&asked.id, *duration)?;
    }
    session.remove(&asked_file(hook))
}

fn asked_file(hook: &Hook) -> String {
    format!("{}.json", text::file_name(&format!("asked-{}", hook.event.agent.id)))
}
