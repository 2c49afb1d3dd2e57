use anyhow::Result;
use config::Usage;
use project::Project;
use serde_json::json;
use setup::doctor::checked_config;

use crate::exit::Exit;
use crate::here;
use crate::output::Output;

/// List the guards' rules, each at its level in this project
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tenter rules
  tenter rules force-push        one rule, with what it catches and spares")]
pub struct Args {
    /// A rule's id
    rule: Option<String>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let settings = checked_config(Project::find(&here::cwd()?, &out.notices).as_ref())?.guard;
    let mut rules = Vec::new();
    for family in guard::FAMILIES {
        for rule in family.rules {
            let level = settings.level(rule.id).unwrap_or(rule.level);
            let data = json!({
                "id": rule.id,
                "family": family.name,
                "level": level,
                "harm": rule.harm,
                "hint": rule.instead,
                "catches": rule.catches,
                "spares": rule.spares,
            });
            rules.push((
                [rule.id.to_owned(), level.to_string(), rule.harm.to_owned()],
                rule.describe(level),
                data,
            ));
        }
    }
    for rule in &settings.custom {
        let level = settings.level(&rule.id).unwrap_or(rule.level);
        let harm = format!("run `{}`", rule.command);
        let data = json!({
            "id": rule.id,
            "family": "Custom",
            "level": level,
            "harm": harm,
            "hint": rule.message,
        });
        rules.push((
            [rule.id.clone(), level.to_string(), harm.clone()],
            format!("{level}: {harm}\n\nHint: {}", rule.message),
            data,
        ));
    }
    let Some(wanted) = args.rule else {
        let (rows, data): (Vec<_>, Vec<_>) =
            rules.into_iter().map(|(row, _, data)| (row, data)).unzip();
        out.table(&rows);
        out.data(&data);
        return Ok(Exit::Success);
    };
    let Some((_, description, data)) =
        rules.iter().find(|([id, ..], ..)| id.eq_ignore_ascii_case(&wanted))
    else {
        let near = text::closest(&wanted, rules.iter().map(|([id, ..], ..)| id.as_str()));
        let fix = near
            .map_or("`tenter rules` lists them".into(), |near| format!("did you mean `{near}`?"));
        return Err(Usage(format!("no rule is called `{wanted}`; {fix}")).into());
    };
    out.line(description);
    out.data(data);
    Ok(Exit::Success)
}
