use anyhow::{Result, ensure};
use board::Board;
use config::Usage;
use done::{Progress, Record};
use project::Project;
use project::handover::{self, CONTEXT_FILE};
use runners::{Latest, Status};
use serde::Serialize;
use state::log::{Entry, Kind};
use state::time::Timestamp;
use state::{STATE_FOLDER, time};

use crate::exit::Exit;
use crate::output::{self, Output, Tone};
use crate::{here, log};

const RECENT_ENTRIES: usize = 5;
const UNEVENTFUL: [Kind; 2] = [Kind::Cost, Kind::Success];

/// Show the last test result, the gate's verdict, and what waits for you
#[derive(clap::Args)]
#[command(after_help = "\
It exits 3 while a halt or unfinished work waits for a person, since `claude -p` exits 0 \
either way.

Examples:
  tenter status
  claude -p < task.md; tenter status || cat .agent-workspace/context.md
  tenter status --dismiss    you have dealt with what waited")]
pub struct Args {
    /// Stop reporting what waits for a person now
    #[arg(long)]
    dismiss: bool,
}

/// All that the command shows. It is also the `--json` output.
#[derive(Serialize)]
struct Overview {
    tests: Option<Latest>,
    standing_failure: Option<String>,
    gate: Option<Record>,
    task: Option<Task>,
    board: Option<String>,
    paused_until: Option<Timestamp>,
    recent: Vec<Entry>,
    waiting: Vec<Waiting>,
    needs_person: bool,
}

#[derive(Serialize)]
struct Task {
    id: String,
    title: String,
}

#[derive(Serialize)]
struct Waiting {
    id: String,
    time: Timestamp,
    reason: String,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let project = here::project_with_records(out)?;
    if let Err(mistake) = project.config() {
        output::warn(&format!("no work is checked until this is mended: {mistake}"));
    }
    let is_set_up = project.root.join(config::CONFIG_FILE).exists();
    if is_set_up && project::trust::of_hooks(&project.root) == config::Trust::Stranger {
        project.notices.add(project::trust::NOTICE);
    }
    if args.dismiss {
        dismiss(&project)?;
    }
    let overview = Overview::of(&project)?;
    out.data(&overview);
    overview.show(out);
    if !overview.needs_person {
        return Ok(Exit::Success);
    }
    overview.show_what_waits(out);
    Ok(Exit::NeedsPerson)
}

fn dismiss(project: &Project) -> Result<()> {
    ensure!(
        clients::calling_session().is_none(),
        Usage("only a person can dismiss; run this in a terminal of your own".into())
    );
    handover::waiting(project)?.keys().try_for_each(|key| handover::settle(project, key))
}

/// A run can end, at its turn limit say, with the gate's last word a block and nobody told.
fn is_unfinished(gate: Option<&Record>) -> bool {
    gate.is_some_and(|record| matches!(record.state, Progress::Blocked | Progress::Unproven))
}

impl Overview {
    fn of(project: &Project) -> Result<Self> {
        let tests = runners::latest(project)?;
        let gate = done::last_verdict(project)?;
        let waiting: Vec<_> = handover::waiting(project)?
            .into_iter()
            .map(|(id, waits)| Waiting { id, time: waits.time, reason: waits.reason })
            .collect();
        let task = board::in_hand(project).map(|(id, title)| Task { id, title });
        let paused_until = state::pause::until(&project.root, &project.notices);
        let failure = project.state.read(runners::FAILED_FILE)?;
        let is_eventful = |kind: &Kind| !UNEVENTFUL.contains(kind);
        let recent = state::log::latest(&project.state, RECENT_ENTRIES, is_eventful)?;
        let tasks = Board::of(project).list()?;
        Ok(Self {
            needs_person: is_unfinished(gate.as_ref()) || !waiting.is_empty(),
            tests,
            standing_failure: failure.map(|page| String::from_utf8_lossy(&page).into_owned()),
            gate,
            task,
            board: (!tasks.tasks.is_empty() || tasks.needs_person()).then(|| tasks.tally()),
            paused_until,
            recent,
            waiting,
        })
    }

    fn show(&self, out: &Output) {
        match &self.tests {
            Some(latest) => show_tests(latest, out),
            None => out.line("Tests: no run is recorded"),
        }
        let failure = self.standing_failure.as_deref().unwrap_or_default();
        for line in failure.lines().filter(|line| !line.is_empty()) {
            out.line(format!("       {line}"));
        }
        match &self.gate {
            Some(record) => show_gate(record, out),
            None => out.line("Gate:  no verdict yet"),
        }
        if let Some(Task { id, title }) = &self.task {
            out.line(format!("Task:  {id} {}", text::one_line(title, 100)));
        }
        if let Some(tally) = &self.board {
            out.line(format!("Board: {tally}"));
        }
        if let Some(until) = self.paused_until {
            let clock = until.strftime("%H:%M UTC");
            let text = format!("until {clock}: nothing is guarded or checked");
            out.labelled(Tone::Warning, "Paused", text);
        }
        if !self.recent.is_empty() {
            out.line("\nRecently:");
            out.table(&log::rows(&self.recent));
        }
    }

    fn show_what_waits(&self, out: &Output) {
        let needs_you = |text: &str| out.labelled(Tone::Bad, "Needs you:", text);
        out.line("");
        if is_unfinished(self.gate.as_ref()) {
            needs_you("the last work is not proven; `tenter check` settles it");
        }
        for waits in &self.waiting {
            needs_you(&format!("{} ({})", waits.reason, time::ago(waits.time)));
        }
        if !self.waiting.is_empty() {
            out.line(format!("The story of the last stop is in {STATE_FOLDER}/{CONTEXT_FILE}."));
        }
    }
}

fn show_tests(Latest { status: run, stale }: &Latest, out: &Output) {
    let tone = match run.status {
        Status::Failed => Tone::Bad,
        Status::Passed if !stale => Tone::Good,
        _ => Tone::Warning,
    };
    let command = text::one_line(&run.command, 60);
    let stale = if *stale { "; stale, the tree has changed since" } else { "" };
    let text = format!("{} (`{command}`, {}){stale}", run.headline, time::ago(run.time));
    out.labelled(tone, "Tests:", text);
}

fn show_gate(record: &Record, out: &Output) {
    let tone = if record.state == Progress::Done { Tone::Good } else { Tone::Bad };
    let text = format!("{} ({}): {}", record.state, time::ago(record.time), record.summary);
    out.labelled(tone, "Gate: ", text);
}
