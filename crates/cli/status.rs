use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use board::Board;
use config::Usage;
use done::Progress;
use project::Project;
use project::handover::{self, CONTEXT_FILE};
use runners::{Latest, Status};
use serde::Serialize;
use state::log::{Entry, Kind};
use state::pause::Paused;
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
It exits 3 while a halt or an agent's unverified work waits for a person, since `claude -p` \
exits 0 either way. In the main checkout that includes the project's worktrees.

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
    gate: Option<done::Status>,
    worktrees: Vec<Worktree>,
    task: Option<Task>,
    board: Option<String>,
    paused_until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checks_paused_until: Option<Timestamp>,
    recent: Vec<Entry>,
    waiting: Vec<Waiting>,
    /// The finished tasks that wait on their branches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    to_merge: Vec<String>,
    needs_person: bool,
}

/// The project in another checkout of its repository.
#[derive(Serialize)]
struct Worktree {
    path: PathBuf,
    gate: Option<done::Status>,
    waiting: Vec<Waiting>,
    /// Why its standing is not known.
    error: Option<String>,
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
    overview.show(&project.root, out);
    if !overview.needs_person {
        if overview.gate.is_some_and(|gate| gate.state == Progress::Done) {
            out.line("\n`tenter report` shows what was done, and the evidence.");
        }
        return Ok(Exit::Success);
    }
    overview.show_what_waits(&project.root, out);
    Ok(Exit::NeedsPerson)
}

fn dismiss(project: &Project) -> Result<()> {
    ensure!(
        clients::calling_session().is_none(),
        Usage("only a person can dismiss; run this in a terminal of your own".into())
    );
    handover::waiting(project)?.keys().try_for_each(|key| handover::settle(project, key))
}

fn waiting(project: &Project) -> Result<Vec<Waiting>> {
    let all = handover::waiting(project)?.into_iter();
    Ok(all.map(|(id, waits)| Waiting { id, time: waits.time, reason: waits.reason }).collect())
}

fn needs_person(gate: Option<&done::Status>, waiting: &[Waiting]) -> bool {
    gate.is_some_and(done::Status::needs_person) || !waiting.is_empty()
}

impl Worktree {
    fn all_beside(project: &Project) -> Result<Vec<Self>> {
        let root = fs_err::canonicalize(&project.root)?;
        let Some(top) = git::root_around(&root) else { return Ok(Vec::new()) };
        let within = root.strip_prefix(top)?;
        let others = git::Git::at(top).worktrees().into_iter().filter(|other| other != top);
        let others = others.filter(|other| !board::is_own_worktree(other));
        let roots = others.map(|other| other.join(within).components().collect::<PathBuf>());
        Ok(roots.filter(|root| root.is_dir()).map(|root| Self::at(root, project)).collect())
    }

    /// A fault in one does not hide the rest.
    fn at(path: PathBuf, beside: &Project) -> Self {
        let project = Project::at(&path, &beside.notices);
        match done::Status::of(&project).and_then(|gate| Ok((gate, waiting(&project)?))) {
            Ok((gate, waiting)) => {
                let needs_person = needs_person(gate.as_ref(), &waiting);
                Self { path, gate, waiting, error: None, needs_person }
            }
            Err(error) => {
                let error = Some(format!("{error:#}"));
                Self { path, gate: None, waiting: Vec::new(), error, needs_person: true }
            }
        }
    }

    fn row(&self, from: &Path) -> [String; 2] {
        let standing = match (&self.error, self.waiting.first(), &self.gate) {
            (Some(error), ..) => format!("unknown: {error}"),
            (None, Some(waits), _) => waits.reason.clone(),
            (None, None, Some(gate)) => describe(gate),
            (None, None, None) => "no verdict yet".into(),
        };
        [format!("  {}", self.name(from)), text::one_line(&standing, 160)]
    }

    fn name(&self, from: &Path) -> String {
        self.path.strip_prefix(from).unwrap_or(&self.path).display().to_string()
    }
}

