//! A routine: a folder with `routine.toml` and the templates that it names.

mod agents;
mod format;
mod inputs;
mod library;
mod validate;
mod vocabulary;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use config::toml_file::FileError;
use serde::Serialize;
use serde_json::Value;

pub use self::agents::find_agent;
pub use self::format::{Definition, Expectation, OnFail, Step, Text};
pub use self::inputs::{bind, fork_point, require};
pub use self::library::Library;
pub use self::vocabulary::{ARTIFACTS, variable};

const DEFINITION: &str = "routine.toml";
/// Wraps the prompt of every agent step.
pub const FRAME: &str = "step.md";

#[derive(Clone, Debug)]
pub struct Routine {
    pub name: String,
    pub definition: Definition,
    /// The steps that healing calls in.
    pub(crate) healers: Vec<Step>,
    /// All read at the start, so that no step can change a later one.
    files: BTreeMap<String, Source>,
}

/// A file of a routine, or a piece of one.
#[derive(Clone, Debug, Serialize)]
pub struct Source {
    pub path: PathBuf,
    pub line: usize,
    pub text: String,
}

impl Source {
    fn file(path: PathBuf, text: String) -> Self {
        Self { path, line: 1, text }
    }

    pub(crate) fn mistake(&self, message: impl std::fmt::Display) -> FileError {
        FileError::new(&self.path, self.line, message)
    }

    pub(crate) fn blame(&self, error: minijinja::Error) -> FileError {
        let place = error
            .range()
            .and_then(|range| self.text.get(range))
            .map(|code| format!(" at `{code}`"));
        let detail = error.detail().map(|detail| format!(": {detail}"));
        let message =
            format!("{}{}{}", error.kind(), detail.unwrap_or_default(), place.unwrap_or_default());
        FileError::new(&self.path, self.line + error.line().unwrap_or(1).saturating_sub(1), message)
    }
}

impl Routine {
    /// Its `routine.toml`.
    pub fn source(&self) -> &Source {
        &self.files[DEFINITION]
    }

    pub(crate) fn step(&self, name: &str) -> Result<&Step> {
        let mut steps = self.definition.steps.iter().chain(&self.healers);
        steps
            .find(|step| step.name() == name)
            .with_context(|| format!("the routine no longer has the step `{name}`"))
    }

    pub(crate) fn is_healer(&self, step: &Step) -> bool {
        self.position(step.name()).is_none()
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.definition.steps.iter().position(|step| step.name() == name)
    }

    pub(crate) fn needed_file(&self, name: &str) -> Result<&Source> {
        self.files.get(name).with_context(|| format!("the routine has no file {name}"))
    }

    /// The file that a value in `routine.toml` names.
    pub(crate) fn named_file(&self, name: &Text) -> Result<&Source, FileError> {
        let missing = || {
            self.piece(name)
                .mistake(format!("there is no file `{}` beside this one", name.get_ref()))
        };
        self.files.get(name.get_ref()).ok_or_else(missing)
    }

    /// A value in `routine.toml`, with its line.
    pub(crate) fn piece(&self, value: &Text) -> Source {
        let Source { path, text, .. } = self.source();
        let opening = text.get(value.span().start..).unwrap_or_default();
        let on_next_line = opening.starts_with("'''\n") || opening.starts_with("\"\"\"\n");
        let line = text::line_at(text, value.span().start) + usize::from(on_next_line);
        Source { path: path.clone(), line, text: value.get_ref().clone() }
    }
}

/// Says that `name` is none of `known`, and which was meant.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match text::closest(name, known.iter().copied()) {
        Some(near) => format!("unknown {what} `{name}`; did you mean `{near}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`; there is none here"),
        None => format!("unknown {what} `{name}`; expected one of: {}", known.join(", ")),
    }
}

pub fn schema(source: &Source) -> Result<Value, FileError> {
    let schema: Value = serde_json::from_str(&source.text)
        .map_err(|error| FileError::new(&source.path, error.line(), &error))?;
    let is_object = schema["type"] == "object" && schema["properties"].is_object();
    is_object
        .then_some(schema)
        .ok_or_else(|| source.mistake("a schema needs \"type\": \"object\" and \"properties\""))
}
