//! What still waits for the person. It is read from how things stand now, so that what has been
//! dealt with since is not in it.

use std::collections::HashSet;

use board::work::{Delivery, TaskOutcome};
use board::{Status, Task, Unmerged};
use done::journal::Happening;
use project::handover::{self, Waiting};
use routines::{Cause, Summary};
use state::log::{Entry, Kind};
use timeline::{File, FileChange, GitPart, History, Purpose};

use super::events::detail;
use super::runs;
use super::sessions::session_of;
use super::sources::Sources;
use crate::model::{Need, NeedKind};

const CHECK: &str = "tenter check";
const WORK: &str = "tenter work";
const MOST_NAMED: usize = 6;

fn need(kind: NeedKind, what: impl Into<String>, command: impl Into<String>) -> Need {
    Need { kind, what: what.into(), command: command.into() }
}

/// Everything in the project but its losses.
pub fn of_project(sources: &Sources) -> Vec<Need> {
    let waiting = sources.or_gap(handover::waiting(&sources.project)).unwrap_or_default();
    let mut needs: Vec<_> =
        waiting.iter().filter_map(|(key, waits)| of_handover(sources, key, waits)).collect();
    needs.extend(of_tasks(sources, |_| true));
    for fallback in [unverified(sources), run_cut_short(sources), night_cut_short(sources)] {
        needs.extend(fallback.filter(|new| needs.iter().all(|need| need.command != new.command)));
    }
    needs
}

/// The parked tasks, and the finished ones that wait on their branches.
pub fn of_tasks(sources: &Sources, is_wanted: impl Fn(&str) -> bool) -> Vec<Need> {
    let Some(board) = sources.board() else { return Vec::new() };
    let of_task = |task: &Task| match (task.status, board.unmerged(task)) {
        (Status::Parked, _) => Some(of_parked(sources, task)),
        (Status::Waiting, Some(Unmerged { delivery, .. })) => of_delivery(task, delivery),
        _ => None,
    };
    board.tasks.iter().filter(|task| is_wanted(&task.id)).filter_map(of_task).collect()
}

/// `key` is an id in `waiting.json`. A parked task is known from the board.
fn of_handover(sources: &Sources, key: &str, waits: &Waiting) -> Option<Need> {
    let stopped = |command: String| Some(need(NeedKind::Stopped, &waits.reason, command));
    let resume_after = |kind: Kind| {
        let events = sources.records.events.iter().rev().filter(|event| event.kind == kind);
        let session = events.filter_map(session_of).next();
        session.map_or("tenter status".into(), clients::resume_command)
    };
    match key.split_once(':').unwrap_or((key, "")) {
        ("task", _) => None,
        ("run", routine) => stopped(resume_run(routine)),
        ("work", _) => stopped(WORK.into()),
        ("halt", _) => stopped(resume_after(Kind::Halt)),
        (done::BROKEN_OFF_KEY, _) => stopped(resume_after(Kind::NotDone)),
        (done::WAITING_KEY, _) => {
            open_question(sources).or(Some(need(NeedKind::Unverified, &waits.reason, CHECK)))
        }
        _ => stopped("tenter status".into()),
    }
}

fn resume_run(routine: &str) -> String {
    format!("tenter run {} --resume", text::quote(routine))
}

/// What an agent last stopped to ask, unless the person has spoken to it since.
fn open_question(sources: &Sources) -> Option<Need> {
    let mut answered = HashSet::new();
    for line in sources.records.journal.iter().rev() {
        let session = &line.by.session;
        match &line.what {
            Happening::Prompt { .. } => drop(answered.insert(session)),
            Happening::NotDone { reason } => {
                let is_open = done::honest_exit(reason).is_some() && !answered.contains(session);
                let resume = clients::resume_command(session);
                return is_open.then(|| need(NeedKind::Question, reason, resume));
            }
            _ => {}
        }
    }
    None
}

fn unverified(sources: &Sources) -> Option<Need> {
    let status = sources.status()?;
    let what = if status.needs_person() {
        format!("The work is {}: {}", status.state, status.summary)
    } else if !status.excused.is_empty() {
        format!("Unverified, as you asked: {}", text::listing(&status.excused, MOST_NAMED))
    } else {
        return None;
    };
    Some(need(NeedKind::Unverified, what, CHECK))
}

