use anyhow::Result;
use setup::Uninstall;

use crate::exit::Exit;
use crate::output::Output;
use crate::plan::{self, Options};
use crate::{embedded, here};

/// Take out what `tenter init` put in, and keep what you edited
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter uninstall                   this project's hooks, committed and local
  tenter uninstall --client codex    those of one client
  tenter uninstall --user            the hooks in your own settings
  tenter uninstall --dry-run         see the diff first

`cargo uninstall tenterhooks` removes the binaries.")]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { options }: Args, out: &Output) -> Result<Exit> {
    let cwd = here::cwd()?;
    let uninstall =
        Uninstall::plan(&embedded::files(), &cwd, options.scope(), &options.clients, &out.notices)?;
    if options.dry_run {
        plan::show_diff(&uninstall.plan, out);
    } else {
        uninstall.carry_out(&out.notices, |edit| plan::show_applied(&uninstall.plan, edit, out))?;
    }
    plan::show_notes(&uninstall.plan, out);
    out.data(&plan::data(&uninstall.plan, &options));
    if uninstall.plan.changes.is_empty() {
        out.line("Nothing of ours to take out here.");
    }
    Ok(Exit::Success)
}
