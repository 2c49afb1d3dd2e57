//! What an agent is given: its prompt, its artifacts, its model and its permissions.

use anyhow::{Context, Result, anyhow};
use config::roles::{Role, Scope};
use formats::artifacts::Artifact;
use loops::ATTEMPTS_FILE;
use minijinja::Value;

use super::Run;
use super::record::{Job, Product};
use crate::agent::{Agent, Launch};
use crate::routine::{FRAME, Source, Step, Text, schema};

/// What `reads` may name, besides an earlier step.
pub const ARTIFACTS: [&str; 8] = [
    "request",
    "diff",
    "checks",
    "checklist",
    Artifact::Plan.file(),
    Artifact::Changes.file(),
    Artifact::Review.file(),
    ATTEMPTS_FILE,
];
pub const OUTPUT: &str = "output.txt";
const CHECKLIST: &str = "review-checklist.md";
/// The rest of a longer artifact is left in a file for the agent to read.
const LONGEST_ARTIFACT: usize = 60_000;
pub const LONGEST_PROBLEM: usize = 8_000;

impl Run {
    pub(super) fn role(&self, step: &Step) -> Role {
        step.agent().and_then(|agent| self.config.roles.get(agent)).unwrap_or_default()
    }

    pub(super) fn may_write(&self, step: &Step) -> bool {
        step.has_work() && self.role(step).writes_code() && step.writes != Some(Scope::Nothing)
    }

    /// What the step's answer is turned into.
    pub(super) fn hands_over(&self, step: &Step) -> Option<Artifact> {
        self.role(step).hands_over.filter(|_| step.answer.is_none())
    }

    pub(super) fn is_skipped(&self, step: &Step) -> bool {
        self.record.skip_review && self.hands_over(step) == Some(Artifact::Review)
    }

    pub(super) fn scope_in_words(&self, step: &Step) -> String {
        match (self.role(step).writes(), &step.writes) {
            (Scope::Project, Some(scope)) | (scope, None) => scope.to_string(),
            (roles, Some(own)) => format!("{own}, and of that {roles}"),
        }
    }

    pub(super) fn launch(&self, step: &Step, role: &str) -> Result<Launch> {
        let agent = Agent::find(&self.kit, &self.project, &self.routine, role)
            .map_err(|error| anyhow!(error))?;
        let given =
            self.record.models.get(&role.to_lowercase()).or(self.record.models.get("*")).cloned();
        let model = given.or(step.model.clone()).or(self.role(step).model).or(agent.model());
        let may_edit = self.may_write(step);
        let mut allow = vec!["Bash(tenter check *)".to_owned()];
        if may_edit {
            let commands =
                self.config.checks.iter().filter_map(|check| check.run.split("{files}").next());
            allow.extend(commands.map(|command| format!("Bash({} *)", command.trim())));
            allow.extend(self.config.routines.allow.clone());
        }
        allow.extend(step.allow.clone());
        let usual = match self.hands_over(step) {
            Some(Artifact::Plan) => "plan.json",
            Some(Artifact::Changes) => "changes.json",
            Some(Artifact::Review) => "review.json",
            None => "summary.json",
        };
        let schema =
            schema(self.shared(step.answer.as_ref().map_or(usual, |file| file.get_ref()))?)?;
        let tools = step.tools.clone().unwrap_or_else(|| agent.tools(may_edit));
        Ok(Launch { agent, model, tools, allow, may_edit, schema })
    }

    fn shared(&self, file: &str) -> Result<&Source> {
        self.routine.file(file).with_context(|| format!("the routine has no file {file}"))
    }

    /// Its size depends on the step and its artifacts, and not on how many steps came before.
    pub(super) fn prompt(&self, step: &Step, job: &Job, folder: &str) -> Result<String> {
        let mut artifacts = Vec::new();
        for name in step.reads.iter().map(Text::get_ref) {
            let mut content =
                if self.id.is_empty() { self.foreseen(name)? } else { self.artifact(name)? };
            if content.len() > LONGEST_ARTIFACT && !self.id.is_empty() {
                let (file, end) = (
                    format!("{folder}/whole-{name}"),
                    content.floor_char_boundary(LONGEST_ARTIFACT),
                );
                self.folder.write(&file, &content)?;
                content.replace_range(
                    end..,
                    &format!("\n… Read the rest in {}", self.folder.path(&file).display()),
                );
            }
            artifacts.extend((!content.trim().is_empty()).then_some((name, content)));
        }
        let task = self.render(self.routine.named_file(&step.prompt_file())?, job, [])?;
        let frame = [
            ("routine", Value::from(&self.routine.name)),
            ("step", step.name().into()),
            ("task", task.trim().into()),
            ("artifacts", Value::from_serialize(artifacts)),
            ("problem", text::clip(&job.problem, LONGEST_PROBLEM).into()),
            ("in_place", self.changed_since(job.mark.unwrap_or(usize::MAX))?.into()),
            ("why", Value::from_serialize(job.why)),
            ("scope", self.scope_in_words(step).into()),
        ];
        Ok(self.render(self.shared(FRAME)?, job, frame)? + "\n")
    }

    fn foreseen(&self, name: &str) -> Result<String> {
        if ["request", "checklist"].contains(&name) {
            self.artifact(name)
        } else {
            Ok(format!("<{name}>"))
        }
    }

    fn artifact(&self, name: &str) -> Result<String> {
        Ok(match name {
            "request" => self.request(),
            "diff" => self.diff()?.numbered.trim_start().into(),
            "checks" => self.record.checks.clone(),
            "checklist" => text::read(&self.project.root.join(".claude").join(CHECKLIST))?
                .unwrap_or_else(|| self.kit.template(CHECKLIST).unwrap_or_default().into()),
            ATTEMPTS_FILE if self.record.healing.attempts.is_empty() => String::new(),
            ATTEMPTS_FILE => loops::attempts_page(&self.record.healing.attempts),
            // This run's own, else one that was there before it.
            _ if ARTIFACTS.contains(&name) => text::read(&self.folder.path(name))?
                .or(text::read(&self.project.state.path(name))?)
                .unwrap_or_default(),
            _ => {
                let products = self
                    .record
                    .products
                    .get(name)
                    .into_iter()
                    .flat_map(|it| it.each.iter().chain([it]));
                products.map(|product| self.output(product)).collect::<Result<_>>()?
            }
        })
    }

    pub(super) fn output(&self, product: &Product) -> Result<String> {
        let file = format!("{}/{OUTPUT}", product.folder);
        let bytes = if product.folder.is_empty() { None } else { self.folder.read(&file)? };
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    }

    /// The parameter `goal`, or else the routine's description with its parameters.
    pub(super) fn request(&self) -> String {
        let Run { routine, record, .. } = self;
        let with_params = || {
            let params = record.params.iter().map(|(name, value)| format!("\n{name}: {value}"));
            routine.definition.description.clone() + &params.collect::<String>()
        };
        record.params.get("goal").cloned().unwrap_or_else(with_params)
    }
}
