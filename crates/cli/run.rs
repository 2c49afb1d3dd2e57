use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use config::{Span, Usage};
use project::handover::CONTEXT_FILE;
use routines::{Cause, Dollars, Kit, Library, Limits, Options, Outcome, Preview, Run};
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
        ..Options::default()
    };
    let routine = || Library::new(&kit, &project).load(args.routine.as_deref().unwrap_or_default());
    if args.dry_run {
        preview(&Run::preview(&kit, &project, routine()?, options)?, out);
        return Ok(Exit::Success);
    }
    let run = match args.resume {
        true => Run::resume(&kit, &project, args.routine.as_deref(), options)?,
        false => {
            let routine = routine()?;
            if let Some(command) = &routine.definition.run_by {
                bail!(Usage(format!("`{}` is a part of `{command}`; run that", routine.name)));
            }
            Run::start(&kit, &project, routine, options)?
        }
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
    notes.iter().for_each(|note| aside(Tone::Warning, "note:", note));
    let spent = format!(
        "{id}, {}, ${dollars:.2}",
        time::brief(std::time::Duration::from_secs_f64(*seconds))
    );
    let Some(stop) = stop else {
        aside(Tone::Good, "succeeded:", &spent);
        return Exit::Success;
    };
    if stop.cause == Cause::Failed {
        aside(Tone::Bad, "failed:", &format!("{}\n{spent}", stop.reason));
        return Exit::Failed;
    }
    let (context, resume) = (folder.join(CONTEXT_FILE), format!("Then: tenter run {id} --resume"));
    let story = format!(
        "{}\n{}\n{resume}\nThe story is in {} ({spent}).",
        stop.reason,
        stop.next_step,
        context.display()
    );
    aside(Tone::Bad, &format!("stopped ({}):", stop.cause), &story);
    if stop.cause.needs_person() { Exit::NeedsPerson } else { Exit::Failed }
}
