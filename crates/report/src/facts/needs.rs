//! What still waits for the person. It is read from how things stand now, so that what has been
//! dealt with since is not in it.

use std::collections::HashSet;

use board::work::{Delivery, TaskOutcome};
use board::{Status, Task, Unmerged};
use done::journal::Happening;
use project::handover::{self, Waiting};
use routines::{Cause, Summary};
use state::log::{Entry, Kind};
use state::time::{self, DAY, Timestamp};
use timeline::{File, FileChange, GitPart, History, Purpose};

use super::coverage::Coverage;
use super::events::detail;
use super::runs;
use super::sessions::session_of;
use super::sources::Sources;
use crate::model::{Need, NeedKind, Scope, ScopeKind, Standing, Work};

const CHECK: &str = "tenter check";
const STATUS: &str = "tenter status";
const WORK: &str = "tenter work";
const MOST_NAMED: usize = 6;

fn need(kind: NeedKind, what: impl Into<String>, command: impl Into<String>) -> Need {
    Need { kind, what: what.into(), command: command.into(), is_from_elsewhere: false }
}

/// Notes whether the report covers the session, run or task that a need comes from.
fn from(origin: &str, coverage: &Coverage, need: Need) -> Need {
    Need { is_from_elsewhere: !coverage.covers(origin), ..need }
}

/// A report on a task or a branch may be published, so it says nothing of the rest of the project.
pub fn of(sources: &Sources, coverage: &Coverage) -> Vec<Need> {
    match &coverage.scope {
        Some(Scope { kind: ScopeKind::Task, name, .. }) => {
            let task = sources.board().and_then(|board| board.get(name));
            Vec::from_iter(task.and_then(|task| of_task(sources, task)))
        }
        Some(Scope { kind: ScopeKind::Branch, name, .. }) => {
            coverage.pieces.iter().filter_map(|piece| of_branch(&piece.work, name)).collect()
        }
        _ => of_project(sources, coverage),
    }
}

fn of_branch(work: &Work, base: &str) -> Option<Need> {
    matches!(work.standing, Standing::Unverified | Standing::Failed).then(|| {
        let reason = work.reason.as_deref().unwrap_or_default();
        let command = format!("{CHECK} --base {}", text::quote(base));
        need(NeedKind::Unverified, format!("The branch is not proven: {reason}"), command)
    })
}

/// Nobody says that a loss was meant, or that a question has been settled in another session. So
/// those that the report does not cover are told for a day.
fn of_project(sources: &Sources, coverage: &Coverage) -> Vec<Need> {
    let yesterday = time::now() - DAY;
    let since = coverage.scope.as_ref().map_or(yesterday, |scope| scope.started.min(yesterday));
    let waiting = sources.or_gap(handover::waiting(&sources.project)).unwrap_or_default();
    let questions = open_questions(sources);
    let gate_waits = waiting.iter().find(|(key, _)| *key == done::WAITING_KEY);
    let mut needs = of_losses(sources, coverage, since);
    for (at, Question { time, session, text }) in questions.iter().enumerate() {
        if *time >= since || at == 0 && gate_waits.is_some() {
            let question = need(NeedKind::Question, *text, clients::resume_command(session));
            needs.push(from(session, coverage, question));
        }
    }
    if let Some((_, waits)) = gate_waits
        && !questions.iter().any(|question| waits.reason.contains(question.text))
    {
        needs.push(need(NeedKind::Unverified, &waits.reason, CHECK));
    }
    needs.extend(waiting.iter().filter_map(|(key, waits)| of_stop(sources, coverage, key, waits)));
    let tasks = sources.board().into_iter().flat_map(|board| &board.tasks);
    needs.extend(tasks.filter_map(|task| Some(from(&task.id, coverage, of_task(sources, task)?))));
    let cut_short = [run_cut_short(sources, coverage), night_cut_short(sources)];
    for fallback in [unverified(sources)].into_iter().chain(cut_short) {
        needs.extend(fallback.filter(|new| needs.iter().all(|need| need.command != new.command)));
    }
    needs
}

