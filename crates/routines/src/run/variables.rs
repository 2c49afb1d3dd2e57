//! What templates and expressions see: parameters, earlier steps and facts about the tree.

use anyhow::Result;
use config::Globs;
use minijinja::value::Rest;
use minijinja::{ErrorKind, Value, context};

use super::brief::Brief;
use super::checks;
use super::folder::RunFolder;
use super::history::History;
use super::job::{Job, Product};
use super::results::Results;
use crate::diff::Diff;
use crate::routine::{Source, Text, variable};
use crate::template::{self, Syntax, Values};

/// What only a run that is under way knows.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub history: &'a History,
    pub results: &'a Results,
    pub folder: &'a RunFolder,
}

#[derive(Clone, Copy)]
pub enum Knowledge<'a> {
    /// Nothing has run, so placeholders stand for all that a run would find out.
    Placeholders,
    Facts(Facts<'a>),
}

#[derive(Clone, Copy)]
pub struct Variables<'a> {
    pub brief: &'a Brief,
    pub knowledge: Knowledge<'a>,
}

impl<'a> Variables<'a> {
    pub fn before_the_run(brief: &'a Brief) -> Self {
        Self { brief, knowledge: Knowledge::Placeholders }
    }

    pub fn new(
        brief: &'a Brief,
        history: &'a History,
        results: &'a Results,
        folder: &'a RunFolder,
    ) -> Self {
        Self { brief, knowledge: Knowledge::Facts(Facts { history, results, folder }) }
    }

    /// `locals` are the variables that this template alone has.
    pub fn render(&self, source: &Source, job: &Job, locals: &[(&str, Value)]) -> Result<String> {
        let values = self.values(source, Syntax::Template, job, locals)?;
        match (template::render(&source.text, &values), self.knowledge) {
            (Ok(rendered), _) => Ok(rendered),
            // A placeholder does not fit everywhere that its value will.
            (Err(_), Knowledge::Placeholders) => Ok(source.text.clone()),
            (Err(error), Knowledge::Facts(_)) => Err(source.blame(error).into()),
        }
    }

    /// For a template whose result is used even before the run, so that no mistake is let by.
    pub fn render_strictly(&self, source: &Source) -> Result<String> {
        let values = self.values(source, Syntax::Template, &Job::default(), &[])?;
        Ok(template::render(&source.text, &values).map_err(|error| source.blame(error))?)
    }

    pub fn evaluate(&self, expression: &Text, job: &Job) -> Result<Value> {
        let source = self.brief.routine.piece(expression);
        let values = self.values(&source, Syntax::Expression, job, &[])?;
        Ok(template::evaluate(&source.text, &values).map_err(|error| source.blame(error))?)
    }

    pub fn list(&self, expression: &Text, job: &Job) -> Result<Vec<Value>> {
        let value = self.evaluate(expression, job)?;
        if value.as_object().is_some()
            && let Ok(items) = value.try_iter()
        {
            return Ok(items.collect());
        }
        let complaint = format!("expected a list, found {}", value.kind());
        Err(self.brief.routine.piece(expression).mistake(complaint).into())
    }

    /// A shell script, and the environment that holds its values.
    pub fn script(&self, command: &Text, job: &Job) -> Result<(String, Vec<(String, String)>)> {
        let source = self.brief.routine.piece(command);
        let values = self.values(&source, Syntax::Template, job, &[])?;
        Ok(template::command(&source.text, &values).map_err(|error| source.blame(error))?)
    }

    /// Only those that `source` uses are worked out.
    fn values(
        &self,
        source: &Source,
        syntax: Syntax,
        job: &Job,
        locals: &[(&str, Value)],
    ) -> Result<Values> {
        let mut values: Values =
            locals.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect();
        let used =
            template::variables(&source.text, syntax).map_err(|error| source.blame(error))?;
        for name in used {
            if !values.contains_key(&name) {
                values.insert(name.clone(), self.value(&name, job)?);
            }
        }
        Ok(values)
    }

    fn value(&self, name: &str, job: &Job) -> Result<Value> {
        let params = &self.brief.inputs.params;
        if let Some((_, value)) = params.iter().find(|(param, _)| variable(param) == name) {
            return Ok(value.into());
        }
        let Knowledge::Facts(Facts { history, results, folder }) = self.knowledge else {
            return Ok(template::placeholder(name));
        };
        Ok(match name {
            "item" => Value::from_serialize(&job.item),
            "this" => view(&job.product, folder)?,
            "time" => history.past().started.strftime("%Y-%m-%d %H:%M UTC").to_string().into(),
            "diff" => {
                let Diff { unified, added, lines, .. } = history.diff()?;
                context! { text => unified, added, files => Vec::from_iter(lines.into_keys()) }
            }
            "suppressions" => checks::suppressions(self.brief, history)?.into(),
            "files" => file_finder(history.files()?),
            _ => match results.products.iter().find(|(step, _)| variable(step) == name) {
                Some((_, product)) => view(product, folder)?,
                None => Value::UNDEFINED,
            },
        })
    }
}

/// A function from globs to those of `paths` that they match.
fn file_finder(paths: Vec<String>) -> Value {
    Value::from_function(move |patterns: Rest<String>| -> Result<Value, minijinja::Error> {
        let globs = Globs::new(patterns.0)
            .map_err(|why| minijinja::Error::new(ErrorKind::InvalidOperation, why))?;
        Ok(Value::from_iter(paths.iter().filter(|path| globs.matches(path)).cloned()))
    })
}

fn view(product: &Product, folder: &RunFolder) -> Result<Value> {
    let output = folder.output(product)?;
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let output = output.trim_end();
    let each = product.each.iter().map(|item| view(item, folder)).collect::<Result<Vec<_>>>()?;
    let Product { ran, ok, problem, item, answer, page, changed, passed, passing, .. } = product;
    Ok(context! {
        ran, ok, problem, item, answer, page, changed, passed, passing, output, lines, each
    })
}
