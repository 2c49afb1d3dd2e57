//! `--dry-run`: the steps and their prompts, with nothing run and nothing written.

use anyhow::Result;
use project::Project;
use serde::Serialize;
use serde_json::Value;
use state::time;

use super::record::{Job, Record};
use super::{Options, Run};
use crate::routine::{OnFail, Step, Text};
use crate::{Kit, Routine};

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

impl Run {
    pub fn preview(
        kit: &Kit,
        project: &Project,
        routine: Routine,
        options: Options,
    ) -> Result<Preview> {
        let run = Self::new(kit, project, routine, options, Record::default())?;
        let steps = &run.routine.definition.steps;
        let healers = run.routine.healers.iter().filter(|_| steps.iter().any(|step| step.heal));
        let steps = steps
            .iter()
            .chain(healers)
            .filter(|step| !run.is_skipped(step))
            .map(|step| run.foresee(step));
        let ((dollars, time), (retries, rounds)) = (run.budget(), run.retries_and_rounds());
        let limits = format!(
            "${dollars}, {}, {retries} retries for each class, {rounds} rounds",
            time::brief(time)
        );
        Ok(Preview { limits, steps: steps.collect::<Result<_>>()? })
    }

    fn foresee(&self, step: &Step) -> Result<StepPreview> {
        let (job, mut settings) = (Job::of(step.name()), Vec::new());
        let launch = step.agent().map(|role| self.launch(step, role)).transpose()?;
        let written = |text: &Option<Text>| text.as_ref().map(|text| text.get_ref().clone());
        let mut set = |key: &str, value: Option<String>| {
            settings.extend(value.map(|it| format!("{key}: {}", it.trim())))
        };
        set(
            "if",
            self.routine.position(step.name()).is_none().then(|| "healing calls for it".into()),
        );
        set("if", written(&step.condition));
        set("for each", written(&step.for_each));
        set("agent", written(&step.agent));
        if let Some(launch) = &launch {
            set("model", launch.model.clone());
            set("tools", Some(launch.tools.join(", ")));
            set("may run", Some(launch.allow.join(", ")));
        }
        if let Some(command) = &step.command {
            let (script, values) =
                self.script(command, &job).unwrap_or_else(|_| (command.get_ref().clone(), vec![]));
            values.iter().for_each(|(name, value)| {
                set("with", Some(format!("{name}={}", text::quote(value))))
            });
            set("command", Some(script));
        }
        set("may write", step.has_work().then(|| self.scope_in_words(step)));
        for check in step.check.iter().flat_map(|which| self.checks_named(which.get_ref())) {
            set(if step.strict { "strict check" } else { "check" }, Some(check.run));
        }
        let lacking = written(&step.check).filter(|which| self.checks_named(which).is_empty());
        set(
            "check",
            lacking.map(|which| format!("the project has none for `{which}`, and a run needs one")),
        );
        for expectation in &step.expect {
            set("expect", written(&expectation.that));
            set("expect none of", written(&expectation.none));
        }
        set("on failure", step.heal.then(|| "heal".into()));
        set("then back to", written(&step.back_to));
        set(
            "if it still fails",
            (step.on_fail != OnFail::Stop).then(|| format!("{:?}", step.on_fail).to_lowercase()),
        );
        let prompt = launch.as_ref().map(|_| self.prompt(step, &job, "")).transpose()?;
        Ok(StepPreview {
            id: step.name().into(),
            settings,
            prompt,
            schema: launch.map(|launch| launch.schema),
        })
    }
}
