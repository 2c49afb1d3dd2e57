use anyhow::Result;
use routines::{Library, Routine};
use serde_json::{Value, json};

use crate::exit::Exit;
use crate::output::Output;
use crate::{here, output, run};

/// List, show and copy routines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter routine list
  tenter routine show feature
  tenter routine new review                    edit the built-in review for this project
  tenter routine new audit --from review       start one of your own")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the routines, with their parameters
    #[command(after_help = "Examples:\n  tenter routine list --json")]
    List,
    /// Print a routine's parameters and its file
    #[command(after_help = "Examples:\n  tenter routine show upgrade-deps")]
    Show { name: String },
    /// Copy a routine into .claude/routines/ to edit
    #[command(after_help = "Examples:\n  tenter routine new audit --from review")]
    New {
        name: String,
        /// The routine to copy [default: the one of that name, else feature]
        #[arg(long, value_name = "ROUTINE")]
        from: Option<String>,
    },
}

pub fn run(Args { action }: Args, out: &Output) -> Result<Exit> {
    let (kit, project) = (run::kit()?, here::project_or_detected(out)?);
    let library = Library::new(&kit, &project);
    let names = library.names();
    match action {
        Action::List => {
            // A broken one does not hide the rest.
            let warn = |error: &anyhow::Error| output::warn(&error.to_string());
            let mut routines: Vec<_> =
                names.iter().filter_map(|name| library.load(name).inspect_err(warn).ok()).collect();
            routines.retain(|routine| routine.definition.run_by.is_none());
            out.data(&routines.iter().map(facts).collect::<Vec<_>>());
            out.table(
                &routines
                    .iter()
                    .map(|routine| [usage(routine), routine.definition.description.clone()])
                    .collect::<Vec<_>>(),
            );
        }
        Action::Show { name } => {
            let routine = library.load(&name)?;
            let source = routine.source();
            let mut facts = facts(&routine);
            facts["source"] = json!(source.text);
            out.data(&facts);
            out.line(format!(
                "# tenter run {}\n# {}\n\n{}",
                usage(&routine),
                source.path.display(),
                source.text
            ));
        }
        Action::New { name, from } => {
            let from = from.unwrap_or_else(|| {
                if names.contains(&name) { name.clone() } else { "feature".into() }
            });
            let original = library.load(&from)?;
            let folder = library.copy(&original, &name)?;
            let needed =
                original.definition.params.iter().filter(|(_, param)| param.default.is_none());
            let needed: String = needed.map(|(name, _)| format!(" {name}=…")).collect();
            out.data(&json!({"id": name, "from": from, "folder": folder}));
            out.line(format!(
                "Copied `{from}` to {}.\n\
                 Edit it, and try it with `tenter run {name}{needed} --dry-run`.",
                folder.display()
            ));
        }
    }
    Ok(Exit::Success)
}

fn facts(routine: &Routine) -> Value {
    let definition = &routine.definition;
    let steps: Vec<_> = definition.steps.iter().map(|step| step.name()).collect();
    json!({
        "id": routine.name,
        "description": definition.description,
        "params": definition.params,
        "steps": steps,
        "path": routine.source().path,
    })
}

/// Such as `refactor path=… [aim=…]`.
fn usage(routine: &Routine) -> String {
    let mut params: Vec<_> = routine.definition.params.iter().collect();
    params.sort_by_key(|(_, param)| param.default.is_some());
    params.into_iter().fold(routine.name.clone(), |usage, (name, param)| match param.default {
        Some(_) => format!("{usage} [{name}=…]"),
        None => format!("{usage} {name}=…"),
    })
}
