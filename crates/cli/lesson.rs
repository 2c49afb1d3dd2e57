use anyhow::Result;
use formats::task_file::LESSONS;
use serde_json::json;

use crate::exit::Exit;
use crate::output::Output;

/// Record a lasting lesson, which later sessions are told
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter lesson 'Run the migrations before the API tests.'
  tenter lesson                   list the lessons")]
pub struct Args {
    /// One or two sentences that hold beyond the task in hand
    text: Option<String>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let board = crate::task::board(out)?;
    if let Some(lesson) = args.text {
        let added = board.lessons().add(&lesson)?;
        out.data(&json!({"added": added, "file": LESSONS}));
        out.line(if added {
            format!("Added to {LESSONS}; commit it.")
        } else {
            format!("{LESSONS} has it already.")
        });
    } else {
        let lessons = board.lessons().all()?;
        out.data(&lessons.iter().map(|text| json!({"text": text})).collect::<Vec<_>>());
        if lessons.is_empty() {
            out.line("There are no lessons. Add one with: tenter lesson 'TEXT'");
        }
        lessons.iter().for_each(|lesson| out.line(format!("- {lesson}")));
    }
    Ok(Exit::Success)
}
