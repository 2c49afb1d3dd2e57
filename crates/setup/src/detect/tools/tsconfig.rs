//! Whether `tsc --build` writes among the project's files. It cannot be told not to.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolchain::Folder;

use crate::detect::step::{bare, is_ignored, items, jsonc, scalar};

/// Settings that refer to each other more often than this do so in a circle.
const MOST_FILES: usize = 200;
const MOST_EXTENDED: usize = 8;

/// The settings of the first project, among those named and those that they refer to, that does.
pub fn emitting(args: &[String], folder: &Folder) -> Option<String> {
    let operands = args.iter().map(|arg| bare(arg)).filter(|arg| !arg.starts_with('-'));
    let mut files: Vec<_> = operands.map(|path| settings_at(folder, path.as_ref())).collect();
    if files.is_empty() {
        files.push("tsconfig.json".into());
    }
    for next in 0..MOST_FILES {
        let file = files.get(next)?.clone();
        let settings = jsonc(folder, &file.to_string_lossy());
        let option = |name| option_of(folder, &file, name, MOST_EXTENDED).unwrap_or_default();
        let only_refers = settings["files"].as_array().is_some_and(Vec::is_empty)
            && items(&settings["include"]).is_empty();
        let is_out_of_the_way =
            is_ignored(&folder.at(beside(&file, "")), &scalar(&option("outDir")));
        if settings.is_object() && !only_refers && option("noEmit") != true && !is_out_of_the_way {
            return Some(file.to_string_lossy().into_owned());
        }
        for reference in items(&settings["references"]) {
            let referred = settings_at(folder, &beside(&file, &scalar(&reference["path"])));
            if !files.contains(&referred) {
                files.push(referred);
            }
        }
    }
    None
}

fn settings_at(folder: &Folder, path: &Path) -> PathBuf {
    let is_folder = folder.path().join(path).is_dir();
    shell::normalize(&if is_folder { path.join("tsconfig.json") } else { path.to_owned() })
}

fn beside(file: &Path, path: &str) -> PathBuf {
    file.parent().unwrap_or(file).join(path)
}

/// A compiler option, also from the files that it extends. Of those, the last counts.
fn option_of(folder: &Folder, file: &Path, name: &str, levels: usize) -> Option<Value> {
    let settings = jsonc(folder, &file.to_string_lossy());
    if let Some(own) = settings["compilerOptions"].get(name) {
        return Some(own.clone());
    }
    let levels = levels.checked_sub(1)?;
    let places = |base: String| {
        let installed = format!("node_modules/{base}");
        [format!("{base}.json"), format!("{installed}.json"), base, installed]
    };
    let bases = items(&settings["extends"]).iter().rev().map(scalar).flat_map(places);
    let mut bases = bases.map(|base| settings_at(folder, &beside(file, &base)));
    bases.find_map(|base| option_of(folder, &base, name, levels))
}
