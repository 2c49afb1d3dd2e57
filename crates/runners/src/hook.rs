//! `check-test-result`: from a finished Bash call, or the news that a background one ended, to a record.

use crate::record::fingerprint;
use crate::{Class, Exit, Invocation, Run, Status, TestResult};
use anyhow::Result;
use protocol::{Answer, Event, EventName, Notification};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;
use workspace::{Hook, Project, notices, text};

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
    let event = &hook.event;
    let note = match event.name {
        EventName::PostToolUse | EventName::PostToolUseFailure if event.tool_name == "Bash" => {
            after_call(hook)?
        }
        EventName::UserPromptSubmit => {
            let notes = event
                .notifications()
                .filter_map(|ended| notices::on_error(after_background(hook, ended))?);
            notes.reduce(|all, note| format!("{all}\n{note}"))
        }
        _ => None,
    };
    Ok(note.into_iter().fold(Answer::silent(), Answer::tell_agent))
}

fn after_call(hook: &Hook) -> Result<Option<String>> {
    let event = &hook.event;
    let (Some(project), Some(command)) = (&hook.project, event.input("command")) else {
        return Ok(None);
    };
    let Some(mut invocation) = Invocation::in_project(project, command, &event.cwd) else {
        return Ok(None);
    };
    let field = |name| event.tool_response[name].as_str();
    if let Some(task) = field("backgroundTaskId") {
        let output = field("backgroundOutputPath").unwrap_or_default().into();
        let tree = notices::on_error(fingerprint(project));
        let pending = Pending {
            command: command.into(),
            cwd: event.cwd.clone(),
            output,
            tree,
        };
        return hook
            .session()?
            .write_json(&pending_file(task), &pending)
            .map(|()| None);
    }
    let (exit, shown) = outcome(event);
    let output = own_log(&mut invocation, Duration::from_millis(event.duration_ms))
        .map_or(shown, Cow::Owned);
    let run = Run {
        command,
        cwd: &event.cwd,
        output: &output,
        exit,
    };
    Ok(conclude(hook, project, &invocation, &run, |now| now))
}

fn after_background(hook: &Hook, ended: Notification) -> Result<Option<String>> {
    let (session, file) = (
        hook.session()?,
        pending_file(ended.field("task-id").unwrap_or_default()),
    );
    let Some(pending) = session.read_json::<Pending>(&file)? else {
        return Ok(None);
    };
    let Some(project) = Project::find(&pending.cwd) else {
        return Ok(None);
    };
    let Some(mut invocation) = Invocation::in_project(&project, &pending.command, &pending.cwd)
    else {
        return Ok(None);
    };
    let output = own_log(&mut invocation, session.age(&file).unwrap_or_default())
        .or_else(|| read_log(&pending.output));
    let exit = ended.exit_code().map_or(Exit::Unknown, Exit::Code);
    let run = Run {
        command: &pending.command,
        cwd: &pending.cwd,
        output: &output.unwrap_or_default(),
        exit,
    };
    let note = conclude(hook, &project, &invocation, &run, |now| {
        now.filter(|now| pending.tree.as_ref() == Some(now))
    });
    // The twin of a hook that is wired twice leaves the file to the one that records.
    if hook.is_first() {
        session.remove(&file)?;
    }
    Ok(note)
}

fn pending_file(task: &str) -> String {
    format!("background-{}.json", text::file_name(task))
}

/// Records the run, and returns what the agent must be told. `tested` says whether the tree as it is now was tested.
fn conclude(
    hook: &Hook,
    project: &Project,
    invocation: &Invocation,
    run: &Run,
    tested: impl FnOnce(Option<String>) -> Option<String>,
) -> Option<String> {
    let result = invocation.read(run).filter(|_| hook.is_first())?;
    let tree = if invocation.outlasted {
        None
    } else {
        tested(notices::on_error(fingerprint(project)))
    };
    let log =
        notices::on_error(invocation.record(project, run, &result, tree)).map(|status| status.log);
    let note = note(&result, run.exit)?;
    let subject = result.signature.as_deref().unwrap_or(run.command);
    let news = hook.is_news(&format!("{} {:?} {subject}", hook.event.agent_id, run.exit));
    let log = log
        .filter(|_| result.status == Status::Failed)
        .map(|log| format!("\nLog: {}", log.display()));
    news.then(|| note + &log.unwrap_or_default())
}

/// Only what the agent would get wrong.
fn note(result: &TestResult, exit: Exit) -> Option<String> {
    const ENVIRONMENT: &str = "This failure is the environment's (a missing tool, dependency or service), and editing \
        source will not fix it. Install or start what is missing if that is yours to do; otherwise tell the person.";
    let looks_fine = exit == Exit::Code(0);
    let lines = match result.status {
        Status::NoTests if looks_fine => {
            let skipped = result
                .skipped
                .filter(|&n| n > 0)
                .map(|n| format!(" ({n} skipped)"))
                .unwrap_or_default();
            vec![format!(
                "No test ran{skipped}, so exit code 0 proves nothing. Check the path and the filter."
            )]
        }
        Status::Failed => {
            let hidden = looks_fine
                .then(|| format!("Exit code 0 hid a failure. The run {}.", result.headline()));
            let outside =
                (result.class == Some(Class::Environment)).then(|| ENVIRONMENT.to_owned());
            let details = hidden
                .as_ref()
                .or(outside.as_ref())
                .map(|_| result.details(13));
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

fn outcome(event: &Event) -> (Exit, Cow<'_, str>) {
    if event.name == EventName::PostToolUseFailure {
        let (exit, output) = Exit::split(&event.error).unwrap_or((Exit::Unknown, &event.error));
        return (exit, output.into());
    }
    let response = &event.tool_response;
    // The client reports exit code 1 of a last `grep`, `diff` or `test` as a success, even if that never ran.
    let exit = match (
        response["interrupted"] == true,
        response["returnCodeInterpretation"].is_string(),
    ) {
        (true, _) => Exit::Unknown,
        (_, failed) => Exit::Code(failed.into()),
    };
    let shown = response["stdout"].as_str().unwrap_or_default();
    let output = match response["persistedOutputPath"].as_str() {
        Some(path) => read_log(path.as_ref())
            .unwrap_or_else(|| format!("{shown}{}", crate::output::GAP))
            .into(),
        None => shown.into(),
    };
    (exit, output)
}

/// The file that the command sent its output to, if it was written during the call.
fn own_log(invocation: &mut Invocation, duration: Duration) -> Option<String> {
    let file = invocation.log()?.metadata().ok()?;
    let fresh =
        file.modified().ok()?.elapsed().unwrap_or_default() < duration + Duration::from_secs(2);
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
        bytes.extend(crate::output::GAP.as_bytes());
    }
    file.take(LONGEST_OUTPUT).read_to_end(&mut bytes).ok()?;
    Some(
        String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    )
}
