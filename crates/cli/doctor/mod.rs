mod machine;
mod probes;
mod settings;

use anyhow::Result;
use project::Project;
use serde::Serialize;

use crate::output::Tone;
use crate::{Exit, Output};

/// Prove that the hooks are alive, and name the fix for each fault
#[derive(clap::Args)]
#[command(after_help = "\
Each wired hook is fired, in a scratch project, with a case that it must catch and one that it must let by.

Examples:
  tenter doctor
  tenter doctor --json")]
pub struct Args {}

#[derive(Serialize)]
struct Finding {
    id: String,
    level: Tone,
    message: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn good(&mut self, id: &str, message: impl Into<String>) {
        self.0.push(Finding {
            id: id.into(),
            level: Tone::Good,
            message: message.into(),
            fix: None,
        });
    }

    fn warning(&mut self, id: &str, message: impl Into<String>, fix: impl Into<String>) {
        self.0.push(Finding {
            id: id.into(),
            level: Tone::Warning,
            message: message.into(),
            fix: Some(fix.into()),
        });
    }

    fn fault(&mut self, id: &str, message: impl Into<String>, fix: impl Into<String>) {
        self.0.push(Finding {
            id: id.into(),
            level: Tone::Bad,
            message: message.into(),
            fix: Some(fix.into()),
        });
    }
}

pub fn run(_: Args, out: &Output) -> Result<Exit> {
    let (cwd, mut findings) = (crate::cwd()?, Findings::default());
    let project = Project::find(&cwd, &out.notices);
    let root = project
        .as_ref()
        .map_or_else(crate::init::project_root, |project| Ok(project.root.clone()))?;
    machine::examine(&cwd, project.as_ref(), &out.notices, &mut findings);
    for (scope, wired) in settings::examine(&root, &mut findings)? {
        probes::fire(scope, &wired, &mut findings)?;
    }

    let faults = findings.0.iter().filter(|finding| finding.level == Tone::Bad).count();
    out.data(&findings.0);
    for Finding { id, level, message, fix } in &findings.0 {
        let label = match level {
            Tone::Good => "ok   ",
            Tone::Warning => "warn ",
            Tone::Bad => "FAULT",
        };
        out.labelled(*level, label, format!("{id}: {message}"));
        if let Some(fix) = fix {
            out.line(format!("      Fix: {fix}"));
        }
    }
    out.line(if faults == 0 {
        "\nThe hooks are alive.".into()
    } else {
        format!("\n{} to fix.", text::count(faults, "fault"))
    });
    Ok(if faults == 0 { Exit::Success } else { Exit::Failed })
}
