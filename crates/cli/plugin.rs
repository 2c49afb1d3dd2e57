use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::exit::Exit;
use crate::output::Output;

/// Write this build as a Claude Code plugin, which is what a release archive holds
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter plugin ~/tenterhooks    write it there, with copies of the programs")]
pub struct Args {
    /// A new or empty folder
    folder: PathBuf,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let folder = std::path::absolute(args.folder)?;
    setup::plugin::write(&crate::embedded::files(), &folder)?;
    let folder = folder.to_string_lossy();
    out.data(&json!({"folder": folder}));
    out.line(format!("Written. Install it with: {}", setup::plugin::install_command(&folder)));
    Ok(Exit::Success)
}
