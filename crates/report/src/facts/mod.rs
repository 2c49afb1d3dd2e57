//! Filling a report from what is on record.

mod events;
mod redaction;
mod selection;

use anyhow::{Result, bail};
use config::Usage;
use project::Project;
use state::time::Timestamp;

pub use self::selection::{Diffs, Selection};
use crate::model::{Report, Scope, ScopeKind};

/// It runs no check, and changes nothing of the person's.
pub fn gather(project: &Project, selection: Selection, _diffs: Diffs) -> Result<Report> {
    let (since, name) = match selection {
        Selection::Latest => (Timestamp::MIN, "the start".to_owned()),
        Selection::Since { time, typed } => (time, typed),
        _ => bail!(Usage("only a span of time can be reported on".into())),
    };
    let mut logged = state::log::recent(&project.state, u64::MAX)?;
    logged.retain(|event| event.time >= since);
    let scope = logged.first().zip(logged.last()).map(|(first, last)| Scope {
        kind: ScopeKind::Since,
        name,
        started: first.time,
        ended: last.time,
    });
    let mut report = Report {
        project: project.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        scope,
        interventions: logged
            .iter()
            .filter_map(|event| events::intervention(event, None))
            .collect(),
        costs: events::costs("all runs", &logged),
        ..Report::default()
    };
    redaction::redact(&mut report, &project.root);
    Ok(report)
}

/// What a person means by the id of a session, run, night or task, by the start of one, or by
/// words of a task's title. If that is not one thing, the `Usage` error lists the candidates.
pub fn resolve(project: &Project, typed: &str) -> Result<Selection> {
    Ok(Selection::Task(board::Board::of(project).find(typed)?.id))
}
