use anyhow::Result;
use config::{CONFIG_FILE, Usage};
use done::{Checked, Gate, Outcome, Record, Request, Standing, Start, Verdict};
use project::Project;
use timeline::Snapshot;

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
    // An agent is shown what its stop will be judged by.
    let turn = session
        .filter(|_| args.base.is_none())
        .map(|id| done::session_gate(&project, &id))
        .transpose()?;
    let (gate, start) = match turn.flatten() {
        Some((gate, start)) => (gate, Some(start)),
        None => since(&project, args.base.as_deref())?,
    };
    if gate.project.config()?.checks.is_empty() && args.base.is_none() {
        return Err(Usage(format!("there are no checks; add a [[check]] to {CONFIG_FILE}")).into());
    }
    process::catch_interrupts()?;
    let request = Request { start: start.as_ref(), reuse: false, ..Request::baseline() };
    let mut verdict = gate.judge_as_it_goes(&request, |checked| show(checked, out))?;
    let owed = if args.base.is_none() {
        gate.owed_tampering(&verdict, start.as_ref())?
    } else {
        Vec::new()
    };
    let settles = verdict.is_done() && owed.is_empty() && args.base.is_none();
    // An agent does not answer for what came before its turn.
    if start.is_some() { &mut verdict.doubts } else { &mut verdict.findings }.extend(owed);
    let verdict = verdict.weighed();
    out.data(&verdict);
    verdict.findings.iter().for_each(|finding| {
        out.labelled(Tone::Bad, &finding.rule.to_string(), finding.to_string())
    });
    verdict
        .doubts
        .iter()
        .for_each(|doubt| out.labelled(Tone::Warning, "worth a look", doubt.to_string()));

    if args.accept {
        Record::accept(&project)?;
        out.line("What fails now counts as old.");
        return Ok(Exit::Success);
    }
    if settles {
        Record::settle(&project, &verdict.headline())?;
    }
    Ok(exit(&verdict, args.base.is_some()))
}

fn since(project: &Project, base: Option<&str>) -> Result<(Gate, Option<Start>)> {
    let gate = Gate::open(project)?;
    let Some(base) = base else {
        return Ok((gate, None));
    };
    let git = gate.tree.git().ok_or_else(|| Usage("--base needs a git repository".into()))?;
    let fork = git.text(["merge-base", "--end-of-options", base, "HEAD"]).map_err(|_| {
        Usage(format!("`{base}` is no commit that shares history with HEAD; a shallow clone must fetch it first"))
    })?;
    let start = gate.start_from(&Snapshot::of_commit(&fork))?;
    Ok((gate, Some(start)))
}

/// A git hook or CI needs every check green, however old its failure.
fn exit(verdict: &Verdict, strict: bool) -> Exit {
    let has_old = verdict.checks.iter().any(|check| check.outcome == Outcome::Old);
    if verdict.standing == Standing::Done && !(strict && has_old) {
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
        Outcome::LeftOut => (Tone::Warning, "unverified"),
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
