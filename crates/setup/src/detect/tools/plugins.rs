//! The options of pytest's plugins that only tox or nox install. Outside their environments, pytest
//! would refuse to start.

use std::collections::BTreeSet;

use toolchain::Folder;

use crate::detect::step::bare;

/// A plugin's options begin with its name, but for these.
const OTHER_OPTIONS: &[(&str, &str)] = &[
    ("xdist", "-n --numprocesses --maxprocesses --dist"),
    ("rerunfailures", "--reruns --only-rerun"),
    ("repeat", "--count"),
    ("django", "--ds --reuse-db --create-db --no-migrations --nomigrations"),
    ("socket", "--disable-socket --allow-hosts --allow-unix-socket"),
];

pub fn remove_missing(args: &mut Vec<String>, folder: &Folder) {
    let mut options = Vec::new();
    for plugin in missing(folder) {
        let others = OTHER_OPTIONS.iter().filter(|(name, _)| *name == plugin);
        options.extend(others.flat_map(|(_, names)| names.split(' ')).map(str::to_owned));
        options.push(format!("--{plugin}"));
    }
    let is_theirs = |word: &String| {
        options.iter().any(|option| match bare(word).strip_prefix(option) {
            // As in `-nauto`.
            Some(_) if !option.starts_with("--") => true,
            Some(rest) => rest.is_empty() || rest.starts_with(['-', '=']),
            None => false,
        })
    };
    while let Some(at) = args.iter().position(is_theirs) {
        let may_take_value = !args.remove(at).contains('=');
        let is_value = |next: &String| !next.starts_with('-') && !folder.has(bare(next));
        if may_take_value && args.get(at).is_some_and(is_value) {
            args.remove(at);
        }
    }
}

fn missing(folder: &Folder) -> Vec<String> {
    let mut for_runners = String::new();
    let mut for_project = String::new();
    for above in folder.upwards() {
        let mut manifest = above.toml("pyproject.toml");
        let tox = manifest.pointer_mut("/tool/tox").map(serde_json::Value::take);
        for_runners += &above.read_all("tox.ini tox.toml noxfile.py");
        for_runners += &tox.unwrap_or_default().to_string().replace("\\n", " ");
        for_project += &manifest.to_string();
        for_project += &above.read_all("setup.py setup.cfg requirements.txt");
    }
    let installed = plugins_in(&for_project);
    let is_missing = |plugin: &String| {
        !installed.contains(plugin)
            && !toolchain::declares_python_package(folder, &format!("pytest-{plugin}"))
    };
    plugins_in(&for_runners).into_iter().filter(is_missing).collect()
}

fn plugins_in(text: &str) -> BTreeSet<String> {
    let text = text.to_lowercase().replace('_', "-");
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let plugins = words.filter_map(|word| word.strip_prefix("pytest-"));
    plugins.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}
