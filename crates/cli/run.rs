use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use config::{Span, Usage};
use project::handover::CONTEXT_FILE;
use routines::{Cause, Dollars, Kit, Library, Limits, Options, Outcome, Preview, Run, Stop};
use state::time;

use crate::exit::Exit;
use crate::live::Live;
use crate::output::{Output, Tone, aside};
use crate::{embedded, here};

/// Run a routine: agents do the work, and checks decide what happens next
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter run feature goal='Add a --csv flag to the export command'
  tenter run review base=main
  tenter run add-tests file=src/cart.py --dry-run
  tenter run feature goal='Cache the prices' --stop-after plan
  tenter run feature --resume --budget 20

`tenter routine list` names the routines and their parameters.")]
pub struct Args {
    /// The routine; with --resume, also the id of a run
    #[arg(required_unless_present = "resume")]
    routine: Option<String>,
    #[arg(value_name = "NAME=VALUE")]
    params: Vec<String>,
    /// Go on with the routine's latest run, repeating no finished step
    #[arg(long)]
    resume: bool,
    /// Print the steps and their prompts, and run nothing
    #[arg(long, conflicts_with = "resume")]
    dry_run: bool,
    /// The most to spend [default: 10]
    #[arg(long, value_name = "DOLLARS")]
    budget: Option<Dollars>,
    /// The longest to run, such as 20m [default: 1h]
    #[arg(long, value_name = "SPAN")]
    time: Option<Span>,
    /// Retries for each class of failure [default: 3]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// Rounds of healing, all classes together [default: 5]
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// The model of one role, such as fixer=sonnet, or of all; may be repeated
    #[arg(long, value_name = "[ROLE=]MODEL")]
    model: Vec<String>,
    /// Leave out the reviewer's step
    #[arg(long)]
    skip_review: bool,
    /// Stop once this step is done, such as `plan`, for you to edit the plan and resume
    #[arg(long, value_name = "STEP")]
    stop_after: Option<String>,
}

pub fn kit() -> Result<Kit> {
    Ok(Kit {
        templates: embedded::files().templates,
        settings: setup::wiring::absolute(&embedded::files(), "run")?,
        bin_folder: setup::wiring::binaries_folder()?,
    })
}

/// Each `--model`, by role.
pub fn models(choices: &[String]) -> BTreeMap<String, String> {
    let pairs = choices.iter().map(|choice| choice.split_once('=').unwrap_or(("*", choice)));
    pairs.map(|(role, model)| (role.into(), model.into())).collect()
}

pub fn run(mut args: Args, out: &Output) -> Result<Exit> {
    args.params.extend(args.routine.take_if(|word| args.resume && word.contains('=')));
    let (kit, project) = (kit()?, here::project_or_detected(out)?);
    let mut params = BTreeMap::new();
    for word in &args.params {
        let unnamed =
            || Usage(format!("`{word}` is not NAME=VALUE; `tenter routine list` shows the names"));
        let (name, value) = word.split_once('=').ok_or_else(unnamed)?;
        ensure!(
            params.insert(name.to_owned(), value.to_owned()).is_none(),
            Usage(format!("`{name}` is given twice"))
        );
    }
    let Args { budget: dollars, time, retries, rounds, skip_review, .. } = args;
    let options = Options {
        params,
        limits: Limits { dollars, time, retries, rounds, parallel: None },
        models: models(&args.model),
        skip_review,
        stop_after: args.stop_after.clone(),
        ..Options::default()
    };
    let routine = || Library::new(&kit, &project).load(args.routine.as_deref().unwrap_or_default());
    if args.dry_run {
        preview(&Run::preview(&kit, &project, routine()?, options)?, out);
        return Ok(Exit::Success);
    }
    let run = if args.resume {
        Run::resume(&kit, &project, args.routine.as_deref(), options)?
    } else {
        let routine = routine()?;
        if let Some(command) = &routine.definition.run_by {
            bail!(Usage(format!("`{}` is a part of `{command}`; run that", routine.name)));
        }
        Run::start(&kit, &project, routine, options)?
    };
    process::catch_interrupts()?;
    let live = Live::default();
    let outcome = run.finish(&|progress| live.show(progress))?;
    drop(live);
    Ok(conclude(&outcome, out))
}

fn preview(preview: &Preview, out: &Output) {
    out.data(preview);
    out.line(format!(
        "Limits: {}. Words in <angle brackets> are known only during a run.",
        preview.limits
    ));
    for step in &preview.steps {
        out.labelled(Tone::Good, &format!("\n{}", step.id), "");
        step.settings
            .iter()
            .for_each(|setting| out.line(format!("  {}", setting.replace('\n', "\n    "))));
        step.schema.iter().for_each(|schema| out.line(format!("  answer: {schema}")));
        step.prompt
            .iter()
            .flat_map(|prompt| prompt.lines())
            .for_each(|line| out.line(format!("  | {line}").trim_end()));
    }
}

/// Stdout gets the report alone, so that it can go into a file.
fn conclude(outcome: &Outcome, out: &Output) -> Exit {
    let Outcome { id, folder, stop, dollars, seconds, report, notes, .. } = outcome;
    out.data(outcome);
    report.iter().for_each(|report| out.line(report));
    let tell_notes = || notes.iter().for_each(|note| aside(Tone::Warning, "note:", note));
    let spent = format!("{id}, {}, ${dollars:.2}", time::brief(Duration::from_secs_f64(*seconds)));
    let Some(Stop { cause, reason, next_step, .. }) = stop else {
        tell_notes();
        aside(Tone::Good, "succeeded:", &spent);
        return Exit::Success;
    };
    let advice = format!("{reason}\n{next_step}\nThen: tenter run {id} --resume");
    let exit = match cause {
        Cause::Failed => {
            aside(Tone::Bad, "failed:", &format!("{reason}\n{spent}"));
            Exit::Failed
        }
        Cause::Paused => {
            aside(Tone::Good, "paused:", &advice);
            Exit::Success
        }
        _ => {
            let context = folder.join(CONTEXT_FILE);
            let story = format!("{advice}\nThe story is in {} ({spent}).", context.display());
            aside(Tone::Bad, &format!("stopped ({cause}):"), &story);
            if cause.needs_person() { Exit::NeedsPerson } else { Exit::Failed }
        }
    };
    // Why it stopped comes first.
    tell_notes();
    exit
}
