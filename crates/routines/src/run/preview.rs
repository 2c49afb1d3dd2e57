//! `--dry-run`: the steps and their prompts, with nothing run and nothing written.

use anyhow::Result;
use clients::claude::headless::{Permission, Request};
use serde::Serialize;
use serde_json::Value;

use super::brief::Brief;
use super::budget::{Budget, Used};
use super::job::Job;
use super::permissions::Permissions;
use super::prompt::{self, Prompter};
use super::variables::Variables;
use crate::routine::{OnFail, Step, Text};

#[derive(Debug, Serialize)]
pub struct Preview {
    /// The run's limits, in words.
    pub limits: String,
    pub steps: Vec<StepPreview>,
}

#[derive(Debug, Serialize)]
pub struct StepPreview {
    pub id: String,
    /// What it does, a line for each setting.
    pub settings: Vec<String>,
    pub prompt: Option<String>,
    /// Of an agent's answer.
    pub schema: Option<Value>,
}

impl Preview {
    pub(super) fn of(brief: &Brief) -> Result<Self> {
        let mut steps: Vec<_> = brief.routine.definition.steps.iter().collect();
        if steps.iter().any(|step| step.heal) {
            steps.extend(&brief.routine.healers);
        }
        steps.retain(|step| !brief.is_skipped(step));
        Ok(Self {
            limits: Budget::new(brief.limits(), Used::default(), None).to_string(),
            steps: steps.into_iter().map(|step| foresee(brief, step)).collect::<Result<_>>()?,
        })
    }
}

fn foresee(brief: &Brief, step: &Step) -> Result<StepPreview> {
    let request = step.agent().map(|_| prompt::request(brief, step)).transpose()?;
    let prompter = Prompter { variables: Variables::before_the_run(brief), attempts: &[] };
    let prompt = step.agent().map(|_| prompter.prompt(step, &Job::of(step.name()))).transpose()?;
    let mut settings = Settings::default();
    settings.add_work(brief, step, request.as_ref());
    settings.add_verification(brief, step);
    Ok(StepPreview {
        id: step.name().into(),
        settings: settings.lines,
        prompt,
        schema: request.map(|request| request.schema),
    })
}

#[derive(Default)]
struct Settings {
    lines: Vec<String>,
}

impl Settings {
    fn add(&mut self, key: &str, value: &str) {
        self.lines.push(format!("{key}: {}", value.trim()));
    }

    fn add_written(&mut self, key: &str, value: &Option<Text>) {
        if let Some(value) = value {
            self.add(key, value.get_ref());
        }
    }

    fn add_script(&mut self, key: &str, brief: &Brief, command: &Text) {
        let (script, values) = Variables::before_the_run(brief)
            .script(command, &Job::default())
            .unwrap_or_else(|_| (command.get_ref().clone(), Vec::new()));
        for (name, value) in values {
            self.add("with", &format!("{name}={}", text::quote(&value)));
        }
        self.add(key, &script);
    }

    fn add_work(&mut self, brief: &Brief, step: &Step, request: Option<&Request>) {
        if brief.routine.is_healer(step) {
            self.add("if", "healing calls for it");
        }
        self.add_written("if", &step.condition);
        self.add_written("for each", &step.for_each);
        self.add_written("agent", &step.agent);
        if let Some(request) = request {
            if let Some(model) = &request.model {
                self.add("model", model);
            }
            self.add("tools", &request.tools.join(", "));
            let permissions = Permissions::of(brief, step);
            let mut allow: Vec<_> = permissions.listed.iter().map(Permission::to_string).collect();
            if !permissions.is_strict {
                allow.insert(0, "any local command that the guards pass".into());
            }
            self.add("may run", &allow.join(", "));
        }
        if let Some(command) = &step.command {
            self.add_script("command", brief, command);
        }
        if step.has_work() {
            self.add("may write", &brief.scope_in_words(step));
        }
    }

    fn add_verification(&mut self, brief: &Brief, step: &Step) {
        if let Some(which) = step.check.as_ref().map(Text::get_ref) {
            let checks = brief.checks_named(which);
            for check in &checks {
                self.add(if step.strict { "strict check" } else { "check" }, &check.run);
            }
            if checks.is_empty() {
                let lack = format!("the project has none for `{which}`, and a run needs one");
                self.add("check", &lack);
            }
        }
        for expectation in &step.expect {
            self.add_written("expect", &expectation.that);
            self.add_written("expect none of", &expectation.none);
        }
        if step.heal {
            self.add("on failure", "heal");
        }
        self.add_written("then back to", &step.back_to);
        if step.on_fail != OnFail::Stop {
            self.add("if it still fails", &step.on_fail.to_string());
        }
        if let Some(command) = &step.after_undo {
            self.add_script("after a rollback", brief, command);
        }
    }
}
