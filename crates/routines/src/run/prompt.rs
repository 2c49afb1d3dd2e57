//! What an agent is given: its prompt, its artifacts, its model and its permissions.

use anyhow::{Result, anyhow};
use clients::claude::headless::{Permission, Request};
use formats::artifacts::{Artifact, Verdict};
use loops::{ATTEMPTS_FILE, Attempt};
use minijinja::Value;

use super::brief::Brief;
use super::folder::RunFolder;
use super::job::{Job, LONGEST_PROBLEM};
use super::results::{PlanStanding, Results};
use super::variables::{Facts, Knowledge, Variables};
use crate::routine::{ARTIFACTS, FRAME, Step, Text, find_agent, schema};

const CHECKLIST: &str = "review-checklist.md";
/// The rest of a longer artifact is left in a file for the agent to read.
const LONGEST_ARTIFACT: usize = 60_000;

/// The agent of a step, with no more tools and permissions than it needs.
pub fn request(brief: &Brief, step: &Step) -> Result<Request> {
    let Brief { kit, project, config, routine, .. } = brief;
    let role = step.agent().unwrap_or_default();
    let agent = find_agent(routine, kit, project, role).map_err(|error| anyhow!(error))?;
    let may_edit = brief.may_write(step);

    let mut allow = vec![Permission::Command("tenter check".into())];
    if may_edit {
        let commands = config.checks.iter().filter_map(|check| check.run.split("{files}").next());
        allow.extend(commands.map(|command| Permission::Command(command.trim().into())));
        allow.extend(config.routines.allow.iter().cloned().map(Permission::Rule));
    }
    allow.extend(step.allow.iter().cloned().map(Permission::Rule));

    let schema_file = match (&step.answer, brief.hands_over(step)) {
        (Some(own), _) => own.get_ref().as_str(),
        (None, Some(Artifact::Plan)) => "plan.json",
        (None, Some(Artifact::Changes)) => "changes.json",
        (None, Some(Artifact::Review)) => "review.json",
        (None, None) => "summary.json",
    };
    Ok(Request {
        model: brief.model(step).or(agent.model()),
        tools: step.tools.clone().unwrap_or_else(|| agent.tools(may_edit)),
        agent,
        may_edit,
        allow,
        refused_git: &["commit", "push"],
        schema: schema(routine.needed_file(schema_file)?)?,
    })
}

pub struct Prompter<'a> {
    pub variables: Variables<'a>,
    /// The repairs that have been tried.
    pub attempts: &'a [Attempt],
}

impl Prompter<'_> {
    /// Its size depends on the step and its artifacts, and not on how many steps came before.
    pub fn prompt(&self, step: &Step, job: &Job) -> Result<String> {
        let Variables { brief, knowledge } = self.variables;
        let mut artifacts = Vec::new();
        for name in step.reads.iter().map(Text::get_ref) {
            let mut content = self.artifact(name)?;
            if let (Knowledge::Facts(facts), Some(begun)) = (knowledge, &job.begun) {
                shorten(&mut content, facts.folder, &format!("{}/whole-{name}", begun.folder))?;
            }
            if !content.trim().is_empty() {
                artifacts.push((name.as_str(), content));
            }
        }
        let mut plan_is_edited = false;
        if let Knowledge::Facts(Facts { results, .. }) = knowledge {
            plan_is_edited = results.plan == PlanStanding::Edited;
            artifacts.extend(earlier_review(brief, step, results));
        }
        let task = brief.routine.named_file(&step.prompt_file())?;
        let task = self.variables.render(task, job, &[])?;
        let in_place = match (knowledge, job.mark) {
            (Knowledge::Facts(facts), Some(mark)) => facts.history.changed_since(mark)?,
            _ => Vec::new(),
        };
        let frame = [
            ("routine", Value::from(&brief.routine.name)),
            ("step", step.name().into()),
            ("task", task.trim().into()),
            ("artifacts", Value::from_serialize(artifacts)),
            ("problem", text::clip(&job.problem, LONGEST_PROBLEM).into()),
            ("plan_is_edited", plan_is_edited.into()),
            ("in_place", in_place.into()),
            ("why", Value::from_serialize(job.why)),
            ("scope", brief.scope_in_words(step).into()),
        ];
        Ok(self.variables.render(brief.routine.needed_file(FRAME)?, job, &frame)? + "\n")
    }

    fn artifact(&self, name: &str) -> Result<String> {
        let brief = self.variables.brief;
        match (name, self.variables.knowledge) {
            ("request", _) => Ok(brief.request()),
            ("checklist", _) => {
                let own =
                    text::read(&brief.project.root.join(clients::SETTINGS_FOLDER).join(CHECKLIST))?;
                Ok(own.unwrap_or_else(|| brief.kit.template(CHECKLIST).unwrap_or_default().into()))
            }
            (_, Knowledge::Placeholders) => Ok(format!("<{name}>")),
            (_, Knowledge::Facts(facts)) => self.artifact_of_the_run(name, facts),
        }
    }

    fn artifact_of_the_run(&self, name: &str, facts: Facts) -> Result<String> {
        let Facts { history, results, folder } = facts;
        Ok(match name {
            "diff" => history.diff()?.numbered.trim_start().into(),
            "checks" => results.checks.clone(),
            ATTEMPTS_FILE if self.attempts.is_empty() => String::new(),
            ATTEMPTS_FILE => loops::attempts_page(self.attempts),
            // This run's own, else one that was there before it.
            _ if ARTIFACTS.contains(&name) => text::read(&folder.files.path(name))?
                .or(text::read(&self.variables.brief.project.state.path(name))?)
                .unwrap_or_default(),
            step => {
                let whole = results.products.get(step).into_iter();
                let products = whole.flat_map(|whole| whole.each.iter().chain([whole]));
                products.map(|product| folder.output(product)).collect::<Result<_>>()?
            }
        })
    }
}

/// For a review that follows one that failed.
fn earlier_review(brief: &Brief, step: &Step, results: &Results) -> Option<(&'static str, String)> {
    let last = results.review.as_ref().filter(|review| review.verdict == Verdict::Fail)?;
    if !step.heal || brief.hands_over(step) != Some(Artifact::Review) {
        return None;
    }
    let reply = if results.reply.is_empty() { "Nothing." } else { &results.reply };
    Some(("last review", format!("{last}\nWhat the implementer answered:\n{reply}")))
}

/// Cuts an artifact that is too long, and leaves all of it in `file`.
fn shorten(content: &mut String, folder: &RunFolder, file: &str) -> Result<()> {
    if content.len() > LONGEST_ARTIFACT {
        folder.files.write(file, &*content)?;
        content.truncate(content.floor_char_boundary(LONGEST_ARTIFACT));
        *content += &format!("\n… Read the rest in {}", folder.files.path(file).display());
    }
    Ok(())
}