fn of_task(sources: &Sources, task: &Task) -> Option<Need> {
    match (task.status, sources.board()?.unmerged(task)) {
        (Status::Parked, _) => Some(of_parked(sources, task)),
        (Status::Waiting, Some(Unmerged { delivery, .. })) => of_delivery(task, delivery),
        (Status::Open, _) => of_reopened(sources, task),
        _ => None,
    }
}

/// `key` is an id in `waiting.json`. A parked task is known from the board.
fn of_stop(sources: &Sources, coverage: &Coverage, key: &str, waits: &Waiting) -> Option<Need> {
    let stopped = |command: String| need(NeedKind::Stopped, &waits.reason, command);
    let in_session_after = |kind: Kind| {
        let events = sources.records.events.iter().rev().filter(|event| event.kind == kind);
        match events.filter_map(session_of).next() {
            Some(session) => from(session, coverage, stopped(clients::resume_command(session))),
            None => stopped(STATUS.into()),
        }
    };
    Some(match key.split_once(':').unwrap_or((key, "")) {
        ("task" | done::WAITING_KEY, _) => return None,
        ("run", routine) => from(routine, coverage, stopped(resume_run(routine))),
        ("work", _) => stopped(WORK.into()),
        ("halt", _) => in_session_after(Kind::Halt),
        (done::BROKEN_OFF_KEY, _) => in_session_after(Kind::NotDone),
        _ => stopped(STATUS.into()),
    })
}

fn resume_run(routine: &str) -> String {
    format!("tenter run {} --resume", text::quote(routine))
}

struct Question<'a> {
    time: Timestamp,
    session: &'a str,
    text: &'a str,
}

/// What each session last stopped to ask, unless the person has spoken to it since. Newest first.
fn open_questions(sources: &Sources) -> Vec<Question<'_>> {
    let mut seen = HashSet::new();
    let mut questions = Vec::new();
    for line in sources.records.journal.iter().rev() {
        let session = &line.by.session;
        match &line.what {
            Happening::Prompt { .. } => drop(seen.insert(session)),
            Happening::NotDone { reason } if seen.insert(session) => {
                let question = Question { time: line.time, session, text: reason };
                questions.extend(done::honest_exit(reason).map(|_| question));
            }
            _ => {}
        }
    }
    questions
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
fn run_cut_short(sources: &Sources, coverage: &Coverage) -> Option<Need> {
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
    Some(from(&run.id, coverage, need(NeedKind::Stopped, what, resume_run(&run.routine))))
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
            let what = format!("{}: {}", task.label(), question.trim_start_matches("QUESTION: "));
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

/// A parked task that has been answered or reopened goes on only when it is told to.
fn of_reopened(sources: &Sources, task: &Task) -> Option<Need> {
    let attempt = sources.attempts().find(|attempt| attempt.id == task.id)?;
    matches!(attempt.outcome, Some(TaskOutcome::Parked { .. })).then(|| {
        let what = format!("{} was parked, and is open again", task.label());
        need(NeedKind::Stopped, what, format!("{WORK} {}", text::quote(&task.id)))
    })
}

fn of_delivery(task: &Task, delivery: &Delivery) -> Option<Need> {
    let Delivery::Waiting { branch, reason, merge_command } = delivery else { return None };
    let what = format!(
        "{} is done, and waits on {branch}, since {reason}. Clear that first",
        task.label()
    );
    Some(need(NeedKind::Unmerged, what, merge_command))
}

/// What was lost, as far as it has neither come back nor been written anew.
fn of_losses(sources: &Sources, coverage: &Coverage, since: Timestamp) -> Vec<Need> {
    let covered: HashSet<_> = coverage.events().map(|event| event.time).collect();
    let others = sources.records.events.iter().filter(|event| !covered.contains(&event.time));
    let mut losses: Vec<_> =
        coverage.events().chain(others.filter(|event| event.time >= since)).collect();
    losses.retain(|event| event.kind == Kind::Loss);
    if losses.is_empty() {
        return Vec::new();
    }
    // The call began before its loss was seen.
    let history = &sources.history(since - DAY);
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
        let lost = need(NeedKind::LostFiles, what, format!("tenter undo {}", call.id));
        Some(Need { is_from_elsewhere: !covered.contains(&event.time), ..lost })
    };
    losses.into_iter().filter_map(of_loss).collect()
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
