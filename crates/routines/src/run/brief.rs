//! What a run was asked to do, and what that makes of each step. None of it changes meanwhile.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use config::roles::{Edit, Role, Scope};
use config::routines::Limits;
use config::{Check, Config, Usage};
use formats::artifacts::Artifact;
use project::Project;
use serde::{Deserialize, Serialize};
use state::State;
use timeline::{Change, Texts};

use super::budget::Budget;
use super::options::Options;
use super::proof::Proof;
use crate::kit::Kit;
use crate::routine::{Routine, Step, bind, find_agent};

/// In place of a role, when a model is chosen.
const EVERY_ROLE: &str = "*";
/// In place of a check's name or kind.
pub const ALL_CHECKS: &str = "all";

/// The options that a resumed run remembers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    pub params: BTreeMap<String, String>,
    limits: Limits,
    models: BTreeMap<String, String>,
    skip_review: bool,
    pub strict: bool,
}

pub struct Brief {
    pub kit: Kit,
    pub project: Project,
    pub config: Config,
    pub routine: Routine,
    pub inputs: Inputs,
    pub total: Option<Arc<Budget>>,
    /// Where costs are logged.
    pub costs: State,
    pub task: Option<String>,
    pub caller_hands_over: bool,
    pub proof: Option<Proof>,
}

impl Brief {
    /// Writes nothing. The `options` go over the `inputs` that the run had before.
    pub fn new(
        kit: &Kit,
        project: &Project,
        routine: Routine,
        options: Options,
        mut inputs: Inputs,
    ) -> Result<Self> {
        if inputs.params.is_empty() || !options.params.is_empty() {
            inputs.params.extend(options.params);
            inputs.params = bind(&routine, project, &inputs.params)?;
        }
        for (role, model) in options.models {
            if role != EVERY_ROLE {
                let agent = find_agent(&routine, kit, project, &role);
                agent.map_err(|error| Usage(format!("--model: {error}")))?;
            }
            inputs.models.insert(role.to_lowercase(), model);
        }
        inputs.limits = options.limits.or(inputs.limits);
        inputs.skip_review |= options.skip_review;
        inputs.strict |= options.strict;
        Ok(Self {
            kit: kit.clone(),
            project: project.clone(),
            config: project.config()?.clone(),
            routine,
            inputs,
            total: options.total,
            costs: options.costs_to.unwrap_or_else(|| project.state.clone()),
            task: options.task,
            caller_hands_over: options.caller_hands_over,
            proof: options.proof,
        })
    }

    /// The parameter `goal`, or else the routine's description with its parameters.
    pub fn request(&self) -> String {
        if let Some(goal) = self.inputs.params.get("goal") {
            return goal.clone();
        }
        let mut request = self.routine.definition.description.clone();
        request.extend(self.inputs.params.iter().map(|(name, value)| format!("\n{name}: {value}")));
        request
    }

    pub fn limits(&self) -> Limits {
        self.inputs.limits.or(self.routine.definition.limits.within(self.config.routines.limits))
    }

    pub fn role(&self, step: &Step) -> Role {
        step.agent().and_then(|agent| self.config.roles.get(agent)).unwrap_or_default()
    }

    /// The model that the caller, the step or the config chose, in that order.
    pub fn model(&self, step: &Step) -> Option<String> {
        self.given_model(step).or(step.model.as_ref()).cloned().or(self.role(step).model)
    }

    pub fn given_model(&self, step: &Step) -> Option<&String> {
        let models = &self.inputs.models;
        models.get(&step.agent()?.to_lowercase()).or(models.get(EVERY_ROLE))
    }

    /// What the step's answer is turned into.
    pub fn hands_over(&self, step: &Step) -> Option<Artifact> {
        if step.answer.is_some() { None } else { self.role(step).hands_over }
    }

    pub fn is_skipped(&self, step: &Step) -> bool {
        self.inputs.skip_review && self.hands_over(step) == Some(Artifact::Review)
    }

    pub fn may_write(&self, step: &Step) -> bool {
        step.has_work() && self.role(step).writes_code() && step.writes != Some(Scope::Nothing)
    }

    pub fn is_in_scope(&self, step: &Step, change: &Change, texts: &Texts) -> bool {
        let edit = Edit {
            path: &change.path,
            is_test: self.config.is_test(&change.path),
            before: texts.before.as_deref().unwrap_or_default(),
            after: texts.after.as_deref().or(change.after.is_none().then_some("")),
        };
        self.role(step).may_write(edit)
            && step.writes.as_ref().is_none_or(|scope| scope.covers(edit))
    }

    pub fn scope_in_words(&self, step: &Step) -> String {
        match (self.role(step).writes(), &step.writes) {
            (Scope::Project, Some(scope)) | (scope, None) => scope.to_string(),
            (roles, Some(own)) => format!("{own}, and of that {roles}"),
        }
    }

    /// `which` is `all`, a kind of check or the name of one.
    pub fn checks_named(&self, which: &str) -> Vec<Check> {
        let is_meant = |check: &&Check| {
            let names = [ALL_CHECKS, &check.name, &check.kind.to_string()];
            names.iter().any(|name| name.eq_ignore_ascii_case(which))
        };
        let mut checks: Vec<_> = self.config.checks.iter().filter(is_meant).cloned().collect();
        if self.routine.definition.count_tests {
            checks.iter_mut().for_each(name_passing_tests);
        }
        checks
    }
}

/// `go test` says nothing of the tests that pass unless it is asked to.
fn name_passing_tests(check: &mut Check) {
    if let Some(rest) = check.run.strip_prefix("go test")
        && !rest.contains(" -json")
    {
        check.run = format!("go test -v{rest}");
    }
}
