//! Whole-process times of every hook and command. `docs/benchmarks.md` has the method and the
//! figures.

mod everything;
mod looks;
mod per_call;
mod reading_call;
mod reports;
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/suite/support/mod.rs"]
mod support;

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use clap::Parser;

#[derive(Parser)]
struct Options {
    /// Another PreToolUse hook to time beside ours, as a command; ratios are to the first
    #[arg(long)]
    peer: Vec<String>,
    /// JSON lines with a `command` each, in place of the built-in everyday ones. They are never run
    #[arg(long)]
    commands: Option<PathBuf>,
    /// Only the hooks that run on every call
    #[arg(long)]
    per_call_only: bool,
    /// Only what a reading call waits for
    #[arg(long, conflicts_with_all = ["per_call_only", "report_only"])]
    reading_call_only: bool,
    /// Only `tenter report`
    #[arg(long, conflicts_with = "per_call_only")]
    report_only: bool,
    /// Leave the project of that report on disk, for a profiler
    #[arg(long, requires = "report_only")]
    keep: bool,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    if options.report_only {
        return reports::report(options.keep);
    }
    reading_call::report(&options);
    if options.reading_call_only {
        return;
    }
    per_call::report(&options);
    if !options.per_call_only {
        looks::report();
        everything::report();
        reports::report(false);
    }
}

/// From spawn to exit, in milliseconds.
fn time(command: &mut Command, input: &str) -> f64 {
    time_at_once(std::slice::from_mut(command), input)
}

/// From the first spawn to the last exit. The input waits in files, so that feeding it is not timed.
fn time_at_once(commands: &mut [Command], input: &str) -> f64 {
    for command in commands.iter_mut() {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        command.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
    }
    let start = Instant::now();
    let children: Vec<_> = commands.iter_mut().map(|command| command.spawn().unwrap()).collect();
    let statuses: Vec<_> = children.into_iter().map(|mut child| child.wait().unwrap()).collect();
    let elapsed = start.elapsed();
    for (command, status) in commands.iter().zip(statuses) {
        // A failure would time the wrong thing. 3 says that something waits for a person.
        assert!(matches!(status.code(), Some(0 | 3)), "{command:?}: {status}");
    }
    elapsed.as_secs_f64() * 1000.0
}

fn percentile(times: &mut [f64], percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() * percent / 100]
}