impl Overview {
    fn of(project: &Project) -> Result<Self> {
        let gate = done::Status::of(project)?;
        let tests = runners::latest(project, gate.as_ref().map(|gate| gate.tree.as_str()))?;
        let waiting = waiting(project)?;
        let worktrees = Worktree::all_beside(project)?;
        // A script in one worktree must not fail for the work in the next.
        let is_linked = git::root_around(&project.root).is_some_and(git::is_linked_worktree);
        let waits_elsewhere = !is_linked && worktrees.iter().any(|other| other.needs_person);
        let task = board::in_hand(project).map(|(id, title)| Task { id, title });
        let paused_until = |what| state::pause::until(&project.root, what, &project.notices);
        let failure = project.state.read(runners::FAILED_FILE)?;
        let is_eventful = |kind: &Kind| !UNEVENTFUL.contains(kind);
        let recent = state::log::latest(&project.state, RECENT_ENTRIES, is_eventful)?;
        let tasks = Board::of(project).list()?;
        let to_merge = tasks.to_merge();
        let waits_on_a_branch = !is_linked && !to_merge.is_empty();
        Ok(Self {
            needs_person: needs_person(gate.as_ref(), &waiting)
                || waits_elsewhere
                || waits_on_a_branch,
            to_merge,
            tests,
            standing_failure: failure.map(|page| String::from_utf8_lossy(&page).into_owned()),
            gate,
            worktrees,
            task,
            board: (!tasks.tasks.is_empty() || tasks.needs_person()).then(|| tasks.tally()),
            paused_until: paused_until(Paused::Everything),
            checks_paused_until: paused_until(Paused::Checks),
            recent,
            waiting,
        })
    }

    fn show(&self, root: &Path, out: &Output) {
        match &self.tests {
            Some(latest) => show_tests(latest, out),
            None => out.line("Tests: no run is recorded"),
        }
        let failure = self.standing_failure.as_deref().unwrap_or_default();
        for line in failure.lines().filter(|line| !line.is_empty()) {
            out.line(format!("       {line}"));
        }
        match &self.gate {
            Some(gate) => show_gate(gate, out),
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
        } else if let Some(until) = self.checks_paused_until {
            let text = format!("until {}: no check runs for an agent", until.strftime("%H:%M UTC"));
            out.labelled(Tone::Warning, "Paused", text);
        }
        if !self.worktrees.is_empty() {
            out.line("\nWorktrees:");
            out.table(&self.worktrees.iter().map(|other| other.row(root)).collect::<Vec<_>>());
        }
        if !self.recent.is_empty() {
            out.line("\nRecently:");
            out.table(&log::rows(&self.recent));
        }
    }

    fn show_what_waits(&self, root: &Path, out: &Output) {
        let needs_you = |text: &str| out.labelled(Tone::Bad, "Needs you:", text);
        out.line("");
        if let Some(gate) = self.gate.as_ref().filter(|gate| gate.needs_person()) {
            needs_you(next_step(gate.state));
        }
        for other in self.worktrees.iter().filter(|other| other.needs_person) {
            needs_you(&format!("work waits in {}; run `tenter status` there", other.name(root)));
        }
        self.to_merge.iter().for_each(|told| needs_you(told));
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

fn show_gate(gate: &done::Status, out: &Output) {
    let tone = match gate.state {
        Progress::Done => Tone::Good,
        Progress::Stale => Tone::Warning,
        _ => Tone::Bad,
    };
    out.labelled(tone, "Gate: ", describe(gate));
    if !gate.excused.is_empty() {
        out.line(format!("       Unverified, as you asked: {}", text::listing(&gate.excused, 4)));
    }
}

fn describe(gate: &done::Status) -> String {
    if gate.is_verdict {
        return format!("{} ({}): {}", gate.state, time::ago(gate.time), gate.summary);
    }
    format!("{}: {}", gate.state, gate.summary)
}

fn next_step(state: Progress) -> &'static str {
    match state {
        Progress::Failing => {
            "`tenter check` failed here; fix it, or take it as it is with `tenter check --accept`"
        }
        Progress::Blocked => {
            "the agent was sent back and has not finished; `tenter check` shows what fails"
        }
        _ => "the work is unverified; run `tenter check`",
    }
}
