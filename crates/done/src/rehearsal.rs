//! A test check's run on the starting tree, made afterwards in a copy. It says whether a changed
//! test was failing.

use std::collections::BTreeSet;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, Instant};

use config::Check;
use process::Ending;
use runners::{Exit, Status, TestResult};
use shell::{Command, Place};
use text::listed;
use timeline::{Snapshot, Tree};

use crate::executor::job;

/// A build starts cold in the copy, and the agent is waiting.
pub const LONGEST: Duration = Duration::from_secs(60);
/// They start a runner and set nothing up, given the variables below.
const LAUNCHERS: &str =
    "sh bash env time timeout make just npm npx pnpm yarn python python3 uv bundle";
const NO_INSTALLING: [(&str, &str); 3] = [
    ("UV_NO_SYNC", "1"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
];

/// How the tests stood `then`, if a copy can show it within `time`. They pass on the tree as it is
/// `now`.
pub fn rehearse(
    tree: &Tree,
    check: &Check,
    [then, now]: [&Snapshot; 2],
    time: Duration,
) -> Option<TestResult> {
    let deadline = Instant::now() + time;
    let result = run_in_copy(tree, check, then, now, deadline)?;
    // A failure may be the copy's own, for want of an ignored file. If so, the tree that passes
    // fails there too.
    let is_faithful = || {
        run_in_copy(tree, check, now, now, deadline).is_some_and(|it| it.status == Status::Passed)
    };
    (result.status == Status::Passed || !result.failures.is_empty() && is_faithful())
        .then_some(result)
}

fn run_in_copy(
    tree: &Tree,
    check: &Check,
    files: &Snapshot,
    now: &Snapshot,
    deadline: Instant,
) -> Option<TestResult> {
    let time_left =
        || deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
    time_left()?;
    let scratch =
        tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir().ok()?;
    let copy = scratch.path().canonicalize().ok()?.join(tree.root.file_name()?);
    let laid_out = tree.lay_out(files, now, &copy).ok()?;
    let folders: BTreeSet<_> = laid_out.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    for shared in folders
        .iter()
        .flat_map(|folder| effects::generated::dependency_folders().map(|name| folder.join(name)))
    {
        if tree.root.join(&shared).is_dir() && !copy.join(&shared).exists() {
            symlink(tree.root.join(&shared), copy.join(&shared)).ok()?;
        }
    }
    let cwd = copy.join(tree.project.strip_prefix(&tree.root).ok()?).join(&check.cwd);
    let script = shell::read(&check.run, &cwd);
    let is_read = !script.garbled && script.limit.is_none();
    (is_read && script.commands.iter().all(|command| stays_within(command, &copy, &tree.root)))
        .then_some(())?;

    let mut job = job(check, &cwd, &[], time_left()?);
    job.command.envs(NO_INSTALLING).env("CARGO_TARGET_DIR", scratch.path().join(".target"));
    let finished = job.run().ok()?;
    let Ending::Exited(code) = finished.ending else {
        return None;
    };
    Some(runners::read(&runners::Run {
        command: &check.run,
        cwd: &cwd,
        output: &finished.output,
        exit: Exit::Code(code),
    }))
}

/// Anything more than a run of tests, such as `pip install -e .` or `docker compose`, could outlive
/// the copy. One that names the real tree would say nothing of the copy.
fn stays_within(command: &Command, copy: &Path, real: &Path) -> bool {
    let only_tests = match command.followed {
        true => listed(LAUNCHERS, command.program()) || command.program().ends_with(".sh"),
        false => runners::is_runner(command) || effects::only_reads(command),
    };
    let names_real = command.args().iter().any(|word| word.contains(&*real.to_string_lossy()));
    only_tests && !names_real && command.place == Place::Here && command.cwd.starts_with(copy)
}
