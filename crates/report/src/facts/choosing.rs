//! Which session, run, night or task a person means.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use board::work::Night;
use config::Usage;
use done::Occasion;
use done::journal::Happening;
use project::Project;
use routines::Summary;
use state::time::{self, Timestamp};

use super::selection::Selection;
use super::sessions::{is_sessions_here, session_of};
use super::sources::Sources;
use super::{footprint, runs};

const MOST_LISTED: usize = 10;

/// Something that a report can cover.
struct Candidate {
    kind: Kind,
    id: String,
    /// A task's.
    title: String,
    last_active: Timestamp,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Session,
    Run,
    Night,
    Task,
}

impl Candidate {
    fn new(kind: Kind, id: &str, last_active: Timestamp) -> Self {
        Self { kind, id: id.into(), title: String::new(), last_active }
    }

    fn selection(&self) -> Selection {
        let select = match self.kind {
            Kind::Session => Selection::Session,
            Kind::Run => Selection::Run,
            Kind::Night => Selection::Night,
            Kind::Task => Selection::Task,
        };
        select(self.id.clone())
    }
}

/// `None` if nothing has happened yet.
pub fn latest(sources: &Sources) -> Option<Selection> {
    let mut all = on_record(sources);
    let onlookers = onlookers(sources);
    all.retain(|candidate| !onlookers.contains(candidate.id.as_str()));
    let known = all.iter().map(|candidate| candidate.last_active).max();
    all.extend(on_timeline(sources, known.unwrap_or(Timestamp::MIN)));
    all.iter().max_by_key(|candidate| candidate.last_active).map(Candidate::selection)
}

/// The sessions in which the person typed only the plugin's commands. Whoever starts one to ask for
/// the report means the work before it.
fn onlookers(sources: &Sources) -> BTreeSet<&str> {
    let mut asked = BTreeSet::new();
    let mut worked = BTreeSet::new();
    for line in &sources.records.journal {
        if let Happening::Prompt { text, .. } = &line.what {
            let group = if clients::is_plugin_command(text) { &mut asked } else { &mut worked };
            group.insert(line.by.session.as_str());
        }
    }
    &asked - &worked
}

/// What a person means by the id of a session, run, night or task, by the start of one, or by
/// words of a task's title. If that is not one thing, the `Usage` error lists the candidates.
pub fn resolve(project: &Project, typed: &str) -> Result<Selection> {
    let sources = Sources::open(project)?;
    let mut all = on_record(&sources);
    all.extend(tasks(&sources));
    let wanted = typed.trim().to_lowercase();
    if matching(&all, &wanted).is_empty() {
        let mut more = on_timeline(&sources, Timestamp::MIN);
        more.retain(|session| all.iter().all(|known| known.id != session.id));
        all.extend(more);
    }
    all.sort_by_key(|candidate| std::cmp::Reverse(candidate.last_active));
    let typed = text::one_line(typed, 80);
    match matching(&all, &wanted)[..] {
        [one] => Ok(one.selection()),
        [] if all.is_empty() => {
            bail!(Usage(format!("nothing matches `{typed}`: nothing is on record here")))
        }
        [] => {
            let latest = list(&all.iter().collect::<Vec<_>>());
            bail!(Usage(format!("nothing matches `{typed}`. The latest are:{latest}")))
        }
        ref several => bail!(Usage(format!("`{typed}` could be any of these:{}", list(several)))),
    }
}

/// Those that the closest way of reading `wanted` finds.
fn matching<'a>(all: &'a [Candidate], wanted: &str) -> Vec<&'a Candidate> {
    let ways: [fn(&str, &str, &str) -> bool; 3] = [
        |id, _, wanted| id == wanted,
        |_, title, wanted| title == wanted,
        |id, title, wanted| {
            id.starts_with(wanted) || wanted.split_whitespace().all(|word| title.contains(word))
        },
    ];
    let found_by = |way: fn(&str, &str, &str) -> bool| {
        let is_meant = |one: &&Candidate| {
            !wanted.is_empty() && way(&one.id.to_lowercase(), &one.title.to_lowercase(), wanted)
        };
        all.iter().filter(is_meant).collect::<Vec<_>>()
    };
    ways.into_iter().map(found_by).find(|found| !found.is_empty()).unwrap_or_default()
}

fn list(candidates: &[&Candidate]) -> String {
    let line = |Candidate { kind, id, title, last_active }: &&Candidate| {
        let about = if title.is_empty() { time::ago(*last_active) } else { text::redact(title) };
        format!(
            "\n  {:7}  {}  {}",
            kind.to_string(),
            text::one_line(id, 80),
            text::one_line(&about, 80)
        )
    };
    let mut lines: String = candidates.iter().take(MOST_LISTED).map(line).collect();
    if candidates.len() > MOST_LISTED {
        lines += &format!("\n  and {} more", candidates.len() - MOST_LISTED);
    }
    lines
}

/// The sessions, runs and nights that the project's own records know.
fn on_record(sources: &Sources) -> Vec<Candidate> {
    let records = &sources.records;
    let of_turns = records.journal.iter().filter(|line| match &line.what {
        Happening::Verdict(judged) => judged.occasion == Occasion::Turn,
        Happening::Proof { .. } => false,
        _ => true,
    });
    let of_turns = of_turns.map(|line| (line.by.session.as_str(), line.time));
    let of_events =
        records.events.iter().filter_map(|event| Some((session_of(event)?, event.time)));
    let mut all = sessions(of_turns.chain(of_events));
    all.extend(runs::ids(sources).iter().filter_map(|id| {
        Some(Candidate::new(Kind::Run, id, Summary::last_active(&sources.project.state, id)?))
    }));
    let of_night = |night: &Night| Candidate::new(Kind::Night, &night.id, last_active(night));
    all.extend(sources.nights().iter().map(of_night));
    all
}

pub fn last_active(night: &Night) -> Timestamp {
    let tasks = night.tasks.iter().map(|task| task.ended.unwrap_or(task.started));
    night.ended.or(tasks.max()).unwrap_or(night.started)
}

/// The sessions that have changed the project since then.
fn on_timeline(sources: &Sources, since: Timestamp) -> Vec<Candidate> {
    let history = sources.history(since);
    let deeds = footprint::deeds(&history).filter(|deed| is_sessions_here(sources, deed));
    sessions(deeds.map(|deed| (deed.call.by.session.as_str(), deed.call.time)))
}

fn sessions<'a>(moments: impl Iterator<Item = (&'a str, Timestamp)>) -> Vec<Candidate> {
    let mut latest = BTreeMap::new();
    for (session, time) in moments {
        let known = latest.entry(session).or_insert(time);
        *known = time.max(*known);
    }
    latest.into_iter().map(|(id, time)| Candidate::new(Kind::Session, id, time)).collect()
}

/// Those on the board, and those that only a night still knows.
fn tasks(sources: &Sources) -> Vec<Candidate> {
    let on_board = sources.board().into_iter().flat_map(|board| &board.tasks);
    let on_board = on_board.map(|task| (&task.id, &task.title, task.created.unwrap_or_default()));
    let attempts = sources.attempts().map(|task| (&task.id, &task.title, task.started));
    let mut by_id = BTreeMap::new();
    for (id, title, time) in attempts.chain(on_board) {
        let candidate = Candidate { title: title.clone(), ..Candidate::new(Kind::Task, id, time) };
        by_id.entry(id).or_insert(candidate);
    }
    by_id.into_values().collect()
}
