//! The pieces of work that a selection covers.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use board::work::{Delivery, TaskOutcome, TaskRecord};
use config::Usage;
use done::journal::Happening;
use routines::Summary;
use state::log::Entry;
use state::time::{self, Timestamp};
use timeline::{History, Snapshot};

use super::events::detail;
use super::evidence::Present;
use super::footprint::Past;
use super::piece::Piece;
use super::selection::Selection;
use super::sessions::{Sessions, session_of};
use super::sources::Sources;
use super::threads::both;
use super::{branch, choosing, runs, session_task, tasks};
use crate::model::{Scope, ScopeKind, Work};

/// Of a session's id, where turns of several sessions stand side by side.
const SHORT_ID: usize = 8;

#[derive(Default)]
pub struct Coverage {
    /// `None` if nothing has happened.
    pub scope: Option<Scope>,
    pub pieces: Vec<Piece>,
    /// Those that belong to the scope, and to none of its pieces.
    pub other_events: Vec<Entry>,
    /// The stretch of the timeline that the pieces were read from.
    pub history: History,
}

impl Coverage {
    pub fn of(sources: &Sources, selection: Selection) -> Result<Self> {
        match selection {
            Selection::Latest => match choosing::latest(sources) {
                Some(latest) => Self::of(sources, latest),
                None => Ok(Self::default()),
            },
            Selection::Since { time, typed } => Ok(since(sources, time, &typed)),
            Selection::Session(id) => session(sources, &id),
            Selection::Run(id) => run(sources, &id),
            Selection::Night(id) => night(sources, &id),
            Selection::Task(id) => task(sources, &id),
            Selection::TaskInHand(task) => Ok(attempt(sources, &task)),
            Selection::Base(base) => {
                Ok(Self::of_one(branch::piece(sources, &base)?, ScopeKind::Branch, &base))
            }
        }
    }

    /// Whether it covers the session, run or task that goes by this name.
    pub fn covers(&self, name: &str) -> bool {
        let is_all_of_it = |scope: &Scope| scope.kind == ScopeKind::Since || scope.name == name;
        let is_named = |work: &Work| work.id == name || work.title.as_deref() == Some(name);
        self.scope.iter().any(is_all_of_it) || self.pieces.iter().any(|piece| is_named(&piece.work))
    }

    pub fn events(&self) -> impl Iterator<Item = &Entry> {
        self.pieces.iter().flat_map(|piece| &piece.events).chain(&self.other_events)
    }

    /// Its scope spans all that it holds.
    fn named(mut self, kind: ScopeKind, name: &str) -> Self {
        let spans = self.pieces.iter().flat_map(|piece| [piece.work.started, piece.work.ended]);
        let times: Vec<_> = spans.chain(self.other_events.iter().map(|event| event.time)).collect();
        let span = times.iter().min().zip(times.iter().max());
        self.scope =
            span.map(|(&started, &ended)| Scope { kind, name: name.into(), started, ended });
        self
    }

    fn of_one(piece: Piece, kind: ScopeKind, name: &str) -> Self {
        Self { pieces: vec![piece], ..Self::default() }.named(kind, name)
    }
}

/// Each prompt on record, with its session.
fn prompts(sources: &Sources) -> impl Iterator<Item = (&str, Timestamp)> {
    let lines = sources.records.journal.iter();
    let prompts = lines.filter(|line| matches!(line.what, Happening::Prompt { .. }));
    prompts.map(|line| (line.by.session.as_str(), line.time))
}

fn session(sources: &Sources, id: &str) -> Result<Coverage> {
    let first_prompt = prompts(sources).find(|(session, _)| *session == id);
    let past = Past::since(sources, first_prompt.map_or(Timestamp::MIN, |(_, time)| time));
    let turns = Sessions::read(sources, &past).0.remove(id).unwrap_or_default();
    let numbered = turns.iter().zip(1..);
    let pieces = numbered.map(|(turn, at)| turn.piece(format!("turn {at}"), sources, &past));
    let pieces: Vec<_> = pieces.collect();
    let began = turns.first().map_or(Timestamp::MAX, |turn| turn.began);
    let events = sources.records.events.iter();
    let earlier = events.filter(|event| session_of(event) == Some(id) && event.time < began);
    let other_events: Vec<_> = earlier.cloned().collect();
    if pieces.is_empty() {
        sources
            .gap("The turns of this session, and the files that they changed, are not on record.");
    }
    let coverage = Coverage { scope: None, pieces, other_events, history: past.history };
    let coverage = coverage.named(ScopeKind::Session, id);
    if coverage.scope.is_none() {
        bail!(Usage(format!("nothing of the session {id} is on record here")));
    }
    Ok(coverage)
}

fn run(sources: &Sources, id: &str) -> Result<Coverage> {
    let Some(run) = Summary::read(&sources.project.state, id)? else {
        bail!(Usage(format!("the run {id} is not on record here")));
    };
    let past = Past::since(sources, run.started);
    let piece = runs::piece(sources, &past, &run);
    Ok(Coverage { history: past.history, ..Coverage::of_one(piece, ScopeKind::Run, id) })
}

