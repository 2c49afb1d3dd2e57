//! What `tenter init` asks a person at a terminal: which checks to keep, and whether to try them.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use config::When;
use dialoguer::console::Term;
use dialoguer::{Confirm, MultiSelect};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use setup::Found;
use setup::review::{self, Change, Outcome, Proposal, Report, Trials};
use state::time;

use crate::output::{Output, Tone};

const PROGRESS: &str = "{spinner} {prefix} {elapsed} {wide_msg}";

/// An agent's shell may well have a terminal, but nobody is at it.
pub fn has_person(out: &Output) -> bool {
    let is_terminal =
        io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
    let is_agents = clients::is_called_by_agent() || clients::calling_session().is_some();
    is_terminal && !is_agents && !out.json
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tried {
    Yes,
    No,
}

/// The person pressed Esc.
#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// Leaves in `proposal` what is to be written. It fails if the person gives up.
pub fn review(proposal: &mut Proposal, root: &Path, out: &Output) -> Result<Tried> {
    process::catch_interrupts()?;
    let as_found: Vec<_> = proposal.changes.iter().filter_map(Change::found).cloned().collect();
    let tried = choose(proposal).and_then(|()| offer_trials(proposal, &as_found, root, out));
    // A prompt that is cut short leaves the cursor hidden.
    let _ = Term::stderr().show_cursor();
    tried
}

fn choose(proposal: &mut Proposal) -> Result<()> {
    let is_off = |change: &Change| change.found().is_some_and(|found| found.configured().is_none());
    let is_demoted = |change: &Change| change.found().is_some_and(|found| found.demotion.is_some());
    let places = |is_listed: &dyn Fn(&Change) -> bool| -> Vec<usize> {
        (0..proposal.changes.len()).filter(|&at| is_listed(&proposal.changes[at])).collect()
    };
    let offered = places(&|change| !is_off(change));
    let mut demoted = places(&is_demoted);

    let question = if proposal.is_first() { "Keep which?" } else { "Apply which?" };
    let kept = tick(question, &proposal.changes, &offered, true)?;
    let declined: Vec<_> = offered.into_iter().filter(|at| !kept.contains(at)).collect();
    demoted.retain(|at| !declined.contains(at));
    for at in tick("Run any of these at each stop anyway?", &proposal.changes, &demoted, false)? {
        if let Some(found) = proposal.changes[at].found_mut() {
            found.demotion = None;
            found.check.when = When::Stop;
        }
    }
    let changes = std::mem::take(&mut proposal.changes).into_iter().enumerate();
    let answer = |(at, change): (_, Change)| {
        if declined.contains(&at) { change.declined() } else { Some(change) }
    };
    proposal.changes = changes.filter_map(answer).collect();
    Ok(())
}

/// Offers the changes at `places`, and returns the places of those that end up ticked.
fn tick(question: &str, changes: &[Change], places: &[usize], ticked: bool) -> Result<Vec<usize>> {
    if places.is_empty() {
        return Ok(Vec::new());
    }
    // The prompt redraws itself wrongly if a line wraps, and it counts bytes.
    let room = usize::from(Term::stderr().size().1).saturating_sub(8);
    let item = |&at: &usize| {
        let check = changes[at].check();
        let verb = if matches!(changes[at], Change::Remove(_)) { "remove " } else { "" };
        let line = text::one_line(&format!("{verb}{}: {}", check.name, check.run), 500);
        let line = text::printable(&line);
        (line[..line.floor_char_boundary(room)].to_owned(), ticked)
    };
    eprintln!();
    let chosen = MultiSelect::new()
        .with_prompt(format!("{question} (arrows move, Space ticks, Enter goes on)"))
        .items_checked(places.iter().map(item))
        .clear(false)
        .report(false)
        .interact_opt()?;
    Ok(chosen.ok_or(Cancelled)?.into_iter().map(|index| places[index]).collect())
}

fn confirm(question: &str, default: bool) -> Result<bool> {
    let question = text::printable(question);
    Ok(Confirm::new().with_prompt(question).default(default).wait_for_newline(true).interact()?)
}

fn offer_trials(
    proposal: &mut Proposal,
    as_found: &[Found],
    root: &Path,
    out: &Output,
) -> Result<Tried> {
    let runs_at_stops = |found: &Found| found.demotion.is_none() && found.check.when == When::Stop;
    if !proposal.changes.iter().filter_map(Change::found).any(runs_at_stops) {
        return Ok(Tried::No);
    }
    out.line(
        "\nA trial shows whether each check works here, and notes what fails already,\n\
         so that no agent is blamed for it. Files that a check rewrites are put back.",
    );
    if !confirm("Try them now?", true)? {
        return Ok(Tried::No);
    }
    let trials = Trials::new(root, &out.notices)?;
    let mut setup = proposal.detected_setup.clone();
    let mut cannot_start = Vec::new();
    for found in proposal.changes.iter_mut().filter_map(Change::found_mut) {
        if !runs_at_stops(found) {
            continue;
        }
        let Some(first) = as_found.iter().find(|first| first.check.name == found.check.name) else {
            continue;
        };
        if let Some(why) = review::needs_own_yes(first, root) {
            out.labelled(Tone::Warning, "careful", format!("{}: {why}", found.check.name));
            if !confirm("Try this one too?", false)? {
                continue;
            }
        }
        let mut outcome = try_one(&trials, found, out)?;
        if matches!(outcome, Outcome::CannotStart(_))
            && let Some(command) = setup.take()
            && install(&trials, &command, out)?
        {
            outcome = try_one(&trials, found, out)?;
        }
        // The person knew that it is heavy when they ticked it.
        let is_wanted_anyway = matches!(outcome, Outcome::Slow(_)) && first.demotion.is_some();
        if !is_wanted_anyway {
            found.demotion = outcome.demotion();
        }
        if matches!(outcome, Outcome::CannotStart(_)) {
            cannot_start.push(first);
        }
    }
    cannot_start.iter().for_each(|found| proposal.forget(found));
    if !cannot_start.is_empty() {
        out.line("Once the tools are installed, `tenter init --redetect` switches those on.");
    }
    out.line("");
    Ok(Tried::Yes)
}

fn try_one(trials: &Trials, found: &mut Found, out: &Output) -> Result<Outcome> {
    let began = Instant::now();
    let progress = spinner(&found.check.name);
    let Report { outcome, unmended } =
        trials.mend(found, |command| progress.set_message(shown(command)))?;
    drop(progress);
    let (tone, label, sequel) = match outcome {
        Outcome::Passed(_) => (Tone::Good, "ok     ", ""),
        Outcome::Red(_) => (Tone::Warning, "red    ", "; that is on record as old"),
        Outcome::Slow(_) => (Tone::Warning, "slow   ", ""),
        _ => (Tone::Bad, "off    ", ""),
    };
    let took = time::brief(began.elapsed());
    out.labelled(
        tone,
        label,
        format!("{} ({took}): {}{sequel}", found.check.name, outcome.reason()),
    );
    if let Some(unmended) = unmended {
        out.line(format!(
            "        Mended to `{}`. As found, {}.",
            found.check.run,
            unmended.reason()
        ));
    }
    Ok(outcome)
}

/// Whether the dependencies have been installed.
fn install(trials: &Trials, command: &str, out: &Output) -> Result<bool> {
    out.line(format!("The dependencies may be missing. `{command}` installs them."));
    if !confirm("Run that, and try again?", false)? {
        return Ok(false);
    }
    let progress = spinner("installing");
    progress.set_message(shown(command));
    let installed = trials.set_up(command);
    drop(progress);
    ensure!(!process::interrupted(), "interrupted");
    if let Err(error) = &installed {
        out.labelled(Tone::Bad, "failed ", format!("`{command}` {error:#}"));
    }
    Ok(installed.is_ok())
}

fn spinner(name: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(PROGRESS).unwrap_or_else(|_| ProgressStyle::default_spinner());
    let line = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    line.set_prefix(shown(name));
    line.enable_steady_tick(Duration::from_millis(120));
    line
}

fn shown(words: &str) -> String {
    text::printable(&text::one_line(words, 200)).into_owned()
}
