use anyhow::Result;
use project::Project;
use state::log::Entry;
use state::{State, log, time};

use crate::exit::Exit;
use crate::here;
use crate::output::Output;

const NOTHING_LOGGED: &str = "Nothing is logged. `tenter report` shows what was done.";

/// Show past blocks, questions, nudges and halts
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter log
  tenter log --kind deny --last 100 --json")]
pub struct Args {
    /// How many entries, counted from the newest
    #[arg(short = 'n', long, default_value_t = 20)]
    last: usize,
    /// Only this kind, such as deny, ask, block, nudge, halt or cost
    #[arg(long)]
    kind: Option<String>,
}

pub fn run(Args { last, kind }: Args, out: &Output) -> Result<Exit> {
    // Costs show only when asked for; `tenter costs` sums them.
    let wanted = |found: &log::Kind| {
        kind.as_ref()
            .map_or(*found != log::Kind::Cost, |kind| kind.eq_ignore_ascii_case(&found.to_string()))
    };
    let cwd = here::cwd()?;
    // Outside a project the guards log to the user's state directory.
    let users = Project::find(&cwd, &out.notices)
        .is_none()
        .then(|| State::of_user(&out.notices))
        .transpose()?;
    let mut entries = Vec::new();
    for state in users
        .into_iter()
        .chain(setup::locate::project_with_records(&cwd, &out.notices).map(|project| project.state))
    {
        entries.extend(log::latest(&state, last, wanted)?);
    }
    entries.sort_by_key(|entry| entry.time);
    let entries = &entries[entries.len().saturating_sub(last)..];
    out.data(&entries);
    if entries.is_empty() {
        out.line(kind.map_or(NOTHING_LOGGED.into(), |kind| {
            format!("Nothing of the kind `{kind}` is logged.")
        }));
    }
    out.table(&rows(entries));
    Ok(Exit::Success)
}

pub fn rows(entries: &[Entry]) -> Vec<[String; 4]> {
    let row = |entry: &Entry| {
        let mut what = text::one_line(entry.message.lines().next().unwrap_or_default(), 200);
        let command = entry.details.get("command").and_then(|command| command.as_str());
        if let Some(command) = command.filter(|command| !entry.message.contains(command)) {
            what += &format!(" (in `{}`)", text::one_line(command, 80));
        }
        [time::ago(entry.time), entry.kind.to_string(), entry.by.clone(), what]
    };
    entries.iter().map(row).collect()
}
