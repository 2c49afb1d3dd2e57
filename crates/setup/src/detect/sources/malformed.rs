//! The sources of checks that could not be read, which the person must hear of.

use toolchain::Folder;

use crate::detect::sources::{github, gitlab};
use crate::detect::step::try_yaml;

const TASK_FILES: &str = ".pre-commit-config.yaml Taskfile.yml Taskfile.yaml";

/// A sentence for each.
pub fn notes(project: &Folder) -> Vec<String> {
    let mut files: Vec<_> = TASK_FILES.split(' ').chain([gitlab::FILE]).map(String::from).collect();
    if let Some(top) = project.nearest(github::WORKFLOWS) {
        let names = top.names_in(github::WORKFLOWS).into_iter();
        let names = names.filter(|name| name.ends_with(".yml") || name.ends_with(".yaml"));
        files.extend(names.map(|name| format!("{}/{name}", github::WORKFLOWS)));
    }
    let note = |file: &String| {
        let home = project.upwards().find(|above| above.has(file))?;
        let error = try_yaml(&home, file).err()?.to_string();
        let why = text::one_line(error.lines().next()?.trim_start_matches("error: "), 120);
        Some(format!("{} cannot be read, so its checks are left out: {why}", text::printable(file)))
    };
    files.iter().filter_map(note).collect()
}
