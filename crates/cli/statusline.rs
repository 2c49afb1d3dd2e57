use std::io::{self, IsTerminal};

use anyhow::Result;
use project::{Project, handover};
use runners::Status;
use serde_json::json;
use state::pause::{self, Paused};

use crate::exit::Exit;
use crate::here;
use crate::output::Output;

/// The test state and the task in hand, for Claude Code's status line
#[derive(clap::Args)]
#[command(after_help = r#"Example, in .claude/settings.json:
  "statusLine": {"type": "command", "command": "tenter statusline"}"#)]
pub struct Args {}

pub fn run(_: Args, out: &Output) -> Result<Exit> {
    // The client says on stdin which folder the session is in.
    let input =
        if io::stdin().is_terminal() { String::new() } else { io::read_to_string(io::stdin())? };
    let cwd = here::cwd()?.join(clients::claude::status_line_folder(&input).unwrap_or_default());
    let mut parts: Vec<String> = match pause::widest(&cwd, &out.notices) {
        Some((Paused::Everything, _)) => vec!["paused".into()],
        Some((Paused::Checks, _)) => vec!["checks paused".into()],
        None => Vec::new(),
    };
    if let Some(project) = setup::locate::project_with_records(&cwd, &out.notices) {
        let gate = done::Status::of(&project)?;
        parts.extend(standing(&project, gate.as_ref())?);
        parts.extend(tests(&project, gate.as_ref().map(|gate| gate.tree.as_str()))?);
        parts.extend(
            board::in_hand(&project)
                .map(|(id, title)| format!("{id} {}", text::one_line(&title, 24))),
        );
    }
    out.data(&json!({"line": parts.join(" · ")}));
    if !parts.is_empty() {
        out.line(parts.join(" · "));
    }
    Ok(Exit::Success)
}

fn standing(project: &Project, gate: Option<&done::Status>) -> Result<Option<String>> {
    if !handover::waiting(project)?.is_empty() {
        return Ok(Some("needs you".into()));
    }
    Ok(gate.filter(|gate| gate.needs_person()).map(|gate| gate.state.to_string()))
}

fn tests(project: &Project, tree: Option<&str>) -> Result<Option<String>> {
    let Some(runners::Latest { status: run, stale }) = runners::latest(project, tree)? else {
        return Ok(None);
    };
    let marked = |mark: &str, count: Option<u32>| {
        format!("{mark} {}", count.filter(|&n| n > 0).map_or("tests".into(), |n| n.to_string()))
    };
    Ok(Some(match run.status {
        // A subset that passed does not hide a failure that stands.
        _ if run.status == Status::Failed || project.state.path(runners::FAILED_FILE).exists() => {
            marked("✗", run.failed)
        }
        Status::Passed => marked("✓", run.passed) + if stale { " stale" } else { "" },
        _ => marked("?", None),
    }))
}
