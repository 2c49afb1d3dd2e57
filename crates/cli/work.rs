use anyhow::Result;
use board::work::{
    Delivery, Ending, Event, LeftAlone, Plan, PullRequests, TaskOutcome, WorkOptions,
};
use board::{Board, Listing, Status};
use config::Span;
use config::board::Work;
use report::{Diffs, Privacy, Selection};
use routines::{Dollars, StepState};

use crate::exit::Exit;
use crate::output::{Output, Tone, aside};

/// Clear the task board: hand each task to a fresh worker, prove it, review it and commit it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter work
  tenter work --jobs 3 --budget 40 --time 6h
  tenter work k3x9 'empty names' --dry-run
  tenter work k3x9 --pr

Each task is built in a git worktree, on the branch tenter/ID. Run it again to carry on after any \
stop. It exits 3 if a task is parked or waits to be merged, or if it stopped early.")]
pub struct Args {
    /// Only these tasks: an id, the start of one, or words from the title [default: all]
    #[arg(value_name = "TASK")]
    tasks: Vec<String>,
    /// Show the tasks that would be taken, in order, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Push each proven task's branch and open a draft pull request, in place of landing it
    #[arg(long)]
    pr: bool,
    /// How many tasks at once
    #[arg(short, long, value_name = "N", default_value = "1", value_parser = jobs)]
    jobs: usize,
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
    let listing = crate::task::listing(&board)?;
    let tasks = args.tasks.iter().map(|query| Ok(board.find(query)?.id)).collect::<Result<_>>()?;
    let models = crate::run::models(&args.model);
    let pull_requests = if args.pr { Some(connect(&board)?) } else { None };
    let options = WorkOptions { tasks, jobs: args.jobs, limits, models, pull_requests };
    if args.dry_run {
        show_plan(&Plan::of(&board, &options)?, &listing, &options, out);
        return Ok(Exit::Success);
    }
    process::catch_interrupts()?;
    let summary =
        board::work::run(&board, &crate::run::kit()?, &options, &|event| show(event, out))?;

    out.data(&summary);
    if let Some(reason) = &summary.stopped {
        out.labelled(
            Tone::Warning,
            "Stopped:",
            format!("{reason}\nRun `tenter work` to carry on."),
        );
    }
    let listing = board.list()?;
    // A night's report opens with what needs the person.
    let night = summary.night.as_ref().filter(|_| !process::interrupted());
    if night.is_none() {
        listing.to_merge().iter().for_each(|told| out.labelled(Tone::Warning, "Needs you:", told));
        show_parked(&listing, out);
    }
    out.line(format!("Spent ${:.2}. The board: {}.", summary.dollars, summary.board));
    let needs_person = needs_person(&listing, &options.tasks)
        || summary.stopped.is_some()
        || summary.left_alone.iter().any(|task| task.needs_person);
    if process::interrupted() {
        return Ok(Exit::Failed);
    }
    if let Some(night) = night {
        crate::report::of_night(&board.project, night, out);
    }
    Ok(if needs_person { Exit::NeedsPerson } else { Exit::Success })
}

fn jobs(typed: &str) -> Result<usize, &'static str> {
    typed.parse().ok().filter(|jobs| *jobs > 0).ok_or("give a whole number, 1 or more")
}

fn connect(board: &Board) -> Result<PullRequests> {
    let project = board.project.clone();
    let describe = move |task| {
        let report =
            report::gather(&project, Selection::TaskInHand(Box::new(task)), Diffs::Without)?;
        Ok(report::markdown(&report, Privacy::Public))
    };
    let pull_requests = PullRequests::connect(board, Box::new(describe))?;
    let unpushed = pull_requests.unpushed(board)?;
    if unpushed > 0 {
        let note = format!(
            "tasks start from {}, without the {} that you have not pushed.",
            pull_requests.trunk(),
            text::count(unpushed, "commit")
        );
        aside(Tone::Warning, "Note:", &note);
    }
    Ok(pull_requests)
}

/// Where tasks were `named`, the rest of the board does not count.
fn needs_person(listing: &Listing, named: &[String]) -> bool {
    if named.is_empty() {
        return listing.needs_person();
    }
    named.iter().filter_map(|id| listing.get(id)).any(|task| {
        task.status == Status::Parked
            || listing.unmerged(task).is_some_and(|unmerged| unmerged.waits_here())
    })
}

