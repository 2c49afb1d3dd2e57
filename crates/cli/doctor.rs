use anyhow::Result;
use setup::doctor::{self, Finding, Level};

use crate::exit::Exit;
use crate::output::{Output, Tone};
use crate::{embedded, here};

/// Prove that the hooks are alive, and name the fix for each fault
#[derive(clap::Args)]
#[command(after_help = "\
Each wired hook is fired, in a scratch project, with a case that it must catch \
and one that it must let by.
It also says when Claude Code last ran each hook here.

Examples:
  tenter doctor
  tenter doctor --json")]
pub struct Args {}

pub fn run(_: Args, out: &Output) -> Result<Exit> {
    let findings = doctor::examine(&embedded::files(), &here::cwd()?, &out.notices)?;
    out.data(&findings);
    for finding in &findings {
        show(finding, out);
    }
    let faults = findings.iter().filter(|finding| finding.level == Level::Fault).count();
    if faults > 0 {
        out.line(format!("\n{} to fix.", text::count(faults, "fault")));
        return Ok(Exit::Failed);
    }
    out.line("\nThe hooks are alive.");
    Ok(Exit::Success)
}

fn show(Finding { id, level, message, fix }: &Finding, out: &Output) {
    let (tone, label) = match level {
        Level::Good => (Tone::Good, "ok   "),
        Level::Info => (Tone::Warning, "note "),
        Level::Warning => (Tone::Warning, "warn "),
        Level::Fault => (Tone::Bad, "FAULT"),
    };
    out.labelled(tone, label, format!("{id}: {message}"));
    if let Some(fix) = fix {
        out.line(format!("      Fix: {fix}"));
    }
}
