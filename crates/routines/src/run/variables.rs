//! What templates and expressions see: parameters, earlier steps and facts about the tree.

use std::collections::BTreeMap;

use anyhow::Result;
use config::Globs;
use minijinja::{Value, context};
use timeline::{Change, Snapshot};

use super::Run;
use super::record::{Job, Product};
use crate::diff::Diff;
use crate::ledger::kept;
use crate::routine::{Source, Text, variable};
use crate::template::{self, Variables};

/// What every template may use, besides the parameters and the earlier steps.
pub const FACTS: [&str; 4] = ["diff", "files", "suppressions", "time"];
pub const DIFF_FIELDS: &[&str] = &["text", "added", "files"];
pub const STEP_FIELDS: &[&str] = &[
    "ran", "ok", "problem", "item", "answer", "page", "changed", "passed", "passing", "output",
    "lines", "each",
];

impl Run {
    /// The starting tree against the tree now, for the files that this run had a hand in.
    pub(super) fn own_changes(&self) -> Result<Vec<Change>> {
        let own = self.record.ledger.paths(0, |_| true);
        if own.is_empty() {
            return Ok(Vec::new());
        }
        let mut changes =
            self.tree.changes(&kept(&self.tree, &self.record.start)?, &self.look()?.1)?;
        changes.retain(|change| own.contains(change.path.as_str()));
        Ok(changes)
    }

    fn diff_changes(&self) -> Result<Vec<Change>> {
        match &self.record.base {
            Some(commit) => self.tree.changes(&Snapshot::of_commit(commit), &self.look()?.1),
            None => self.own_changes(),
        }
    }

    pub(super) fn diff(&self) -> Result<Diff> {
        Diff::of(&self.tree, &self.diff_changes()?)
    }

    pub(super) fn render<const N: usize>(
        &self,
        source: &Source,
        job: &Job,
        more: [(&str, Value); N],
    ) -> Result<String> {
        let variables = self.variables(source, false, job, more)?;
        match template::render(&source.text, &variables) {
            // A placeholder does not fit everywhere that its value will.
            Err(_) if self.id.is_empty() => Ok(source.text.clone()),
            rendered => Ok(rendered.map_err(|error| source.blame(error))?),
        }
    }

    pub(super) fn evaluate(&self, expression: &Text, job: &Job) -> Result<Value> {
        let source = self.routine.piece(expression);
        let variables = self.variables(&source, true, job, [])?;
        Ok(template::evaluate(&source.text, &variables).map_err(|error| source.blame(error))?)
    }

    pub(super) fn list(&self, expression: &Text, job: &Job) -> Result<Vec<Value>> {
        let value = self.evaluate(expression, job)?;
        let items = value.try_iter().ok().filter(|_| value.as_object().is_some());
        Ok(items
            .ok_or_else(|| {
                self.routine
                    .piece(expression)
                    .mistake(format!("this is {}, not a list", value.kind()))
            })?
            .collect())
    }

    /// Only those that `source` uses are worked out.
    pub(super) fn variables<const N: usize>(
        &self,
        source: &Source,
        is_expression: bool,
        job: &Job,
        more: [(&str, Value); N],
    ) -> Result<Variables> {
        let mut variables: BTreeMap<_, _> =
            more.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        for name in
            template::variables(&source.text, is_expression).map_err(|error| source.blame(error))?
        {
            if !variables.contains_key(&name) {
                variables.insert(name.clone(), self.variable(&name, job)?);
            }
        }
        Ok(variables)
    }

    fn variable(&self, name: &str, job: &Job) -> Result<Value> {
        if let Some((_, value)) =
            self.record.params.iter().find(|(param, _)| variable(param) == name)
        {
            return Ok(value.into());
        }
        Ok(match name {
            _ if self.id.is_empty() => template::placeholder(name),
            "item" => Value::from_serialize(&job.item),
            "this" => self.view(&job.product)?,
            "time" => self.record.started.strftime("%Y-%m-%d %H:%M UTC").to_string().into(),
            "diff" => {
                let Diff { unified, added, lines, .. } = self.diff()?;
                context! { text => unified, added, files => Vec::from_iter(lines.into_keys()) }
            }
            "suppressions" => self.suppressions()?.into(),
            "files" => {
                let paths = self
                    .tree
                    .changes(&Snapshot::empty(), &self.look()?.1)?
                    .into_iter()
                    .map(|it| it.path);
                let paths: Vec<_> = paths.filter(|path| !path.starts_with("../")).collect();
                Value::from_function(move |patterns: minijinja::value::Rest<String>| {
                    let globs = Globs::new(patterns.0);
                    let globs = globs.map_err(|why| {
                        minijinja::Error::new(minijinja::ErrorKind::InvalidOperation, why)
                    })?;
                    Ok(Value::from_iter(paths.iter().filter(|path| globs.matches(path)).cloned()))
                })
            }
            _ => match self.record.products.iter().find(|(step, _)| variable(step) == name) {
                Some((_, product)) => self.view(product)?,
                None => Value::UNDEFINED,
            },
        })
    }

    fn view(&self, product: &Product) -> Result<Value> {
        let output = self.output(product)?;
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        let each =
            product.each.iter().map(|product| self.view(product)).collect::<Result<Vec<_>>>()?;
        let Product { ran, ok, problem, item, answer, page, changed, passed, passing, .. } =
            product;
        let output = output.trim_end();
        Ok(
            context! { ran, ok, problem, item, answer, page, changed, passed, passing, output, lines, each },
        )
    }
}
