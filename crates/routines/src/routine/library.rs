//! Where routines are found: the project's own, the user's and the built-in ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use config::{Usage, toml_file};
use project::Project;

use super::validate::Validator;
use super::{DEFINITION, Definition, Routine, Source, unknown};
use crate::kit::Kit;

const FOLDER: &str = ".claude/routines";
/// Among the built-in routines, the files that any routine may use, or replace with its own.
const SHARED: &str = "shared";
const HEALING: &str = "healing.toml";

/// The routines that a project can run.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    kit: &'a Kit,
    project: &'a Project,
}

impl<'a> Library<'a> {
    pub fn new(kit: &'a Kit, project: &'a Project) -> Self {
        Self { kit, project }
    }

    /// The project's own, the user's and the built-in ones.
    pub fn names(self) -> BTreeSet<String> {
        let Self { kit, project } = self;
        let paths = kit.templates.iter().map(|(path, _)| path);
        let built_in =
            paths.filter_map(|path| path.strip_prefix("routines/")?.strip_suffix("/routine.toml"));
        let own = folders(project)
            .flat_map(|folder| entries(&folder))
            .filter(|(_, path)| path.join(DEFINITION).exists());
        built_in.map(String::from).chain(own.map(|(name, _)| name)).collect()
    }

    /// Read a routine and find every mistake that can be found without running it.
    pub fn load(self, name: &str) -> Result<Routine> {
        let Self { kit, project } = self;
        let names = self.names();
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
        let parse = |file: &Source| toml_file::parse::<Definition>(&file.text, &file.path);
        // A routine's own healers need not be all that the engine calls.
        let mut healers = parse(&files[HEALING])?.steps;
        for healer in parse(&built_in(kit, SHARED)[HEALING])?.steps {
            if healers.iter().all(|own| own.name() != healer.name()) {
                healers.push(healer);
            }
        }
        let routine =
            Routine { name: name.clone(), definition: parse(&files[DEFINITION])?, healers, files };
        Validator { routine: &routine }.validate(kit, project)?;
        Ok(routine)
    }

    /// Copy a routine into the project under `name`, with the shared prompts that its steps use,
    /// and return the folder.
    pub fn copy(self, routine: &Routine, name: &str) -> Result<PathBuf> {
        let project = self.project;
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
        // The client's sandbox puts a placeholder there, since routines run outside it.
        let all = project.root.join(FOLDER);
        ensure!(
            all.is_dir() || !all.exists(),
            Usage(format!(
                "{FOLDER} is not a folder. Claude Code's sandbox protects that name, \
                 so run `tenter routine new {name}` in a terminal outside it"
            ))
        );
        project::ensure_inside(&project.root, &folder)?;
        fs_err::create_dir_all(&folder)?;
        let is_prompt = |file: &str| {
            routine.definition.steps.iter().any(|step| step.prompt_file().get_ref() == file)
        };
        for (file, source) in &routine.files {
            if source.path.parent() == routine.source().path.parent() || is_prompt(file) {
                fs_err::write(folder.join(file), &source.text)?;
            }
        }
        Ok(folder)
    }
}

fn folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    [project.root.clone()].into_iter().chain(state::home()).map(|root| root.join(FOLDER))
}

/// The name and path of each entry of a folder that is not hidden.
fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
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
