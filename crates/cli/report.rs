use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use config::{Span, Usage};
use project::Project;
use report::model::Report;
use report::{Clock, Diffs, Length, Line, Privacy, Selection};
use state::time::{self, DAY};

use crate::exit::Exit;
use crate::here;
use crate::output::{self, Output, Tone};

const OWNER_ONLY: u32 = 0o600;
const NIGHTS_PAGE: &str = "report.html";

/// Show what happened while you were away: what needs you, what was done, and the evidence
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter report                                  the latest session, run or night
  tenter report --since 2d --html report.html    a page with a timeline and the diffs
  tenter report --base main --markdown           the body of a pull request")]
pub struct Args {
    /// The id of a session, run, night or task, or the start of one
    #[arg(value_name = "SESSION|RUN|TASK", group = "scope")]
    id: Option<String>,
    /// Cover everything in the last SPAN, such as 90m, 8h or 2d
    #[arg(long, value_name = "SPAN", group = "scope", value_parser = since)]
    since: Option<Selection>,
    /// Cover this branch since it left REF
    #[arg(long, value_name = "REF", group = "scope")]
    base: Option<String>,
    /// Leave nothing out of the terminal's lists
    #[arg(long, group = "form")]
    all: bool,
    /// Print the body of a pull request
    #[arg(long, group = "form")]
    markdown: bool,
    /// Let prompts, and paths outside the project, into the Markdown
    #[arg(long, requires = "markdown", conflicts_with_all = ["all", "html"])]
    with_prompts: bool,
    /// Write a page that opens from disk, and that only you can read
    #[arg(long, value_name = "FILE", group = "form")]
    html: Option<PathBuf>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    // clap sees no conflict with a global option that stands before the subcommand.
    let has_other_form = args.markdown || args.html.is_some();
    ensure!(
        !(out.json && has_other_form),
        Usage("choose one of --json, --markdown and --html".into())
    );
    let project = here::project_with_records(out)?;
    let selection = match (args.id, args.base) {
        (Some(id), _) => report::resolve(&project, &id)?,
        (_, Some(base)) => Selection::Base(base),
        _ => args.since.unwrap_or(Selection::Latest),
    };
    let diffs = if args.html.is_some() { Diffs::With } else { Diffs::Without };
    let report = report::gather(&project, selection, diffs)?;
    if let Some(file) = args.html {
        write_page(&report, &file, out)?;
    } else if args.markdown {
        let privacy = if args.with_prompts { Privacy::WithPrompts } else { Privacy::Public };
        out.line(report::markdown(&report, privacy));
    } else if out.json {
        out.data(&report);
    } else {
        show(&report, if args.all { Length::Whole } else { Length::Short }, out);
    }
    Ok(Exit::Success)
}

/// The short form and the page of a night that has ended. A failure to make them is only a warning.
pub fn of_night(project: &Project, night: &str, out: &Output) {
    let make = || -> Result<()> {
        let report = report::gather(project, Selection::Night(night.into()), Diffs::With)?;
        out.line("");
        show(&report, Length::Short, out);
        out.line("");
        project.state.write(NIGHTS_PAGE, report::page(&report, &Clock::local())?)?;
        name_page(&project.state.path(NIGHTS_PAGE), out);
        Ok(())
    };
    if let Err(error) = make() {
        output::warn(&format!("the night's report could not be made: {error:#}"));
    }
}

/// In GitHub Actions, adds the report to the job's summary. A failure to do so is only a warning.
pub fn add_to_job_summary(project: &Project, selection: Selection) {
    let file = std::env::var_os("GITHUB_STEP_SUMMARY").unwrap_or_default();
    if file.is_empty() {
        return;
    }
    let add = || -> Result<()> {
        let report = report::gather(project, selection, Diffs::Without)?;
        let mut summary = fs_err::OpenOptions::new().append(true).create(true).open(file)?;
        // What the step has written before may lack its line's end.
        Ok(write!(summary, "\n\n{}", report::markdown(&report, Privacy::Public))?)
    };
    if let Err(error) = add() {
        output::warn(&format!("the job summary has no report: {error:#}"));
    }
}

/// A span as other commands take it, or a number of days.
fn since(typed: &str) -> Result<Selection, String> {
    let days = typed.strip_suffix('d').and_then(|days| days.parse::<u16>().ok());
    let span: Duration = match days {
        Some(days @ 1..) => DAY * days.into(),
        _ => typed.parse::<Span>().map_err(|_| "give a span such as 90m, 8h or 2d")?.0,
    };
    let time = time::now().checked_sub(span).map_err(|error| error.to_string())?;
    Ok(Selection::Since { time, typed: typed.into() })
}

fn show(report: &Report, length: Length, out: &Output) {
    for Line { lead, text } in report::terminal(report, length, &Clock::local()) {
        let Some((tone, lead)) = lead else {
            out.line(text);
            continue;
        };
        let tone = match tone {
            report::Tone::Good => Tone::Good,
            report::Tone::Plain => Tone::Plain,
            report::Tone::Warning => Tone::Warning,
            report::Tone::Bad => Tone::Bad,
        };
        out.labelled(tone, &lead, text);
    }
}

/// The page is a new file that takes the old one's name, so it is private whatever that was.
fn write_page(report: &Report, file: &Path, out: &Output) -> Result<()> {
    ensure!(file != Path::new("-"), Usage("the page is private, so it needs a file".into()));
    let file = std::path::absolute(file).context("the page needs a file's name")?;
    if let Ok(found) = file.symlink_metadata() {
        let what = if found.is_symlink() { "a link" } else { "not a regular file" };
        ensure!(found.is_file(), Usage(format!("{} is {what}; name another file", file.display())));
    }
    let page = report::page(report, &Clock::local())?;
    state::write_atomically(&file, page.as_bytes(), OWNER_ONLY)?;
    out.notices.on_error(setup::keep_out_of_git(&file));
    name_page(&file, out);
    Ok(())
}

fn name_page(file: &Path, out: &Output) {
    out.line(format!("The page is {}", text::on_one_line(&file.to_string_lossy())));
}
