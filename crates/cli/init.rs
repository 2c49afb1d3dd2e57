use anyhow::Result;
use config::{CONFIG_FILE, Check, Config, When};
use serde_json::json;
use setup::review::{Change, Proposal};
use setup::{Demotion, Init, Scope};

use crate::dialogue::{self, Tried};
use crate::exit::Exit;
use crate::output::{Output, Tone};
use crate::plan::{self, Options};
use crate::{embedded, here};

/// Find this project's checks and wire the hooks into Claude Code, Codex or Copilot CLI
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter init                   Claude Code, for everyone who clones the project
  tenter init --client codex    the same for Codex; or copilot
  tenter init --local           for you alone; git sees no change
  tenter init --user            for you, in every project
  tenter init --redetect        after the project's CI or scripts have changed
  tenter init --dry-run         see the diff first

On a terminal it lets you choose among the checks, and offers to try them.
Run it again after an upgrade: it refreshes what you have not edited.")]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Look for checks again, and apply what has changed. Your own checks and edits stay
    #[arg(long)]
    redetect: bool,
}

pub fn run(Args { options, redetect }: Args, out: &Output) -> Result<Exit> {
    let cwd = here::cwd()?;
    let mut request =
        setup::Request::new(&cwd, options.scope(), &options.clients, redetect, &out.notices)?;
    // A mistake in the settings is better found before the questions than after them.
    let mut init = Init::plan(&embedded::files(), &request, &out.notices)?;
    if request.root != cwd {
        out.line(format!("The project is {}.", request.root.display()));
    }
    let mut tried = Tried::No;
    if let Some(proposal) = &mut request.proposal {
        show_proposal(proposal, out);
        if init.writes_config() && !options.dry_run && dialogue::has_person(out) {
            tried = match dialogue::review(proposal, &request.root, out) {
                Ok(tried) => tried,
                Err(error) => return given_up(error, out),
            };
            init = Init::plan(&embedded::files(), &request, &out.notices)?;
        } else if !proposal.changes.is_empty() {
            out.line("");
        }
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
    data["trust_steps"] = json!(init.trust_steps);
    out.data(&data);
    if init.plan.changes.is_empty() {
        out.line("Already set up; nothing changed.");
    }
    show_checks(init.config.as_ref(), &request, out);
    for step in &init.trust_steps {
        out.line(format!("\nLeft to you: {step}."));
    }
    if options.dry_run || init.plan.changes.is_empty() {
        return Ok(Exit::Success);
    }
    out.line("");
    if !checks.is_empty() && tried == Tried::No {
        out.line("Run `tenter check` to see how they stand.");
    }
    if request.scope == Scope::Project && init.writes_config() && !checks.is_empty() {
        out.line("Commit what `git status` shows, and everyone who clones has the same checks.");
    }
    out.line("Next: `tenter doctor` proves that the hooks work.");
    Ok(Exit::Success)
}

fn given_up(error: anyhow::Error, out: &Output) -> Result<Exit> {
    let is_prompt = error.is::<dialoguer::Error>() || error.is::<dialogue::Cancelled>();
    if !is_prompt && !process::interrupted() {
        return Err(error.context("nothing was set up"));
    }
    out.line("\nStopped. Nothing was set up or changed.");
    Ok(Exit::Failed)
}

fn show_proposal(proposal: &Proposal, out: &Output) {
    if !proposal.changes.is_empty() {
        out.line(if proposal.is_first() { "Found these checks:" } else { "What has changed:" });
    }
    for change in &proposal.changes {
        let verb = match change {
            Change::Add(_) if proposal.is_first() => "",
            Change::Add(_) => "add ",
            Change::Update { .. } => "change ",
            Change::Remove(_) => "remove ",
        };
        out.line(format!("  {verb}{}: {}", change.check().name, command(change.check())));
        let mut details = Vec::new();
        match change {
            Change::Update { was, found } => details.extend(differences(was, &found.check)),
            Change::Remove(_) => details.push("no longer found".to_owned()),
            Change::Add(_) => {}
        }
        if let Some(found) = change.found() {
            details.push(format!("from {}", found.origin));
            details.extend(found.demotion.as_ref().map(|demotion| match demotion {
                Demotion::TasksOnly(why) => format!("not at each stop: {why}"),
                Demotion::Off(why) => format!("off: {why}"),
            }));
        }
        details.iter().for_each(|detail| out.line(format!("      {detail}")));
    }
    if let Some(setup) = &proposal.setup {
        out.line(format!("A fresh worktree is prepared with `{setup}`."));
    }
    for sentence in proposal.malformed.iter().chain(&proposal.kept) {
        out.labelled(Tone::Warning, "note", sentence);
    }
}

fn differences(was: &Check, now: &Check) -> Vec<String> {
    let mut lines = Vec::new();
    if command(was) != command(now) {
        lines.push(format!("was {}", command(was)));
    }
    if was.paths != now.paths {
        lines.push(format!("paths = {:?}", now.paths.written()));
    }
    if was.when == When::Task && now.when == When::Stop {
        lines.push("now at each stop".to_owned());
    }
    lines
}

fn command(check: &Check) -> String {
    let run = text::one_line(&check.run, 200);
    if check.cwd.as_os_str().is_empty() {
        run
    } else {
        format!("{run} (in {})", check.cwd.display())
    }
}

fn show_checks(config: Option<&Config>, request: &setup::Request, out: &Output) {
    let Some(config) = config else {
        let client = request.clients.first().copied().unwrap_or_default();
        let init = setup::command_line("init", client, setup::Scope::Local);
        return out.line(format!(
            "\nThe guards now work in every folder. Run `{init}` in a project to add its checks."
        ));
    };
    if config.checks.is_empty() {
        out.line(format!(
            "\nThere are no checks, so no work is verified. Add one to {CONFIG_FILE}."
        ));
    }
    for (when, heading) in [
        (When::Stop, "\nWork is done when these pass:"),
        (When::Task, "\nOnly for tasks, routines and `tenter check`:"),
    ] {
        let checks = config.checks.iter().filter(|check| check.when == when);
        let rows: Vec<_> =
            checks.map(|check| [format!("  {}", check.name), command(check)]).collect();
        if !rows.is_empty() {
            out.line(heading);
            out.table(&rows);
        }
    }
}
