//! `tenter`: one module for each subcommand, with its arguments and its display.

mod check;
mod completions;
mod costs;
mod dialogue;
mod doctor;
mod embedded;
mod exit;
mod explain;
mod here;
mod init;
mod lesson;
mod live;
mod log;
mod output;
mod pause;
mod plan;
mod plugin;
mod report;
mod routine;
mod rules;
mod run;
mod status;
mod statusline;
mod surroundings;
mod task;
mod undo;
mod uninstall;
mod work;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use state::{Notices, StandIn};

use crate::exit::Exit;
use crate::output::Output;

/// Hand Claude Code a task and walk away: hooks that replace the model's word with facts.
#[derive(Parser)]
#[command(
    name = "tenter",
    version,
    after_help = "\
Examples:
  tenter init                    set up this project
  tenter doctor                  prove that the hooks are alive
  tenter report                  what happened while you were away

Exit codes: 0 success, 1 a failed check or run, 2 a usage or config error, 3 needs a person."
)]
struct Cli {
    /// Report as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Check(check::Args),
    Status(status::Args),
    Report(report::Args),
    Statusline(statusline::Args),
    Log(log::Args),
    Explain(explain::Args),
    Rules(rules::Args),
    Undo(undo::Args),
    Pause(pause::Args),
    Run(run::Args),
    Routine(routine::Args),
    Costs(costs::Args),
    Task(task::Args),
    Work(work::Args),
    Lesson(lesson::Args),
    Plugin(plugin::Args),
    Completions(completions::Args),
}

impl Command {
    /// Whether it runs a command that the repository names: a check, a verifier or a step.
    fn runs_projects_commands(&self) -> bool {
        match self {
            Self::Check(_) | Self::Run(_) | Self::Work(_) => true,
            Self::Task(args) => args.runs_commands(),
            Self::Init(_)
            | Self::Uninstall(_)
            | Self::Doctor(_)
            | Self::Status(_)
            | Self::Report(_)
            | Self::Statusline(_)
            | Self::Log(_)
            | Self::Explain(_)
            | Self::Rules(_)
            | Self::Undo(_)
            | Self::Pause(_)
            | Self::Routine(_)
            | Self::Costs(_)
            | Self::Lesson(_)
            | Self::Plugin(_)
            | Self::Completions(_) => false,
        }
    }

    /// Whether it can do its job, or some of it, without keeping anything in the user's state
    /// directory.
    fn can_keep_nothing(&self) -> bool {
        matches!(
            self,
            Self::Task(_)
                | Self::Check(_)
                | Self::Status(_)
                | Self::Report(_)
                | Self::Statusline(_)
                | Self::Undo(_)
        )
    }

    fn run(self, out: &Output) -> Result<Exit> {
        let _stand_in = if self.can_keep_nothing() { StandIn::if_read_only()? } else { None };
        project::trust::act_as_command(&out.notices);
        if self.runs_projects_commands() {
            here::ensure_trusted(out)?;
        }
        match self {
            Self::Init(args) => init::run(args, out),
            Self::Uninstall(args) => uninstall::run(args, out),
            Self::Doctor(args) => doctor::run(args, out),
            Self::Check(args) => check::run(args, out),
            Self::Status(args) => status::run(args, out),
            Self::Report(args) => report::run(args, out),
            Self::Statusline(args) => statusline::run(args, out),
            Self::Log(args) => log::run(args, out),
            Self::Explain(args) => explain::run(args, out),
            Self::Rules(args) => rules::run(args, out),
            Self::Undo(args) => undo::run(args, out),
            Self::Pause(args) => pause::run(args, out),
            Self::Run(args) => run::run(args, out),
            Self::Routine(args) => routine::run(args, out),
            Self::Costs(args) => costs::run(args, out),
            Self::Task(args) => task::run(args, out),
            Self::Work(args) => work::run(args, out),
            Self::Lesson(args) => lesson::run(args, out),
            Self::Plugin(args) => plugin::run(args, out),
            Self::Completions(args) => completions::run(args, Cli::command(), out),
        }
    }
}

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| output::exit_with(&error));
    let out = Output { json: cli.json, notices: Notices::default() };
    let result = surroundings::prepare().and_then(|()| cli.command.run(&out));
    out.notices.take().iter().for_each(|notice| output::warn(notice));
    let exit = result.unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        Exit::for_error(&error)
    });
    ExitCode::from(exit as u8)
}
