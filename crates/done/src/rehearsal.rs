//! A test check's run on the starting tree, made afterwards in a copy. It says whether a test was
//! failing without the agent's changes.

use std::time::{Duration, Instant};

use config::Check;
use process::Ending;
use runners::{Exit, Status, TestResult};
use shell::Command;
use text::listed;
use timeline::{Snapshot, Tree};

use crate::scratch::folder::Scratch;

/// A build starts cold in the copy, and the agent is waiting.
pub const LONGEST: Duration = Duration::from_secs(60);
/// They start a runner and set nothing up.
const LAUNCHERS: &str =
    "sh bash env time timeout make just npm npx pnpm yarn python python3 uv bundle";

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
        run_in_copy(tree, check, now, now, deadline)
            .is_some_and(|result| result.status == Status::Passed)
    };
    (result.status == Status::Passed || !result.failures.is_empty() && is_faithful())
        .then_some(result)
}

/// How the tests stand on `files`, with the paths in their output as the real tree has them.
pub fn run_in_copy(
    tree: &Tree,
    check: &Check,
    files: &Snapshot,
    now: &Snapshot,
    deadline: Instant,
) -> Option<TestResult> {
    let time_left =
        || deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
    time_left()?;
    let scratch = Scratch::of(tree).ok()?;
    scratch.lay_out(files, now).ok()?;
    if !scratch.commands_of(check)?.iter().all(only_tests) {
        return None;
    }
    let finished = scratch.launch(check).run(&[], time_left()?);
    let Ending::Exited(code) = finished.ending else {
        return None;
    };
    let output =
        finished.output.replace(&*scratch.root.to_string_lossy(), &tree.root.to_string_lossy());
    Some(runners::read(&runners::Run {
        command: &check.run,
        cwd: &tree.project.join(&check.cwd),
        output: &output,
        exit: Exit::Code(code),
        began: runners::Began::ago(
            finished.elapsed,
            scratch.launch(check).project.join(&check.cwd).as_path(),
        ),
    }))
}

/// Anything more than a run of tests, such as `pip install -e .` or `docker compose`, could outlive
/// the copy.
fn only_tests(command: &Command) -> bool {
    if command.followed {
        listed(LAUNCHERS, command.program()) || command.program().ends_with(".sh")
    } else {
        runners::is_runner(command) || effects::only_reads(command)
    }
}
