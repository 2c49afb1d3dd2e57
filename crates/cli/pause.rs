use std::time::Duration;

use anyhow::Result;
use effects::Places;
use project::Project;
use state::log::{self, Entry};
use state::{State, pause, time};

use crate::exit::Exit;
use crate::here;
use crate::output::{Output, Tone};

/// Lift the guards and checks in this project for some minutes. An agent may not run this
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter pause                   for 15 minutes
  tenter pause 2h
  tenter pause 0                 end the pause")]
pub struct Args {
    /// How long, in minutes or as a span such as 2h; up to a day
    #[arg(default_value_t = 15, value_parser = minutes)]
    minutes: u64,
}

fn minutes(typed: &str) -> Result<u64, String> {
    // A bare number is minutes here, where a span would take it for seconds.
    let minutes = if typed.contains(char::is_alphabetic) {
        typed.parse::<config::Span>().ok().map(|span| span.0.as_secs().div_ceil(60))
    } else {
        typed.parse().ok()
    };
    minutes
        .filter(|&minutes| minutes <= 24 * 60)
        .ok_or_else(|| "give up to a day, such as 30 or 2h".into())
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let cwd = here::cwd()?;
    let project = Project::find(&cwd, &out.notices);
    let folder = Places::around(&cwd, project.as_ref()).project;
    let until = time::now() + Duration::from_secs(60 * args.minutes);
    pause::set(&folder, until, &out.notices)?;
    let (tone, label, message) = match args.minutes {
        0 => (Tone::Good, "Resumed:", format!("the hooks are not paused in {}.", folder.display())),
        minutes => {
            let span = text::count(minutes as usize, "minute");
            let clock = until.strftime("%H:%M UTC");
            (
                Tone::Warning,
                "Paused:",
                format!(
                    "nothing in {} is guarded or checked for {span}, until {clock}.",
                    folder.display()
                ),
            )
        }
    };
    Entry::new("tenter", log::Kind::Pause, &format!("{label} {message}")).record(
        &project.map_or_else(|| State::of_user(&out.notices), |project| Ok(project.state))?,
    );
    out.labelled(tone, label, message);
    out.data(&serde_json::json!({"folder": folder, "paused": args.minutes > 0, "until": until}));
    Ok(Exit::Success)
}
