use anyhow::Result;
use routines::costs::{self, Spent};
use state::time;
use state::time::{DAY, Timestamp};

use crate::exit::Exit;
use crate::here;
use crate::output::Output;

/// Show what routines have cost, and why they stopped
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter costs
  tenter costs --days 7 --json")]
pub struct Args {
    /// Only the last so many days [default: all that the log holds]
    #[arg(long)]
    days: Option<u16>,
}

pub fn run(Args { days }: Args, out: &Output) -> Result<Exit> {
    let start = days
        .and_then(|days| time::now().checked_sub(DAY * days.into()).ok())
        .unwrap_or(Timestamp::MIN);
    let costs = costs::since(&here::project_or_detected(out)?.state, start)?;
    out.data(&costs);
    if costs.total.calls == 0 && costs.successes == 0 && costs.stops.is_empty() {
        out.line("No run is logged.");
        return Ok(Exit::Success);
    }
    let mut rows =
        vec![["", "", "calls", "retries", "tokens in", "tokens out", "dollars"].map(String::from)];
    for (group, sums) in
        [("routine", &costs.by_routine), ("role", &costs.by_role), ("model", &costs.by_model)]
    {
        let mut sums: Vec<_> = sums.iter().collect();
        sums.sort_by(|a, b| b.1.dollars.total_cmp(&a.1.dollars));
        rows.extend(
            sums.into_iter()
                .enumerate()
                .map(|(at, (name, spent))| row(if at == 0 { group } else { "" }, name, spent)),
        );
    }
    rows.push(row("total", "", &costs.total));
    out.table(&rows);
    let stops: Vec<_> =
        costs.stops.iter().map(|(cause, count)| format!("{cause} {count}")).collect();
    let stops = if stops.is_empty() { "none".into() } else { stops.join(", ") };
    out.line(format!("\nSucceeded: {}. Stops by cause: {stops}.", costs.successes));
    Ok(Exit::Success)
}

fn row(group: &str, name: &str, spent: &Spent) -> [String; 7] {
    let [calls, retries, input, output] =
        [spent.calls, spent.retries, spent.input_tokens, spent.output_tokens]
            .map(|count| count.to_string());
    [group.into(), name.into(), calls, retries, input, output, format!("{:.4}", spent.dollars)]
}
