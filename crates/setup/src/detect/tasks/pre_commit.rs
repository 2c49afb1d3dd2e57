//! The commands behind pre-commit's hooks. pre-commit itself would run the fixers among them.

use serde_json::Value;
use shell::Args;
use text::listed;
use toolchain::Folder;

use crate::detect::step::{LISTED_FILES, Step, bare, items, quoted, scalar, yaml};
use crate::detect::tasks::task::{Shape, Task};

/// The ids of published hooks, and what each runs when it is given no `args`. Hooks that only tidy
/// blanks and line ends are left out.
const HOOKS: &[(&str, &str)] = &[
    ("ruff ruff-check", "ruff check"),
    ("ruff-format", "ruff format"),
    ("black black-jupyter", "black"),
    ("isort", "isort"),
    ("flake8", "flake8"),
    ("pylint", "pylint"),
    ("mypy", "mypy"),
    ("pyright", "pyright"),
    ("codespell", "codespell"),
    ("typos", "typos --write-changes"),
    ("prettier", "prettier --write --ignore-unknown"),
    ("eslint", "eslint"),
    ("shellcheck", "shellcheck"),
    ("yamllint", "yamllint"),
    ("clang-format", "clang-format -i"),
    ("golangci-lint golangci-lint-full", "golangci-lint run"),
    ("go-fmt", "gofmt -l -w"),
    ("fmt cargo-fmt", "cargo fmt"),
    ("clippy cargo-clippy", "cargo clippy"),
    ("rubocop", "rubocop --autocorrect"),
];

pub fn task(args: &[String], folder: &Folder) -> Option<Task> {
    let options = Args::parse(args, "hook-stage from-ref to-ref files color c config");
    if options.operand(0) != "run" {
        return None;
    }
    let home = folder.nearest(".pre-commit-config.yaml")?;
    let config = yaml(&home, ".pre-commit-config.yaml");
    let wanted = bare(options.operand(1));
    let is_wanted = |hook: &&Value| {
        let stages = items(&hook["stages"]);
        let is_usual = stages.is_empty() || stages.iter().any(is_before_push);
        if wanted.is_empty() { is_usual } else { hook["id"] == wanted }
    };
    let hooks = items(&config["repos"]).iter().flat_map(|repo| items(&repo["hooks"]));
    let hooks = hooks.filter(is_wanted);
    // This is the call that `command_of` writes for one hook.
    if options.has("files") && !wanted.is_empty() {
        let steps = hooks.filter_map(direct_command).map(|code| Step::new(code, home.path()));
        let shape = Shape::SelfContained;
        return Some(Task { name: wanted.to_owned(), shape, steps: steps.collect() });
    }
    let steps = hooks.filter_map(|hook| command_of(hook, &home));
    Some(Task::inline(steps.map(|code| Step::new(code, home.path())).collect()))
}

fn is_before_push(stage: &Value) -> bool {
    listed("commit pre-commit push pre-push", &scalar(stage))
}

/// A published hook whose tool the project does not install is left to pre-commit, which does.
fn command_of(hook: &Value, home: &Folder) -> Option<String> {
    let direct = direct_command(hook)?;
    let program = direct.split(' ').next()?;
    let is_installed = hook.get("entry").is_some()
        || toolchain::declares_python_package(home, program)
        || home.json("package.json")["devDependencies"].get(program).is_some();
    if is_installed {
        return Some(direct);
    }
    let runner =
        if toolchain::declares_python_package(home, "prek") { "prek" } else { "pre-commit" };
    Some(format!("{runner} run {} --files {LISTED_FILES}", quoted(&scalar(&hook["id"]))))
}

fn direct_command(hook: &Value) -> Option<String> {
    let id = scalar(&hook["id"]);
    let published = || HOOKS.iter().find(|(ids, _)| listed(ids, &id)).map(|(_, entry)| *entry);
    let entry = hook["entry"].as_str().or_else(published)?.trim().to_owned();
    let mut words = vec![entry];
    words.extend(items(&hook["args"]).iter().map(|arg| quoted(&scalar(arg))));
    if hook["pass_filenames"] != false {
        words.push(LISTED_FILES.to_owned());
    }
    Some(words.join(" "))
}
