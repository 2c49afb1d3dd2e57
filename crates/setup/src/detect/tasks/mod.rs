//! What a project's task runners would run, for those that `shell` does not follow itself.

mod nox;
mod pre_commit;
mod scripts;
mod task;
mod tox;
mod workspace;

use shell::Args;
use toolchain::Folder;

pub use self::task::{Shape, Task};
use crate::detect::step::{Step, bare};

/// The task that `words` call in `folder`, if they call one that is written down there.
pub fn called_by(words: &[String], folder: &Folder) -> Option<Task> {
    let (program, args) = words.split_first()?;
    let program = bare(program).rsplit('/').next()?;
    match program {
        "tox" => tox::task(args, folder),
        "nox" => nox::task(args, folder),
        "pre-commit" | "pre_commit" | "prek" => pre_commit::task(args, folder),
        "c8" | "nyc" => measured(args, folder),
        "cargo" => measured_cargo(args, folder),
        _ => {
            workspace::task(program, args, folder).or_else(|| scripts::task(program, args, folder))
        }
    }
}

/// The command whose coverage is taken.
fn measured(args: &[String], folder: &Folder) -> Option<Task> {
    let valued = "r reporter x exclude n include o reports-dir report-dir lines branches \
        functions statements e extension require c config";
    let code = Args::leading(args, valued).1.join(" ");
    Some(Task::inline(vec![Step::new(code, folder.path())]))
}

/// Tools that run `cargo test` in their own way, with the options that they pass on.
fn measured_cargo(args: &[String], folder: &Folder) -> Option<Task> {
    let runs_tests = matches!(args.first()?.as_str(), "llvm-cov" | "tarpaulin")
        && !args.iter().any(|word| text::listed("report clean show-env", word));
    let passed = args.iter().filter(|word| text::listed("--workspace --all --all-features", word));
    let code = passed.fold("cargo test".to_owned(), |code, word| format!("{code} {word}"));
    runs_tests.then(|| Task::inline(vec![Step::new(code, folder.path())]))
}
