//! What an agent is given: its prompt, its artifacts, its model and its permissions.

use anyhow::{Result, anyhow};
use clients::claude::headless::Request;
use formats::artifacts::{Artifact, Verdict};
use loops::{ATTEMPTS_FILE, Attempt};
use minijinja::Value;
use state::STATE_FOLDER;

use super::brief::Brief;
use super::folder::RunFolder;
use super::job::{Job, LONGEST_PROBLEM};
use super::permissions::Permissions;
use super::results::{PlanStanding, Results};
use super::variables::{Facts, Knowledge, Variables};
use crate::routine::{ARTIFACTS, FRAME, Step, Text, find_agent, schema};

const CHECKLIST: &str = "review-checklist.md";
/// The rest of a longer artifact is left in a file for the agent to read.
const LONGEST_ARTIFACT: usize = 60_000;

/// The agent of a step, with no more tools and permissions than it needs.
pub fn request(brief: &Brief, step: &Step) -> Result<Request> {
    let Brief { kit, project, routine, .. } = brief;
    let role = step.agent().unwrap_or_default();
    let mut agent = find_agent(routine, kit, project, role).map_err(|error| anyhow!(error))?;
    let may_edit = brief.may_write(step);

    if let Some(artifact) = brief.role(step).hands_over {
        agent.prompt = without_hand_over(&agent.prompt, artifact);
    }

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
        allow: Permissions::of(brief, step).allow,
        schema: schema(routine.needed_file(schema_file)?)?,
    })
}

/// A role's file tells it to write its hand-over file, which a run makes from its answer. So that
/// sentence goes, with the rest of its paragraph and the example that follows.
fn without_hand_over(role: &str, artifact: Artifact) -> String {
    let file = format!("{STATE_FOLDER}/{}", artifact.file());
    let mut kept = role.to_owned();
    while let Some(at) = kept.find(&file) {
        let breaks = [". ", ".\n", "\n\n", "\n- ", "\n* "].into_iter();
        let starts = breaks.filter_map(|mark| kept[..at].rfind(mark).map(|end| end + 2));
        let before = kept[..starts.max().unwrap_or(0)].trim_end();
        let rest = &kept[at..];
        let mut line_ends = rest.match_indices('\n').map(|(end, _)| &rest[end..]);
        let mut after = line_ends.find(|after| starts_block(&after[1..])).unwrap_or_default();
        if let Some(example) = after.trim_start().strip_prefix("```") {
            after = example.split_once("\n```").map_or("", |(_, after)| after);
        }
        kept = format!("{before}{after}");
    }
    kept
}

/// Whether its first line is blank, a fence, a heading or an item of a list.
fn starts_block(text: &str) -> bool {
    let marks = ["\n", "```", "#", "- ", "* ", ". "];
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    marks.iter().any(|mark| after_number.starts_with(mark))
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
        let permissions = Permissions::of(brief, step);
        let frame = [
            ("strict", permissions.is_strict.into()),
            ("listed", permissions.worth_naming().into()),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_loses_only_its_order_to_hand_over() {
        let role = "You review.\n\nSay what is wrong. Write\n`.agent-workspace/review-report.md`, \
                    in order:\n\n```text\nVerdict: FAIL\n\nWhy\n```\n\nBe brief.";
        assert_eq!(
            without_hand_over(role, Artifact::Review),
            "You review.\n\nSay what is wrong.\n\nBe brief."
        );
        let role = "1. Build it. Write .agent-workspace/changes.json\n2. Rest";
        assert_eq!(without_hand_over(role, Artifact::Changes), "1. Build it.\n2. Rest");
    }
}
