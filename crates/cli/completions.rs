use anyhow::Result;

use crate::exit::Exit;
use crate::output::Output;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter completions bash > ~/.local/share/bash-completion/completions/tenter
  tenter completions zsh > ~/.zfunc/_tenter
  tenter completions fish > ~/.config/fish/completions/tenter.fish")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut tenter: clap::Command, out: &Output) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut tenter, "tenter", &mut script);
    out.raw(&String::from_utf8_lossy(&script));
    Ok(Exit::Success)
}
