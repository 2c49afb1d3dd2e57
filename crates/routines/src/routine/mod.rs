//! A routine: a folder with `routine.toml` and the templates that it names.

mod format;
mod inputs;
mod validate;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use config::toml_file::FileError;
use config::{Usage, toml_file};
use project::Project;
use serde::Serialize;

pub use self::format::{Definition, Expectation, OnFail, Step, Text};
pub use self::inputs::require;
pub use self::validate::{schema, variable};
use crate::Kit;

const FOLDER: &str = ".claude/routines";
const DEFINITION: &str = "routine.toml";
/// Among the built-in routines, the files that any routine may use, or replace with its own.
const SHARED: &str = "shared";
const HEALING: &str = "healing.toml";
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
    /// The project's own, the user's and the built-in ones.
    pub fn names(kit: &Kit, project: &Project) -> BTreeSet<String> {
        let paths = kit.templates.iter().map(|(path, _)| path);
        let built_in =
            paths.filter_map(|path| path.strip_prefix("routines/")?.strip_suffix("/routine.toml"));
        let own = folders(project)
            .flat_map(|folder| entries(&folder))
            .filter(|(_, path)| path.join(DEFINITION).exists());
        built_in.map(String::from).chain(own.map(|(name, _)| name)).collect()
    }

    /// Read a routine and find every mistake that can be found without running it.
    pub fn load(kit: &Kit, project: &Project, name: &str) -> Result<Self> {
        let names = Self::names(kit, project);
        let Some(name) =
            names.get(name).or_else(|| names.iter().find(|known| known.eq_ignore_ascii_case(name)))
        else {
            return Err(Usage(unknown("routine", name, names.iter().map(String::as_str))).into());
        };
        let mut files = built_in(kit, SHARED);
        match folders(project)
            .map(|folder| folder.join(name))
            .find(|folder| folder.join(DEFINITION).exists())
        {
            None => files.extend(built_in(kit, name)),
            Some(folder) => {
                let is_ours =
                    |name: &str| [".toml", ".md", ".json"].iter().any(|end| name.ends_with(end));
                for (name, path) in entries(&folder).into_iter().filter(|(name, _)| is_ours(name)) {
                    files.extend(
                        toml_file::source(&path)?.map(|text| (name, Source::file(path, text))),
                    );
                }
            }
        }
        let parse =
            |name: &str| toml_file::parse::<Definition>(&files[name].text, &files[name].path);
        let routine = Self {
            name: name.clone(),
            definition: parse(DEFINITION)?,
            healers: parse(HEALING)?.steps,
            files,
        };
        routine.validate(kit, project).map(|()| routine)
    }

    /// Its `routine.toml`.
    pub fn source(&self) -> &Source {
        &self.files[DEFINITION]
    }

    /// Copy it into the project under `name`, with the shared prompts that its steps use, and return the folder.
    pub fn copy(&self, project: &Project, name: &str) -> Result<PathBuf> {
        let folder = project.root.join(FOLDER).join(name);
        let is_plain =
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        ensure!(
            is_plain,
            Usage(format!("`{name}` cannot name a routine; use letters, digits, - and _"))
        );
        ensure!(
            !folder.exists(),
            Usage(format!("{} exists already; edit it there", folder.display()))
        );
        project::ensure_inside(&project.root, &folder)?;
        fs_err::create_dir_all(&folder)?;
        let is_prompt = |file: &str| {
            self.definition.steps.iter().any(|step| step.prompt_file().get_ref() == file)
        };
        for (file, source) in &self.files {
            if source.path.parent() == self.source().path.parent() || is_prompt(file) {
                fs_err::write(folder.join(file), &source.text)?;
            }
        }
        Ok(folder)
    }

    pub(crate) fn step(&self, name: &str) -> Option<&Step> {
        self.definition.steps.iter().chain(&self.healers).find(|step| step.name() == name)
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.definition.steps.iter().position(|step| step.name() == name)
    }

    pub(crate) fn file(&self, name: &str) -> Option<&Source> {
        self.files.get(name)
    }

    /// The file that a value in `routine.toml` names.
    pub(crate) fn named_file(&self, name: &Text) -> Result<&Source, FileError> {
        let missing = || {
            self.piece(name)
                .mistake(format!("there is no file `{}` beside this one", name.get_ref()))
        };
        self.file(name.get_ref()).ok_or_else(missing)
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

fn folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    [project.root.clone()].into_iter().chain(state::home()).map(|root| root.join(FOLDER))
}

/// The name and path of each entry of a folder that is not hidden.
pub fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let named =
        entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    named.filter(|(name, _)| !name.starts_with('.')).collect()
}

fn built_in(kit: &Kit, routine: &str) -> BTreeMap<String, Source> {
    let prefix = format!("routines/{routine}/");
    let file = |(path, text): &(&str, &str)| {
        Some((
            path.strip_prefix(&prefix)?.into(),
            Source::file(Path::new("built-in").join(path), (*text).into()),
        ))
    };
    kit.templates.iter().filter_map(file).collect()
}