/// A run that was killed, interrupted or paused leaves nothing in `waiting.json`.
fn run_cut_short(sources: &Sources) -> Option<Need> {
    let records = &sources.project.state;
    let run = sources.or_gap(Summary::read(records, runs::ids(sources).last()?))??;
    let what = match &run.stop {
        Some(stop) if matches!(stop.cause, Cause::Interrupted | Cause::Fault) => {
            format!("`{}` stopped. {}", run.routine, stop.reason)
        }
        Some(stop) if stop.cause == Cause::Paused => {
            format!("`{}` waits for you. {}", run.routine, stop.reason)
        }
        _ if run.was_killed(records) => format!("`{}` was killed before its end.", run.routine),
        _ => return None,
    };
    Some(need(NeedKind::Stopped, what, resume_run(&run.routine)))
}

/// The last night ended, or was killed, while tasks were ready that still are.
fn night_cut_short(sources: &Sources) -> Option<Need> {
    let night = sources.nights().last()?;
    let board = sources.board()?;
    let is_claimed = |id: &str| board.get(id).is_some_and(|task| task.status == Status::Claimed);
    let is_under_way = night.tasks.iter().any(|task| task.ended.is_none() && is_claimed(&task.id));
    let what = match (&night.stopped, night.ended) {
        (Some(reason), _) => format!("`{WORK}` stopped early. {reason}"),
        (None, None) if !is_under_way => format!("`{WORK}` was killed before its end."),
        (None, _) => return None,
    };
    board.ready().next().map(|_| need(NeedKind::Stopped, what, WORK))
}

fn of_parked(sources: &Sources, task: &Task) -> Need {
    let id = text::quote(&task.id);
    let attempt = sources.attempts().find(|attempt| attempt.id == task.id);
    let reason = match attempt.and_then(|attempt| attempt.outcome.as_ref()) {
        Some(TaskOutcome::Parked { question: Some(question), .. }) => {
            let what = format!("{}: {question}", task.label());
            return need(NeedKind::Question, what, format!("tenter task answer {id} 'TEXT'"));
        }
        Some(TaskOutcome::Parked { reason, .. }) => reason.clone(),
        _ => task.notes().pop().unwrap_or_else(|| "it is parked".into()),
    };
    need(
        NeedKind::Parked,
        format!("{}: {reason}", task.label()),
        format!("tenter task reopen {id}"),
    )
}

fn of_delivery(task: &Task, delivery: &Delivery) -> Option<Need> {
    let Delivery::Waiting { branch, reason, merge_command } = delivery else { return None };
    let what = format!("{} is done, and waits on {branch}, since {reason}", task.label());
    Some(need(NeedKind::Unmerged, what, merge_command))
}

/// What these events tell of losing, as far as it has neither come back nor been written anew.
pub fn of_losses<'a>(
    sources: &Sources,
    history: &History,
    events: impl Iterator<Item = &'a Entry>,
) -> Vec<Need> {
    let tree = &sources.tree;
    let of_loss = |event: &Entry| {
        let mut calls = history.records().iter().flat_map(|record| record.cause.calls());
        let call = calls.find(|call| call.id == detail(event, "call"))?;
        let entry = sources.or_gap(tree.entry_of(call))??;
        let is_lost = |change: &&FileChange| change.lost && !is_made_good(history, &entry, change);
        let lost: Vec<_> = entry.files.iter().filter(is_lost).collect();
        let has_copy = |change: &FileChange| tree.without_copy(change.before.iter()).is_empty();
        let kept = lost.iter().filter(|change| has_copy(change)).map(|change| change.name.clone());
        let repositories = entry.git.iter().filter(|git| git.lost && git.part == GitPart::Folder);
        let repositories = repositories.map(|git| git.repository.join(b".git"));
        let names = kept.chain(repositories.filter(|name| !tree.path(name).exists()));
        let names: Vec<_> = names.map(|name| tree.path_in_project(&name.to_string())).collect();
        // With no copy, no command deals with it. It stays among the interventions.
        if names.is_empty() {
            return None;
        }
        let names = text::listing(&names, MOST_NAMED);
        let label = text::one_line(&call.label, 80);
        let what = format!("Unsaved work vanished during `{label}`: {names}");
        Some(need(NeedKind::LostFiles, what, format!("tenter undo {}", call.id)))
    };
    events.filter(|event| event.kind == Kind::Loss).filter_map(of_loss).collect()
}

fn is_made_good(history: &History, entry: &timeline::Entry, lost: &FileChange) -> bool {
    let mut later = history.changes_of(&lost.name).filter(|(record, _)| record.time > entry.time);
    later.any(|(record, change)| {
        let calls = record.cause.calls();
        let is_on_purpose =
            calls.is_empty() || calls.iter().any(|call| call.purpose == Purpose::Undo);
        File::is_like(change.after.as_ref(), lost.before.as_ref())
            || is_on_purpose && change.after.is_some()
    })
}
