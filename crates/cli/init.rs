use anyhow::Result;
use config::{CONFIG_FILE, Check, Config};
use serde_json::json;
use setup::Init;

use crate::exit::Exit;
use crate::output::Output;
use crate::plan::{self, Options};
use crate::{check, embedded, here};

/// Find this project's checks and wire the hooks into Claude Code
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter init              for everyone who clones the project
  tenter init --user       for you, in every project and subfolder
  tenter init --dry-run    see the diff first

Run it again after an upgrade: it refreshes what you have not edited.")]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { options }: Args, out: &Output) -> Result<Exit> {
    let cwd = here::cwd()?;
    let init = Init::plan(&embedded::files(), &cwd, options.scope(), &out.notices)?;
    if init.plan.root != cwd {
        out.line(format!("The project is {}.", init.plan.root.display()));
    }
    if options.dry_run {
        plan::show_diff(&init.plan, out);
    } else {
        init.carry_out(&out.notices, |edit| plan::show_applied(&init.plan, edit, out))?;
    }
    plan::show_notes(&init.plan, out);

    let checks: &[Check] = init.config.as_ref().map_or(&[], |config| &config.checks);
    let mut data = plan::data(&init.plan, &options);
    data["checks"] = json!(checks);
    out.data(&data);
    if init.plan.changes.is_empty() {
        out.line("Already set up; nothing changed.");
    }
    show_checks(init.config.as_ref(), out);
    if options.dry_run || init.plan.changes.is_empty() {
        return Ok(Exit::Success);
    }
    if !checks.is_empty() {
        offer_first_run(out)?;
    }
    out.line("Next: `tenter doctor` proves that the hooks work.");
    Ok(Exit::Success)
}

fn show_checks(config: Option<&Config>, out: &Output) {
    match config {
        None => out.line(
            "\nThe guards now work in every folder. \
             Run `tenter init --local` in a project to add its checks.",
        ),
        Some(config) if config.checks.is_empty() => out.line(format!(
            "\nNo checks were found, so no work is verified. Add one to {CONFIG_FILE}."
        )),
        Some(config) => {
            out.line("\nWork is done when these pass:");
            let row = |check: &Check| [format!("  {}", check.name), check.run.clone()];
            out.table(&config.checks.iter().map(row).collect::<Vec<_>>());
        }
    }
}

fn offer_first_run(out: &Output) -> Result<()> {
    if out.confirm("\nRun them now, so that no agent is blamed for what fails already?") {
        // Red checks are no fault of the set-up, so their exit code is dropped.
        check::run(check::Args::default(), out)?;
    } else {
        out.line("\nRun `tenter check` once, so that no agent is blamed for what fails already.");
    }
    Ok(())
}
