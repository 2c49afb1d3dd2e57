use anyhow::Result;
use config::Usage;
use effects::Places;
use project::Project;
use serde_json::{Value, json};
use state::time;
use timeline::{Checkpoint, Tree};

use crate::exit::Exit;
use crate::here;
use crate::output::{Output, Tone};

/// List the copies saved before destructive commands, or put one back
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter undo                    list the checkpoints, newest first
  tenter undo 3fa2c91b           restore one; what it overwrites is saved first
  tenter undo last")]
pub struct Args {
    /// A checkpoint's id, its first characters, or `last`
    id: Option<String>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let cwd = here::cwd()?;
    let tree = Tree::open(
        &Places::around(&cwd, Project::find(&cwd, &out.notices).as_ref()).project,
        &out.notices,
    )?;
    let checkpoints = tree.checkpoints()?;
    let Some(id) = args.id.map(|id| id.to_lowercase()) else {
        let row = |saved: &Checkpoint| {
            [
                saved.id.clone(),
                time::ago(saved.time),
                format!("{}  ({})", text::one_line(&saved.label, 60), files(saved)),
            ]
        };
        out.table(&checkpoints.iter().map(row).collect::<Vec<_>>());
        out.line(if checkpoints.is_empty() {
            "Nothing has been saved for this project."
        } else {
            "`tenter undo ID` puts the files back."
        });
        out.data(&checkpoints.iter().map(data).collect::<Vec<_>>());
        return Ok(Exit::Success);
    };
    let named: Vec<_> = checkpoints
        .iter()
        .enumerate()
        .filter(|(at, saved)| saved.id.starts_with(&id) || (id == "last" && *at == 0))
        .collect();
    let [(_, checkpoint)] = named[..] else {
        let how_many =
            if named.is_empty() { "no checkpoint is" } else { "several checkpoints are" };
        return Err(Usage(format!("{how_many} called `{id}`; `tenter undo` lists them")).into());
    };
    let replaced = tree.restore(checkpoint)?;
    out.labelled(
        Tone::Good,
        "Restored",
        format!("{}, as before `{}`.", files(checkpoint), text::one_line(&checkpoint.label, 60)),
    );
    out.line(format!("`tenter undo {}` takes this back.", replaced.id));
    out.data(&json!({"restored": data(checkpoint), "id": checkpoint.id, "replaced": replaced.id}));
    Ok(Exit::Success)
}

fn files(checkpoint: &Checkpoint) -> String {
    text::listing(&checkpoint.paths().collect::<Vec<_>>(), 3)
}

fn data(checkpoint: &Checkpoint) -> Value {
    json!({
        "id": checkpoint.id,
        "time": checkpoint.time,
        "command": checkpoint.label,
        "files": checkpoint.paths().collect::<Vec<_>>(),
    })
}
