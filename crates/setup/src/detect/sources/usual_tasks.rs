//! The tasks that projects have under the usual names, whether or not CI calls them.

use toolchain::Folder;

use crate::detect::step::Job;

/// Best first within each kind. `format` and `fix` are missing: they exist to change files.
const NAMES: [&str; 20] = [
    "test",
    "test:ci",
    "test:run",
    "test:unit",
    "tests",
    "lint:check",
    "lint",
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "test:types",
    "format:check",
    "fmt:check",
    "check:format",
    "prettier:check",
    "format-check",
    "fmt-check",
    "check-format",
    "check",
];

/// The files that hold a runner's tasks, and how one is called.
const RUNNERS: [(&str, &str); 9] = [
    ("package.json", PACKAGE_MANAGER),
    ("composer.json", "composer"),
    ("deno.json deno.jsonc", "deno task"),
    ("mise.toml .mise.toml", "mise run"),
    ("justfile Justfile .justfile", "just"),
    ("Taskfile.yml Taskfile.yaml", "task"),
    ("GNUmakefile makefile Makefile", "make"),
    ("pyproject.toml", "poe"),
    ("pyproject.toml", "pdm run"),
];
const PACKAGE_MANAGER: &str = "npm";

/// Runners that know by themselves which tasks are the usual ones.
const SUITES: [(&str, &str); 4] = [
    ("tox.ini tox.toml pyproject.toml setup.cfg", "tox"),
    ("noxfile.py", "nox"),
    ("Rakefile", "rake"),
    (".pre-commit-config.yaml", "pre-commit run"),
];

/// Calls of tasks that may be there, best first. A call of one that is not there runs no check.
pub fn jobs(folder: &Folder) -> Vec<Job> {
    let mut jobs = Vec::new();
    for (files, runner) in RUNNERS {
        let Some(file) = folder.first_of(files) else { continue };
        let text = folder.read(&file);
        for name in NAMES.into_iter().filter(|name| text.contains(name)) {
            let origin = format!("{}, task {name}", folder.name_of(&file));
            jobs.push(Job::of(origin, call(runner, name, folder), folder));
        }
    }
    for (files, call) in SUITES {
        if let Some(file) = folder.first_of(files) {
            jobs.push(Job::of(folder.name_of(&file), call, folder));
        }
    }
    jobs
}

fn call(runner: &str, name: &str, folder: &Folder) -> String {
    if runner != PACKAGE_MANAGER {
        return format!("{runner} {name}");
    }
    let manager = toolchain::node::manager(folder).name;
    // `bun test` is bun's own runner, not the script.
    let is_short = name == "test" && manager != "bun";
    format!("{manager} {}{name}", if is_short { "" } else { "run " })
}
