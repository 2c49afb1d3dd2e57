//! `check-test-result`: from a finished command, or the news that a background one ended, to a
//! record.

use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use agent::{Answer, EndedTask, EventKind, ShellOutcome};
use anyhow::Result;
use config::CheckKind;
use hook::Hook;
use project::Project;
use serde::{Deserialize, Serialize};
use timeline::{Actor, Session, Tree};

use crate::record::{MOST_TESTS, Origin, RecordedRun, RunLog, check_id, keep_log};
use crate::{Began, Checkout, Class, Exit, Invocation, Run, Status, TestResult};

/// The most that we allow between the end of a call and the start of its hook.
const HOOK_DELAY: Duration = Duration::from_secs(2);
/// Of a longer output only the end is read, and it counts as cut.
const LONGEST_OUTPUT: u64 = 32 << 20;

/// A test run that went to the background.
#[derive(Serialize, Deserialize)]
struct Pending {
    command: String,
    cwd: PathBuf,
    output: PathBuf,
    tree: Option<String>,
}

pub fn check_test_result(hook: &Hook) -> Result<Answer> {
    let notes = match &hook.event.kind {
        EventKind::AfterShell { command, outcome } => {
            Vec::from_iter(after_call(hook, command, outcome)?)
        }
        EventKind::BackgroundEnded { tasks, .. } => tasks
            .iter()
            .filter_map(|ended| hook.notices.on_error(after_background(hook, ended))?)
            .collect(),
        _ => Vec::new(),
    };
    Ok(notes.into_iter().fold(Answer::silent(), Answer::tell_agent))
}

fn after_call(hook: &Hook, command: &str, outcome: &ShellOutcome) -> Result<Option<String>> {
    let cwd = &hook.event.cwd;
    let Some(project) = &hook.project else {
        return Ok(None);
    };
    let Some(mut invocation) = Invocation::in_project(project, command, cwd) else {
        return Ok(None);
    };
    match outcome {
        ShellOutcome::Backgrounded { task, output } => {
            let pending = Pending {
                command: command.into(),
                cwd: cwd.clone(),
                output: output.clone(),
                tree: hook.notices.on_error(look(project)).map(|seen| seen.fingerprint),
            };
            hook.session()?.write_json(&pending_file(task), &pending)?;
            Ok(None)
        }
        ShellOutcome::Ended { exit, output, full_output, duration } => {
            let output = match own_log(&mut invocation, *duration) {
                Some(log) => Cow::Owned(log),
                None => whole_output(output, full_output.as_deref()),
            };
            let began = began(hook, *duration);
            let run = Run { command, cwd, output: &output, exit: *exit, began };
            Ok(conclude(hook, project, &invocation, &run, |_| true))
        }
    }
}

/// A hook starts some time after the call has ended, so the call began earlier than its duration
/// says. The timeline knows when it was announced, but the person may have been asked after that.
fn began(hook: &Hook, duration: Duration) -> Option<Began<'_>> {
    let latest = Began::ago(duration, &hook.event.cwd)?;
    let announced = || {
        let session = Session::of(&hook.event.session, &hook.notices).ok()?;
        let calls = session.calls_since((latest.time - HOOK_DELAY).try_into().ok()?).ok()?;
        let own = calls.into_iter().filter(|call| call.agent == hook.event.agent.id);
        let times = own.filter_map(|call| SystemTime::try_from(call.time).ok());
        times.filter(|time| (latest.time - HOOK_DELAY..=latest.time).contains(time)).max()
    };
    Some(Began { time: announced().unwrap_or(latest.time), ..latest })
}

fn after_background(hook: &Hook, ended: &EndedTask) -> Result<Option<String>> {
    let session = hook.session()?;
    let file = pending_file(&ended.task);
    let Some(pending) = session.read_json::<Pending>(&file)? else {
        return Ok(None);
    };
    let Some(project) = Project::find(&pending.cwd, &hook.notices) else {
        return Ok(None);
    };
    let Some(mut invocation) = Invocation::in_project(&project, &pending.command, &pending.cwd)
    else {
        return Ok(None);
    };
    let elapsed = session.age(&file).unwrap_or_default();
    let output = own_log(&mut invocation, elapsed).or_else(|| read_log(&pending.output));
    let exit = ended.exit;
    let run = Run {
        command: &pending.command,
        cwd: &pending.cwd,
        output: &output.unwrap_or_default(),
        exit,
        began: Began::ago(elapsed, &pending.cwd),
    };
    let note =
        conclude(hook, &project, &invocation, &run, |now| pending.tree.as_deref() == Some(now));
    // The twin of a hook that is wired twice leaves the file to the one that records.
    if hook.is_first() {
        session.remove(&file)?;
    }
    Ok(note)
}

fn pending_file(task: &str) -> String {
    format!("background-{}.json", text::file_name(task))
}

