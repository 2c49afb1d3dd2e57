use std::time::Duration;

use anyhow::Result;
use effects::Places;
use project::Project;
use state::log::{self, Entry};
use state::pause::{self, Paused};
use state::{State, time};

use crate::exit::Exit;
use crate::here;
use crate::output::{Output, Tone};

/// Lift the guards and checks in this project for some minutes. An agent may not run this
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter pause                   for 15 minutes
  tenter pause 2h
  tenter pause --checks 1h       run no check for an agent, and keep the guards on
  tenter pause 0                 end the pause")]
pub struct Args {
    /// How long, in minutes or as a span such as 2h; up to a day
    #[arg(default_value_t = 15, value_parser = minutes)]
    minutes: u64,
    /// Only hold back the checks; the work is told as unverified
    #[arg(long)]
    checks: bool,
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
    let what = if args.checks { Paused::Checks } else { Paused::Everything };
    pause::set(&folder, what, until, &out.notices)?;
    let place = folder.display();
    let (tone, label, message) = if args.minutes == 0 {
        // A plain `tenter pause 0` ends either pause.
        pause::set(&folder, Paused::Checks, until, &out.notices)?;
        (Tone::Good, "Resumed:", format!("the {} are not paused in {place}.", what.noun()))
    } else {
        let span = text::count(args.minutes as usize, "minute");
        let time = format!("for {span}, until {}", until.strftime("%H:%M UTC"));
        let message = match what {
            Paused::Everything => format!("nothing in {place} is guarded or checked {time}."),
            Paused::Checks => {
                format!("no check runs for an agent in {place} {time}. The guards stay on.")
            }
        };
        (Tone::Warning, "Paused:", message)
    };
    Entry::new("tenter", log::Kind::Pause, &format!("{label} {message}")).record(
        &project.map_or_else(|| State::of_user(&out.notices), |project| Ok(project.state))?,
    );
    out.labelled(tone, label, message);
    out.data(&serde_json::json!({"folder": folder, "paused": args.minutes > 0, "until": until}));
    Ok(Exit::Success)
}
