//! `tenter undo`: choosing what to take back, and doing it.

mod list;
mod outcome;
mod words;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use config::Usage;
use effects::{Disk, Places, RealDisk};
use project::Project;
use state::StandIn;
use timeline::{Actor, Choice, Entry, Tree};

use self::words::Words;
use crate::exit::Exit;
use crate::output::Output;

/// List the calls that changed files, or take one back
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter undo                    list the calls that changed something, newest first
  tenter undo notes/             list those that changed these files
  tenter undo 3fa2c91b           take one back; what that overwrites is saved first
  tenter undo last               the latest loss, or with none the latest change
  tenter undo last notes/        only these files
  tenter undo --turn 3fa2c91b    the whole turn or run that this call belongs to
  tenter undo --turn --diff      show what taking back the last turn would do")]
pub struct Args {
    /// A call's id, its first characters, or `last`
    id: Option<PathBuf>,
    /// Only the files at and below these paths
    paths: Vec<PathBuf>,
    /// Take back the last turn that changed something, or the turn of the call with this whole id
    #[arg(long)]
    turn: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    diff: bool,
    /// List everything that is kept, your own changes between calls included
    #[arg(long, conflicts_with_all = ["turn", "diff"])]
    all: bool,
}

pub fn run(mut args: Args, out: &Output) -> Result<Exit> {
    let cwd = crate::here::cwd()?;
    let places = Places::around(&cwd, Project::find(&cwd, &out.notices).as_ref());
    let tree = Tree::open(&places.project, &out.notices)?;
    let words = Words { tree: &tree, places: &places };
    // A call that never reported its end has changes that no look has seen yet.
    tree.catch_up();
    let entries = tree.entries()?;
    let name = |path: &PathBuf| tree.name(&RealDisk.resolve(&cwd.join(path), false));
    let is_path = |first: &mut PathBuf| {
        let paths = [name(first)];
        let choice = Choice { entries: &entries, paths: &paths };
        let word = first.to_string_lossy();
        if args.turn { choice.turn_of(&word).is_empty() } else { choice.is_path(&word) }
    };
    args.paths.extend(args.id.take_if(is_path));
    let paths: Vec<_> = args.paths.iter().map(name).collect();
    let choice = Choice { entries: &entries, paths: &paths };
    if args.id.is_none() && !args.turn && !args.diff {
        list::show(&choice, args.all, &words, out);
        return Ok(Exit::Success);
    }
    let chosen = choose(&args, &choice)?;
    let mut plan = tree.plan_undo(&chosen, &paths)?;
    if !plan.left.is_empty() && plan.files.iter().all(outcome::is_of_folder) {
        // A folder is of no use without the files that it was to hold.
        plan.files.clear();
    }
    let is_last = !args.turn && id(&args) == "last";
    let subject = outcome::Subject {
        entries: &chosen,
        is_turn: args.turn,
        is_narrowed: !paths.is_empty(),
        passed_over: if is_last { choice.latest_after(chosen[0]) } else { None },
    };
    if args.diff {
        return outcome::preview(&plan, &subject, &words, out);
    }
    let mut undo_id = None;
    if !plan.is_empty() {
        ensure!(
            !StandIn::is_in_use(),
            "nothing was undone: the state directory is read-only here, as in a client's sandbox, \
             so what an undo replaces could not be saved. Run the same command outside the sandbox"
        );
        let label = if args.turn { "--turn" } else { &chosen[0].id };
        undo_id = Some(tree.undo(&format!("tenter undo {label}"), Actor::caller(), &mut plan)?);
    }
    Ok(outcome::report(&plan, &subject, undo_id.as_deref(), &words, out))
}

fn id(args: &Args) -> String {
    args.id.as_ref().map_or("last".into(), |id| id.to_string_lossy().to_lowercase())
}

/// Never empty.
fn choose<'a>(args: &Args, choice: &Choice<'a>) -> Result<Vec<&'a Entry>> {
    let id = id(args);
    let there = if choice.paths.is_empty() { "" } else { " there" };
    let (chosen, if_none) = if args.turn {
        let turn = if args.id.is_some() { choice.turn_of(&id) } else { choice.last_turn() };
        (turn, format!("no turn has changed anything{there}"))
    } else if id == "last" {
        (Vec::from_iter(choice.last()), format!("no call has changed anything{there}"))
    } else {
        let named = if id.is_empty() { Vec::new() } else { choice.by_id(&id) };
        if named.len() > 1 {
            return Err(Usage(format!(
                "the ids of several calls start with `{id}`; `tenter undo` lists them"
            ))
            .into());
        }
        match named[..] {
            [entry] if !choice.is_touched_by(entry) => {
                (Vec::new(), format!("{} changed nothing there", entry.id))
            }
            _ => (named, format!("no call that changed something has the id or the path `{id}`")),
        }
    };
    if chosen.is_empty() {
        return Err(Usage(format!("{if_none}; `tenter undo` lists what can be taken back")).into());
    }
    Ok(chosen)
}
