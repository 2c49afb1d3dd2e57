//! Mistakes in the config that only the list of rules can show.

use std::path::Path;

use config::toml_file::FileError;
use config::{CONFIG_FILE, Config};

use crate::rules::rules;

/// Each id under `[guard.rules]` that names no rule.
pub fn config_mistakes(config: &Config, project: Option<&Path>) -> Vec<FileError> {
    let known = || {
        rules().map(|rule| rule.id).chain(config.guard.custom.iter().map(|rule| rule.id.as_str()))
    };
    let unknown = config
        .guard
        .named_rules()
        .filter(|id| !known().any(|known| id.replace('_', "-").eq_ignore_ascii_case(known)));
    let mistake = |id: &String| {
        let mut files = project
            .map(Path::to_owned)
            .into_iter()
            .chain(state::home())
            .map(|folder| folder.join(CONFIG_FILE));
        let (file, line) = files.find_map(|file| {
            let source = text::read(&file).ok()??;
            let line = source.lines().position(|line| {
                line.split('#').next().is_some_and(|line| line.contains(id.as_str()))
            })?;
            Some((file, line + 1))
        })?;
        let fix = text::closest(id, known())
            .map_or("`tenter rules` lists them".into(), |near| format!("did you mean `{near}`?"));
        Some(FileError::new(&file, line, format!("unknown rule `{id}`; {fix}")))
    };
    unknown.filter_map(mistake).collect()
}
