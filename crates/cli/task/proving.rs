//! `red`, `prove` and `done`.

use anyhow::Result;
use board::{Board, Closed, Closing, NotRed};
use config::{Globs, Usage};
use serde_json::json;

use super::view;
use crate::exit::Exit;
use crate::output::{Output, Tone};

#[derive(clap::Args)]
pub struct Red {
    task: String,
    /// Pin its test anew, though that has changed since the last red; an agent needs your approval
    /// for this
    #[arg(long)]
    again: bool,
}

#[derive(clap::Args)]
pub struct Done {
    task: String,
    /// Commit the task's own changes and its file, whatever else is staged
    #[arg(long)]
    commit: bool,
    /// Commit exactly these files, folders or patterns with the task's file and its pinned tests;
    /// repeat it for more
    #[arg(long = "path", value_name = "PATTERN", requires = "commit")]
    paths: Vec<String>,
    /// Close it without proof, for a reason that is recorded; an agent needs your approval for this
    #[arg(long = "override", value_name = "REASON")]
    overriding: Option<String>,
}

pub fn red(board: &Board, args: &Red, out: &Output) -> Result<Exit> {
    let task = board.find(&args.task)?;
    let task = match board.prover().red(&task, &board.author(), args.again)? {
        Ok(task) => task,
        Err(not_red) => {
            let (outcome, next) = match not_red {
                NotRed::Green => {
                    ("green", "Drop the task, or give it a verifier that fails until it is done.")
                }
                NotRed::NoTest(_) => {
                    ("no_test", "Write the test first, or have the tester write it.")
                }
                NotRed::CannotRun(_) => ("cannot_run", "Mend the command, or what it needs."),
            };
            view::report_with(
                board,
                &task,
                out,
                json!({"outcome": outcome, "reason": not_red.to_string()}),
            )?;
            out.labelled(Tone::Bad, "Not red:", format!("{}: {not_red}\n{next}", task.label()));
            return Ok(Exit::Failed);
        }
    };
    view::report_with(board, &task, out, json!({"outcome": "red"}))?;
    if let Some(red) = &task.red {
        out.labelled(
            Tone::Good,
            "Red, as it should be:",
            format!("{}: {}", task.label(), red.result),
        );
        let pinned =
            ["the verifier"].into_iter().chain(red.pins.iter().map(|pin| pin.path.as_str()));
        out.line(format!("Pinned: {}", text::listing(&pinned.collect::<Vec<_>>(), 8)));
    }
    Ok(Exit::Success)
}

pub fn prove(board: &Board, query: &str, out: &Output) -> Result<Exit> {
    let task = board.find(query)?;
    match board.prover().prove(&task)? {
        Ok(proven) => {
            view::report_with(
                board,
                &task,
                out,
                json!({"outcome": "proven", "remarks": proven.remarks}),
            )?;
            out.labelled(
                Tone::Good,
                "Proven:",
                format!("{}: {}", task.label(), proven.proof.result),
            );
            proven.remarks.iter().for_each(|remark| out.line(remark));
            Ok(Exit::Success)
        }
        Err(unproven) => {
            view::report_with(
                board,
                &task,
                out,
                json!({"outcome": "unproven", "reason": unproven.reason}),
            )?;
            out.labelled(
                Tone::Bad,
                "Not proven:",
                format!("{}: {}", task.label(), unproven.reason),
            );
            Ok(if unproven.needs_person { Exit::NeedsPerson } else { Exit::Failed })
        }
    }
}

pub fn done(board: &Board, args: Done, out: &Output) -> Result<Exit> {
    let overriding = args.overriding.map(|reason| (board.author(), reason));
    let closing =
        Closing { overriding, commit: args.commit, paths: Globs::new(args.paths).map_err(Usage)? };
    let Closed { task, commit, left } = board.closer().done(&board.find(&args.task)?, &closing)?;
    view::report_with(board, &task, out, json!({"commit": commit, "left": left}))?;
    match task.overridden {
        Some(_) => out.labelled(Tone::Warning, "Done without proof:", task.label()),
        None => out.labelled(Tone::Good, "Done:", task.label()),
    }
    if let Some(commit) = commit {
        out.line(format!("Commit {:.10} holds {}.", commit.id, text::listing(&commit.paths, 10)));
    }
    if !left.is_empty() {
        out.line(format!(
            "Left uncommitted, as not this task's: changes in {}.",
            text::listing(&left, 10)
        ));
    }
    Ok(Exit::Success)
}
