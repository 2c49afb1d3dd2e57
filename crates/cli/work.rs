use std::num::NonZeroUsize;

use anyhow::Result;
use board::work::{Ending, Event, Scheduler, TaskOutcome, WorkOptions};
use config::Span;
use config::board::Work;
use routines::{Dollars, StepState};

use crate::exit::Exit;
use crate::output::{Output, Tone, aside};

/// Clear the task board: hand each task to a fresh worker, prove it, review it and commit it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter work
  tenter work --jobs 3 --budget 40 --time 6h

Run it again to carry on after any stop. It exits 3 if a task is parked or it stopped early.")]
pub struct Args {
    /// How many tasks at once; with more than one, each gets a git worktree
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// The most to spend in all [default: 25]
    #[arg(long, value_name = "DOLLARS")]
    budget: Option<Dollars>,
    /// The longest to go on, such as 90m [default: 8h]
    #[arg(long)]
    time: Option<Span>,
    /// How often to report what is proven and what is open [default: 10m]
    #[arg(long, value_name = "TIME")]
    report_every: Option<Span>,
    /// The model of one role, such as fixer=sonnet, or of all; may be repeated
    #[arg(long, value_name = "[ROLE=]MODEL")]
    model: Vec<String>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let board = crate::task::board(out)?;
    let set = board.project.config()?.work.clone();
    let limits = Work {
        budget: args.budget.or(set.budget),
        time: args.time.or(set.time),
        report_every: args.report_every.or(set.report_every),
        ..set
    };
    let options =
        WorkOptions { jobs: args.jobs.get(), limits, models: crate::run::models(&args.model) };
    crate::task::listing(&board)?;
    process::catch_interrupts()?;
    let summary =
        Scheduler::new(&board, &crate::run::kit()?, &options, &|event| show(event, out)).run()?;

    out.data(&summary);
    if let Some(reason) = &summary.stopped {
        out.labelled(
            Tone::Warning,
            "Stopped:",
            format!("{reason}\nRun `tenter work` to carry on."),
        );
    }
    out.line(format!("Spent ${:.2}. The board: {}.", summary.dollars, summary.board));
    let needs_person = board.list()?.needs_person() || summary.stopped.is_some();
    if process::interrupted() {
        return Ok(Exit::Failed);
    }
    Ok(if needs_person { Exit::NeedsPerson } else { Exit::Success })
}

fn show(event: Event, out: &Output) {
    match event {
        Event::Started(task) => out.line(task.label()),
        Event::Stage(task, stage) => out.line(format!("{}   {stage}", task.id)),
        Event::Worker(task, step) => {
            let how = match step.state {
                StepState::Running => return,
                StepState::Succeeded => "ok".into(),
                StepState::Failed => text::one_line(&step.action, 200),
            };
            out.line(format!(
                "{}   {}: {how} ({}s, ${:.2})",
                task.id,
                step.step,
                step.elapsed.as_secs(),
                step.cost
            ));
        }
        Event::Report(report) if out.json => aside(Tone::Good, "So far:", report),
        Event::Report(report) => out.labelled(Tone::Good, "So far:", report),
        Event::Ended(Ending { id, title, outcome }) => {
            let task = format!("{id} {}", text::one_line(title, 100));
            match outcome {
                TaskOutcome::Done { commit, .. } => {
                    out.labelled(Tone::Good, "Done:", format!("{task} ({commit:.10})"))
                }
                TaskOutcome::Parked { reason, .. } => {
                    out.labelled(Tone::Bad, "Parked:", format!("{task}: {reason}"))
                }
                TaskOutcome::Open { .. } => out.labelled(Tone::Warning, "Not finished:", task),
            }
        }
    }
}
