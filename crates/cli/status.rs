use anyhow::Result;
use board::Board;
use done::Progress;
use project::handover;
use project::handover::CONTEXT_FILE;
use runners::Status;
use serde_json::json;
use state::log::Kind;
use state::{STATE_FOLDER, time};

use crate::output::{self, Tone};
use crate::{Exit, Output, log};

const RECENT_ENTRIES: usize = 5;
const UNEVENTFUL: [Kind; 2] = [Kind::Cost, Kind::Success];

/// Show the last test result, the gate's verdict, and what waits for you
#[derive(clap::Args)]
#[command(after_help = "\
It exits 3 while a halt or unfinished work waits for a person, since `claude -p` exits 0 either way.

Examples:
  tenter status
  claude -p < task.md; tenter status || cat .agent-workspace/context.md
  tenter status --dismiss    you have dealt with what waited")]
pub struct Args {
    /// Stop reporting what waits for a person now
    #[arg(long)]
    dismiss: bool,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let project =
        crate::recorded_project(&crate::cwd()?, out).map_or_else(|| crate::project(out), Ok)?;
    if let Err(mistake) = project.config() {
        output::warn(&format!("no work is checked until this is mended: {mistake}"));
    }
    if args.dismiss {
        let by_person = clients::calling_session().is_none();
        anyhow::ensure!(
            by_person,
            crate::Usage("only a person can dismiss; run this in a terminal of your own".into())
        );
        handover::waiting(&project)?.keys().try_for_each(|key| handover::settle(&project, key))?;
    }
    let (tests, gate, waiting) =
        (runners::latest(&project)?, done::last_verdict(&project)?, handover::waiting(&project)?);
    let (task, paused) =
        (board::in_hand(&project), state::pause::until(&project.root, &out.notices));
    let standing = project
        .state
        .read(runners::FAILED_FILE)?
        .map(|page| String::from_utf8_lossy(&page).into_owned());
    let recent = log::latest(&project.state, RECENT_ENTRIES, |kind| !UNEVENTFUL.contains(kind))?;
    let tasks = Board::of(&project).list()?;
    let board = (!tasks.tasks.is_empty() || tasks.needs_person()).then(|| tasks.tally());
    // A run can end, at its turn limit say, with the gate's last word a block and nobody told.
    let unfinished = gate
        .as_ref()
        .is_some_and(|record| matches!(record.state, Progress::Blocked | Progress::Unproven));
    let waits: Vec<_> = waiting
        .iter()
        .map(|(id, waits)| json!({"id": id, "time": waits.time, "reason": waits.reason}))
        .collect();
    out.data(&json!({
        "tests": tests, "standing_failure": standing, "gate": gate, "task": task.as_ref().map(|(id, title)| json!({"id": id, "title": title})),
        "board": board, "paused_until": paused, "recent": recent, "waiting": waits, "needs_person": unfinished || !waiting.is_empty(),
    }));

    match &tests {
        None => out.line("Tests: no run is recorded"),
        Some(latest) => {
            let run = &latest.status;
            let tone = match run.status {
                Status::Failed => Tone::Bad,
                Status::Passed if !latest.stale => Tone::Good,
                _ => Tone::Warning,
            };
            let stale = if latest.stale { "; stale, the tree has changed since" } else { "" };
            out.labelled(
                tone,
                "Tests:",
                format!(
                    "{} (`{}`, {}){stale}",
                    run.headline,
                    text::one_line(&run.command, 60),
                    time::ago(run.time)
                ),
            );
        }
    }
    for line in standing.iter().flat_map(|page| page.lines()).filter(|line| !line.is_empty()) {
        out.line(format!("       {line}"));
    }
    match &gate {
        None => out.line("Gate:  no verdict yet"),
        Some(record) => {
            let tone = if record.state == Progress::Done { Tone::Good } else { Tone::Bad };
            out.labelled(
                tone,
                "Gate: ",
                format!("{} ({}): {}", record.state, time::ago(record.time), record.summary),
            );
        }
    }
    if let Some((id, title)) = task {
        out.line(format!("Task:  {id} {}", text::one_line(&title, 100)));
    }
    if let Some(tally) = board {
        out.line(format!("Board: {tally}"));
    }
    if let Some(until) = paused {
        out.labelled(
            Tone::Warning,
            "Paused",
            format!("until {}: nothing is guarded or checked", until.strftime("%H:%M UTC")),
        );
    }
    if !recent.is_empty() {
        out.line("\nRecently:");
        out.table(&log::rows(&recent));
    }
    if !unfinished && waiting.is_empty() {
        return Ok(Exit::Success);
    }
    out.line("");
    if unfinished {
        out.labelled(
            Tone::Bad,
            "Needs you:",
            "the last work is not proven; `tenter check` settles it",
        );
    }
    for waits in waiting.values() {
        out.labelled(
            Tone::Bad,
            "Needs you:",
            format!("{} ({})", waits.reason, time::ago(waits.time)),
        );
    }
    if !waiting.is_empty() {
        out.line(format!("The story of the last stop is in {STATE_FOLDER}/{CONTEXT_FILE}."));
    }
    Ok(Exit::NeedsPerson)
}