fn night(sources: &Sources, id: &str) -> Result<Coverage> {
    let Some(night) = sources.nights().iter().find(|night| night.id == id) else {
        bail!(Usage(format!("the night {id} is not on record here")));
    };
    let attempts: Vec<_> = night.tasks.iter().collect();
    let pieces = tasks::pieces(sources, &attempts, sources.present());
    let ended =
        pieces.iter().map(|piece| piece.work.ended).fold(choosing::last_active(night), Ord::max);
    let scope = Scope { kind: ScopeKind::Night, name: id.into(), started: night.started, ended };
    // A task's command may have reached into the person's checkout.
    let is_of_checkout = |event: &&Entry| {
        let has_no_owner = ["session", "run"].iter().all(|key| detail(event, key).is_empty());
        has_no_owner && (night.started..=ended).contains(&event.time)
    };
    let other_events = sources.records.events.iter().filter(is_of_checkout).cloned().collect();
    Ok(Coverage { scope: Some(scope), pieces, other_events, ..Coverage::default() })
}

/// The turns and the runs since then, with the timeline that they were read from.
fn turns_and_runs(sources: &Sources, start: Timestamp) -> (Vec<Piece>, History) {
    let records = &sources.project.state;
    let mut run_ids = runs::ids(sources);
    run_ids.retain(|id| Summary::last_active(records, id) >= Some(start));
    let read = |id: &String| sources.or_gap(Summary::read(records, id)).flatten();
    let recent_runs: Vec<_> = run_ids.iter().filter_map(read).collect();

    // A turn or a run that was under way then is shown whole.
    let active = sources.records.journal.iter().filter(|line| line.time >= start);
    let active: HashSet<_> = active.map(|line| line.by.session.as_str()).collect();
    let under_way =
        prompts(sources).filter(|(session, time)| *time < start && active.contains(session));
    let under_way: HashMap<_, _> = under_way.collect();
    let beginnings = under_way.into_values().chain(recent_runs.iter().map(|run| run.started));
    let past = Past::since(sources, beginnings.fold(start, Ord::min));

    let mut pieces: Vec<_> =
        recent_runs.iter().map(|run| runs::piece(sources, &past, run)).collect();
    let mut sessions = Sessions::read(sources, &past).0;
    sessions.retain(|_, turns| turns.iter().any(|turn| turn.ended >= start));
    for (session, turns) in &sessions {
        let short: String = session.chars().take(SHORT_ID).collect();
        let of = if sessions.len() > 1 { format!(" of {short}") } else { String::new() };
        let recent = turns.iter().zip(1..).filter(|(turn, _)| turn.ended >= start);
        pieces
            .extend(recent.map(|(turn, at)| turn.piece(format!("turn {at}{of}"), sources, &past)));
    }
    (pieces, past.history)
}

fn since(sources: &Sources, start: Timestamp, typed: &str) -> Coverage {
    let mut attempts: Vec<_> = sources.attempts().collect();
    attempts.retain(|task| task.ended.unwrap_or(task.started) >= start);
    attempts.reverse();
    // This takes a look, which must not add to the timeline while that is read.
    let present = sources.present();
    let (of_tasks, (mut pieces, history)) =
        both(|| tasks::pieces(sources, &attempts, present), || turns_and_runs(sources, start));
    pieces.extend(of_tasks);

    let placed = pieces.iter().flat_map(|piece| &piece.events).map(|event| event.time);
    let placed: HashSet<_> = placed.collect();
    let events = sources.records.events.iter();
    let other_events = events.filter(|event| event.time >= start && !placed.contains(&event.time));
    let other_events = other_events.cloned().collect();
    let mut coverage =
        Coverage { scope: None, pieces, other_events, history }.named(ScopeKind::Since, typed);
    // An empty span is still an answer to what was asked.
    let name = typed.into();
    coverage.scope.get_or_insert(Scope {
        kind: ScopeKind::Since,
        name,
        started: start,
        ended: time::now(),
    });
    coverage
}

fn task(sources: &Sources, id: &str) -> Result<Coverage> {
    let on_board = sources.board().and_then(|board| board.get(id));
    let closed = on_board.and_then(session_task::closed_at);
    let is_last_word = |attempt: &&TaskRecord| attempt.ended.is_none() || attempt.ended >= closed;
    let last_attempt = sources.attempts().find(|attempt| attempt.id == id).filter(is_last_word);
    match (last_attempt, on_board) {
        (Some(task), _) => Ok(attempt(sources, task)),
        (None, Some(task)) => {
            Ok(Coverage::of_one(session_task::piece(sources, task), ScopeKind::Task, id))
        }
        (None, None) => bail!(Usage(format!("the task {id} is not on record here"))),
    }
}

/// Until a task has landed, the files that matter are those on its branch.
fn attempt(sources: &Sources, task: &TaskRecord) -> Coverage {
    let has_landed =
        matches!(task.outcome, Some(TaskOutcome::Done { delivery: Delivery::Landed, .. }));
    let mut pieces = match &task.tip {
        Some(tip) if !has_landed => {
            let on_branch = sources.tree.fingerprint(&Snapshot::of_commit(tip)).ok();
            tasks::pieces(
                sources,
                &[task],
                Present { branch: on_branch.as_deref(), ..Present::default() },
            )
        }
        _ => tasks::pieces(sources, &[task], sources.present()),
    };
    pieces.iter_mut().for_each(|piece| piece.counts_for_checks = true);
    Coverage { pieces, ..Coverage::default() }.named(ScopeKind::Task, &task.id)
}
