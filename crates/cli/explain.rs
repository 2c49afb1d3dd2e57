use anyhow::Result;
use effects::{Effects, Places, RealDisk};
use guard::Level;
use project::Project;
use serde::Serialize;
use setup::doctor::checked_config;

use crate::exit::Exit;
use crate::here;
use crate::output::{Output, Tone};

/// Show what a command would run and destroy, and what the guards would say. Nothing is run
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter explain 'rm -rf src'
  tenter explain git reset --hard
  tenter explain 'npm run db:reset' --json")]
pub struct Args {
    /// The shell text in quotes, or the words of one command
    #[arg(required = true, allow_hyphen_values = true)]
    command: Vec<String>,
}

#[derive(Serialize)]
struct Step {
    id: usize,
    /// The id of the command that runs it.
    parent: Option<usize>,
    command: String,
    cwd: String,
    effects: Vec<String>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    // Flags after the first word are the command's own, but for our `--json` after quoted text.
    let (command, json) = match &args.command[..] {
        [text] => (text.clone(), out.json),
        [text, flag] if flag == "--json" => (text.clone(), true),
        words => {
            (words.iter().map(|word| text::quote(word)).collect::<Vec<_>>().join(" "), out.json)
        }
    };
    let out = &Output { json, notices: out.notices.clone() };
    let cwd = here::cwd()?;
    let project = Project::find(&cwd, &out.notices);
    let (config, places) =
        (checked_config(project.as_ref())?, Places::around(&cwd, project.as_ref()));
    let script = shell::read(&command, &cwd);
    let effects = Effects::of(&script);
    let mut steps = Vec::new();
    for found in &effects.steps {
        let step = Step {
            id: found.command.id,
            parent: found.command.parent,
            command: script.show_command(found.command),
            cwd: script.show(&places.show(found.cwd)),
            effects: found
                .effects
                .iter()
                .map(|effect| script.show(&effect.show(&places, &RealDisk)))
                .collect(),
        };
        let indent = "  ".repeat(script.wrappers(found.command).count());
        let shown = if step.command.is_empty() {
            "(a redirection)".into()
        } else {
            text::one_line(&step.command, 200)
        };
        out.line(match &found.command.place {
            shell::Place::Remote(host) => format!("{indent}{shown}  (on {})", script.show(host)),
            shell::Place::Container(_) => format!("{indent}{shown}  (in a new container)"),
            shell::Place::Here if found.cwd != found.command.cwd => {
                format!("{indent}{shown}  (in {}, if the cd fails)", step.cwd)
            }
            shell::Place::Here if found.cwd != cwd => format!("{indent}{shown}  (in {})", step.cwd),
            shell::Place::Here => format!("{indent}{shown}"),
        });
        step.effects.iter().for_each(|effect| out.line(format!("{indent}  -> {effect}")));
        steps.push(step);
    }
    if script.garbled {
        out.line(
            "Some of this is not valid shell; the commands above are what could be made of it.",
        );
    }
    let findings = guard::explain(&effects, &places, &config, None, &out.notices);
    out.line("");
    for finding in &findings {
        let tone = if finding.level == Level::Deny { Tone::Bad } else { Tone::Warning };
        out.labelled(tone, &format!("{} ({}):", finding.level, finding.rule), &finding.message);
    }
    match findings.first() {
        Some(strictest) => out.line(format!("Hint: {}", strictest.hint)),
        None => out.labelled(Tone::Good, "pass:", "no rule objects."),
    }
    let verdict = findings.first().map_or("pass".into(), |strictest| strictest.level.to_string());
    out.data(&serde_json::json!({"verdict": verdict, "findings": findings, "commands": steps}));
    Ok(Exit::Success)
}