/// Records the run, and returns what the agent must be told. `tested` says whether the tree as it
/// is now was tested.
fn conclude(
    hook: &Hook,
    project: &Project,
    invocation: &Invocation,
    run: &Run,
    tested: impl FnOnce(&str) -> bool,
) -> Option<String> {
    let agent = Actor::agent(&hook.event.session, &hook.event.agent.id);
    let shared = Some(Checkout { project, agent: Some(&agent) });
    let run = &Run { began: run.began.map(|began| Began { shared, ..began }), ..*run };
    let result = invocation.read(run).filter(|_| hook.is_first())?;
    let mut recorded = RecordedRun::new(Origin::Agent, run, result.abridged(MOST_TESTS));
    recorded.log = keep_log(project, run.output);
    recorded.check = check_run_by(&recorded, project);
    recorded.whole = recorded.check.is_some();
    if !invocation.outlasted
        && let Some(seen) = hook.notices.on_error(look(project))
        && tested(&seen.fingerprint)
    {
        recorded.tree = Some(seen.fingerprint);
        // Only a red run's files are asked for again.
        if result.status == Status::Failed {
            recorded.on.snapshot = hook.notices.on_error(seen.tree.keep(&seen.files));
        }
    }
    let runs = RunLog::of(project).for_session(&hook.event.session);
    let added = hook.notices.on_error(runs.add_as(&mut recorded, Some(invocation)));
    let log = added.map(|()| recorded.log);
    let note = note(&result, run.exit)?;
    let subject = result.signature.as_deref().unwrap_or(run.command);
    let news = hook.is_news(&format!("{} {:?} {subject}", hook.event.agent.id, run.exit));
    let log = log
        .filter(|_| result.status == Status::Failed)
        .map(|log| format!("\nLog: {}", log.display()));
    news.then(|| note + &log.unwrap_or_default())
}

/// The project's tree as it is now.
struct Seen {
    tree: Tree,
    files: timeline::Snapshot,
    fingerprint: String,
}

fn look(project: &Project) -> Result<Seen> {
    let tree = Tree::open(&project.root, &project.notices)?;
    let files = tree.snapshot()?;
    Ok(Seen { fingerprint: tree.fingerprint(&files)?, tree, files })
}

/// The id of the test check whose very command this was, in its very folder.
fn check_run_by(run: &RecordedRun, project: &Project) -> Option<String> {
    let checks = &project.config().ok()?.checks;
    let tests = checks.iter().filter(|check| check.kind == CheckKind::Test);
    let mut same = tests.filter(|check| run.is_of_command(&check.run));
    let cwd = run.cwd.canonicalize().ok()?;
    same.find(|check| project.root.join(&check.cwd).canonicalize().is_ok_and(|own| own == cwd))
        .map(check_id)
}

/// Only what the agent would get wrong.
fn note(result: &TestResult, exit: Exit) -> Option<String> {
    const ENVIRONMENT: &str = "This failure is the environment's (a missing tool, dependency or \
        service), and editing source will not fix it. Install or start what is missing if that is \
        yours to do; otherwise tell the person.";
    let looks_fine = exit == Exit::Code(0);
    let lines = match result.status {
        Status::NoTests if looks_fine => {
            let skipped = result
                .skipped
                .filter(|&n| n > 0)
                .map(|n| format!(" ({n} skipped)"))
                .unwrap_or_default();
            vec![format!(
                "No test ran{skipped}, so exit code 0 proves nothing. Check the path and the \
                 filter."
            )]
        }
        Status::Failed => {
            let hidden = looks_fine
                .then(|| format!("Exit code 0 hid a failure. The run {}.", result.headline()));
            let outside =
                (result.class == Some(Class::Environment)).then(|| ENVIRONMENT.to_owned());
            let details = hidden.as_ref().or(outside.as_ref()).map(|_| result.details(13));
            [hidden, outside, details]
                .into_iter()
                .flatten()
                .filter(|line| !line.is_empty())
                .collect()
        }
        _ => Vec::new(),
    };
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn whole_output<'a>(shown: &'a str, full_output: Option<&Path>) -> Cow<'a, str> {
    let Some(path) = full_output else {
        return shown.into();
    };
    let cut = || format!("{shown}{}", text::cut_mark("more"));
    read_log(path).unwrap_or_else(cut).into()
}

/// The file that the command sent its output to, if it was written during the call.
fn own_log(invocation: &mut Invocation, duration: Duration) -> Option<String> {
    let file = invocation.log()?.metadata().ok()?;
    let fresh = file.modified().ok()?.elapsed().unwrap_or_default() < duration + HOOK_DELAY;
    let output = read_log(invocation.log().filter(|_| fresh)?)?;
    invocation.read_from_log();
    Some(output)
}

fn read_log(path: &Path) -> Option<String> {
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    let mut file = std::fs::File::open(path).ok()?;
    let mut bytes = Vec::with_capacity(length.min(LONGEST_OUTPUT) as usize + 64);
    if length > LONGEST_OUTPUT {
        file.seek(SeekFrom::Start(length - LONGEST_OUTPUT)).ok()?;
        bytes.extend(text::cut_mark("more").as_bytes());
    }
    file.take(LONGEST_OUTPUT).read_to_end(&mut bytes).ok()?;
    Some(
        String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    )
}