fn show_parked(listing: &Listing, out: &Output) {
    for task in listing.tasks.iter().filter(|task| task.status == Status::Parked) {
        let show = format!("tenter task show {}", text::quote(&task.id));
        let told = format!("{} is parked. `{show}` says why, and how to go on.", task.label());
        out.labelled(Tone::Warning, "Needs you:", told);
    }
}

fn show_plan(plan: &Plan, listing: &Listing, options: &WorkOptions, out: &Output) {
    out.data(plan);
    let lands_waiting = options.pull_requests.is_none() && !plan.waiting.is_empty();
    if lands_waiting {
        for task in plan.waiting.iter().filter_map(|id| listing.get(id)) {
            out.line(task.label());
            out.line("  is done, and lands if nothing is in its way now");
        }
    }
    if plan.tasks.is_empty() {
        out.line(if lands_waiting { "No other task is ready." } else { "No task is ready." });
        return show_parked(listing, out);
    }
    for task in &plan.tasks {
        let how = if task.resumes { "goes on from its work on" } else { "starts on" };
        let verify = match task.verify.trim() {
            "" => "a command that the tester supplies".into(),
            command => format!("`{}`", text::one_line(command, 200)),
        };
        out.line(format!("{} {}", task.id, text::one_line(&task.title, 100)));
        out.line(format!("  {how} {}, and is proven by {verify}", task.branch));
    }
    match (&options.pull_requests, &plan.branch) {
        (Some(pull_requests), _) => {
            out.line(format!("Each would get a draft pull request for {}.", pull_requests.trunk()));
        }
        (None, Some(branch)) if lands_waiting => {
            let waiting = text::listing(&plan.waiting, 5);
            out.line(format!("The rest would land on {branch} no sooner than {waiting}."));
        }
        (None, Some(branch)) => out.line(format!("Each would land on {branch}.")),
        (None, None) => out.line("No branch is checked out, so each would wait on its own."),
    }
    if !plan.left_behind.is_empty() {
        out.labelled(Tone::Warning, "Note:", left_behind(&plan.left_behind));
    }
}

fn left_behind(paths: &[String]) -> String {
    let paths: Vec<_> = paths.iter().map(|path| text::on_one_line(path)).collect();
    format!(
        "tasks start from your last commit, so your uncommitted work in {} does not come along.",
        text::listing(&paths, 5)
    )
}

fn show(event: Event, out: &Output) {
    match event {
        Event::LeftBehind(paths) => aside(Tone::Warning, "Note:", &left_behind(paths)),
        Event::Run(..) => {}
        Event::LeftAlone(LeftAlone { id, title, reason, needs_person }) => {
            let tone = if *needs_person { Tone::Warning } else { Tone::Plain };
            let task = format!("{id} {}", text::one_line(title, 100));
            out.labelled(tone, "Left alone:", format!("{task}: {reason}."));
        }
        Event::Started(task) => out.line(task.label()),
        Event::Stage(task, stage) => out.line(format!("{}   {stage}", task.id)),
        Event::Worker(task, step) => {
            let how = match step.state {
                StepState::Running => return,
                StepState::Succeeded => "ok".into(),
                StepState::Failed | StepState::Waiting => text::one_line(&step.action, 200),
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
        Event::Ended(Ending { id, title, outcome, .. }) => {
            let task = format!("{id} {}", text::one_line(title, 100));
            match outcome {
                TaskOutcome::Done { commit, delivery } => {
                    let place = match delivery {
                        Delivery::Landed => String::new(),
                        Delivery::Waiting { branch, .. } => format!(", waiting on {branch}"),
                        Delivery::PullRequest { url, .. } => format!(", {url}"),
                    };
                    out.labelled(Tone::Good, "Done:", format!("{task} ({commit:.10}{place})"))
                }
                TaskOutcome::Parked { reason, .. } => {
                    out.labelled(Tone::Bad, "Parked:", format!("{task}: {reason}"))
                }
                TaskOutcome::Open { .. } => out.labelled(Tone::Warning, "Not finished:", task),
            }
        }
    }
}
