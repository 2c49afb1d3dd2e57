use anyhow::Result;
use config::Usage;
use done::{Checked, OnDemand, Outcome, Standing, Verdict};
use report::Selection;

use crate::exit::Exit;
use crate::here;
use crate::output::{Output, Tone};

const DETAIL_LINES: usize = 40;

/// Run the project's checks, and record what fails already
#[derive(clap::Args, Default)]
#[command(after_help = "\
Examples:
  tenter check                       every check; what fails now is old for later turns
  tenter check --base origin/main    also look for tests that this branch weakened
  tenter check --accept              take what an agent left failing as old")]
pub struct Args {
    /// Judge the changes since this branch left REF: tampering, the project's rules, and {files}
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Count what fails now as old from here on, even if unfinished work broke it
    #[arg(long, conflicts_with = "base")]
    accept: bool,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let project = here::project(out)?;
    let session = clients::calling_session();
    if args.accept && session.is_some() {
        return Err(Usage(
            "only a person can accept failures; run this in a terminal of your own".into(),
        )
        .into());
    }
    let started = state::time::now();
    let on_checked = |checked: &Checked| show(checked, out);
    let verdict = match &args.base {
        Some(base) => OnDemand::of_branch(&project, base, on_checked)?,
        None if args.accept => OnDemand::accept(&project, on_checked)?,
        None => OnDemand::of_tree(&project, session.as_deref(), on_checked)?,
    };
    out.data(&verdict);
    for finding in verdict.findings() {
        out.labelled(Tone::Bad, &finding.rule.to_string(), finding.to_string());
    }
    for finding in verdict.waived() {
        out.labelled(Tone::Warning, "requested", finding.to_string());
    }
    for doubt in verdict.doubts() {
        out.labelled(Tone::Warning, "worth a look", doubt.to_string());
    }

    let this_check = Selection::Since { time: started, typed: "check".into() };
    crate::report::add_to_job_summary(
        &project,
        args.base.clone().map_or(this_check, Selection::Base),
    );

    if args.accept {
        out.line("What fails now counts as old.");
        return Ok(Exit::Success);
    }
    Ok(exit(&verdict, args.base.is_some()))
}

/// A git hook or CI needs every check green, however old its failure.
fn exit(verdict: &Verdict, strict: bool) -> Exit {
    let has_old = verdict.checks().iter().any(|check| check.outcome == Outcome::Old);
    if verdict.standing() == Standing::Done && !(strict && has_old) {
        Exit::Success
    } else {
        Exit::Failed
    }
}

fn show(checked: &Checked, out: &Output) {
    let (tone, label) = match checked.outcome {
        Outcome::Passed => (Tone::Good, "ok"),
        Outcome::Old => (Tone::Warning, "old"),
        Outcome::Expected => (Tone::Warning, "red"),
        Outcome::LeftOut | Outcome::Withheld => (Tone::Warning, "unverified"),
        Outcome::Environment | Outcome::Failed => (Tone::Bad, "FAILED"),
    };
    let took = checked.run.as_ref().map_or(String::new(), |run| format!(" ({:.1}s)", run.seconds));
    let counted = checked.run.as_ref().filter(|run| run.result.status == runners::Status::Passed);
    let reason = counted.map_or(checked.reason.clone(), |run| run.result.headline());
    out.labelled(tone, label, format!("{} {reason}{took}", checked.name));
    checked
        .run
        .iter()
        .flat_map(|run| &run.flaky)
        .for_each(|test| out.line(format!("  flaky: {test}")));
    if checked.outcome != Outcome::Passed {
        checked.details(DETAIL_LINES).iter().for_each(|line| out.line(format!("  {line}")));
    }
}
