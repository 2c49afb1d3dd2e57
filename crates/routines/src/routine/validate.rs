//! The mistakes in a routine that can be found before anything is spent, each with its line.

use anyhow::{Result, ensure};
use config::toml_file::FileError;
use minijinja::ErrorKind::{UnknownFilter, UnknownFunction, UnknownTest};
use project::Project;

use super::agents::find_agent;
use super::vocabulary::{ARTIFACTS, DIFF_FIELDS, FACTS, LOCALS, STEP_FIELDS, variable};
use super::{Expectation, Routine, Source, Step, Text, schema, unknown};
use crate::kit::Kit;
use crate::template::{self, Syntax};

pub struct Validator<'r> {
    pub routine: &'r Routine,
}

impl Validator<'_> {
    pub fn validate(&self, kit: &Kit, project: &Project) -> Result<()> {
        let mut known = FACTS.to_vec();
        for name in self.routine.definition.params.keys() {
            self.declare(name, &mut known)?;
        }
        self.routine
            .definition
            .base
            .iter()
            .try_for_each(|base| self.check(&self.routine.piece(base), Syntax::Template, &known))?;
        for step in &self.routine.definition.steps {
            self.check_parts(step)?;
            self.check_templates(step, &known)?;
            if let Some(agent) = &step.agent {
                find_agent(self.routine, kit, project, agent.get_ref())
                    .map_err(|error| self.routine.piece(agent).mistake(error))?;
            }
            self.declare(&step.name, &mut known)?;
        }
        for (program, version) in &self.routine.definition.requires {
            let is_version =
                version.get_ref().chars().all(|c| c.is_ascii_digit() || ">= .*".contains(c));
            let advice = format!(
                "give the oldest version of {program} that will do, such as \"1.2\", or \"*\""
            );
            ensure!(is_version, self.routine.piece(version).mistake(advice));
        }
        self.routine.definition.report.iter().try_for_each(|report| {
            self.check(self.routine.named_file(report)?, Syntax::Template, &known)
        })
    }

    /// Parameters and steps become variables, so they share one set of names.
    fn declare<'a>(&self, name: &'a Text, known: &mut Vec<&'a str>) -> Result<()> {
        let (word, place) = (name.get_ref().as_str(), self.routine.piece(name));
        let is_word = word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        ensure!(
            is_word,
            place.mistake(format!("`{word}` is no name; use ASCII letters, digits, - and _"))
        );
        let reserved = LOCALS.into_iter().chain(self.routine.healers.iter().map(Step::name));
        let is_taken =
            known.iter().copied().chain(reserved).any(|taken| variable(taken) == variable(word));
        ensure!(!is_taken, place.mistake(format!("the name `{word}` is taken; choose another")));
        known.push(word);
        Ok(())
    }

    fn check_parts(&self, step: &Step) -> Result<()> {
        let for_agent = step.prompt.is_some()
            || step.answer.is_some()
            || step.model.is_some()
            || step.tools.is_some();
        let for_agent = for_agent || !step.reads.is_empty() || !step.allow.is_empty();
        let is_earlier = |name: &Text| {
            self.routine
                .position(name.get_ref())
                .is_some_and(|at| Some(at) < self.routine.position(step.name()))
        };
        let mistakes = [
            (
                !step.has_work() && step.check.is_none() && step.expect.is_empty(),
                "needs an `agent`, a `command` or a `check`",
            ),
            (
                step.agent.is_some() && step.command.is_some(),
                "has both an `agent` and a `command`; make two steps",
            ),
            (for_agent && step.agent.is_none(), "has settings for an agent, but no `agent`"),
            (step.strict && step.check.is_none(), "is `strict`, but has no `check`"),
            (
                step.back_to.is_some() && (!step.heal || step.for_each.is_some()),
                "has `back_to`, which needs `heal` and no `for_each`",
            ),
            (
                step.back_to.as_ref().is_some_and(|name| !is_earlier(name)),
                "has a `back_to` that names no earlier step",
            ),
            (
                step.expect.iter().any(|expect| expect.that.is_some() == expect.none.is_some()),
                "needs either `that` or `none` in each `expect`",
            ),
        ];
        match mistakes.into_iter().find(|(is_made, _)| *is_made) {
            Some((_, what)) => Err(self
                .routine
                .piece(&step.name)
                .mistake(format!("the step `{}` {what}", step.name()))
                .into()),
            None => Ok(()),
        }
    }

    fn check_templates(&self, step: &Step, known: &[&str]) -> Result<()> {
        step.condition.iter().chain(&step.for_each).try_for_each(|code| {
            self.check(&self.routine.piece(code), Syntax::Expression, known)
        })?;
        let known = &[known, if step.for_each.is_some() { &["item"] } else { &[] }].concat();
        step.command.iter().chain(&step.after_undo).try_for_each(|command| {
            self.check(&self.routine.piece(command), Syntax::Template, known)
        })?;
        if step.agent.is_some() {
            self.check(self.routine.named_file(&step.prompt_file())?, Syntax::Template, known)?;
        }
        step.answer.iter().try_for_each(|file| schema(self.routine.named_file(file)?).map(drop))?;
        let earlier = self
            .routine
            .definition
            .steps
            .iter()
            .map(Step::name)
            .take_while(|&name| name != step.name());
        let artifacts: Vec<_> = ARTIFACTS.into_iter().chain(earlier).collect();
        if let Some(name) =
            step.reads.iter().find(|name| !artifacts.contains(&name.get_ref().as_str()))
        {
            return Err(self
                .routine
                .piece(name)
                .mistake(unknown("artifact", name.get_ref(), artifacts))
                .into());
        }
        let known = &[known, &LOCALS[1..]].concat();
        for Expectation { that, none, otherwise, .. } in &step.expect {
            that.iter().chain(none).try_for_each(|code| {
                self.check(&self.routine.piece(code), Syntax::Expression, known)
            })?;
            self.check(&self.routine.piece(otherwise), Syntax::Template, known)?;
        }
        Ok(())
    }

    fn check(&self, source: &Source, syntax: Syntax, known: &[&str]) -> Result<()> {
        let known: Vec<_> = known.iter().copied().map(variable).collect();
        let used =
            template::variables(&source.text, syntax).map_err(|error| source.blame(error))?;
        let misspelt = |what: &str, name: &str, known: Vec<&str>| {
            let holds = |code: &str| {
                code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
            };
            let line = source
                .text
                .lines()
                .position(|line| line.split('{').skip(1).any(holds))
                .unwrap_or(0);
            Err(FileError::new(&source.path, source.line + line, unknown(what, name, known)).into())
        };
        if let Some(name) = used.iter().filter(|name| !known.contains(name)).min() {
            return misspelt("variable", name, known.iter().map(String::as_str).collect());
        }
        // A field that is not there is false, so that a step would be skipped without a word.
        for (name, field) in
            template::fields(&source.text, syntax).map_err(|error| source.blame(error))?
        {
            let is_step = name == "this"
                || self.routine.definition.steps.iter().any(|step| variable(step.name()) == name);
            let fields = match name.as_str() {
                "diff" => DIFF_FIELDS,
                _ if is_step => STEP_FIELDS,
                _ => continue,
            };
            if !fields.contains(&field.as_str()) {
                return misspelt("field", &field, fields.to_vec());
            }
        }
        // Filters are looked up only when they run.
        let variables =
            used.into_iter().map(|name| (name.clone(), template::placeholder(&name))).collect();
        let error = match syntax {
            Syntax::Expression => template::evaluate(&source.text, &variables).err(),
            Syntax::Template => template::render(&source.text, &variables).err(),
        };
        let error = error
            .filter(|error| matches!(error.kind(), UnknownFilter | UnknownTest | UnknownFunction));
        error.map_or(Ok(()), |error| Err(source.blame(error).into()))
    }
}
