//! Filling a report from what is on record.
//!
//! `coverage` turns a `selection` into `piece`s of work: turns of `sessions`, `runs`, `tasks`, a
//! `session_task` or a `branch`. Each reads the `sources`, takes its `edits` from the timeline
//! (`footprint`) or from git, and its `evidence` from the gate's journal. `diffs` then reads the
//! `contents` of all edits at once, but for `secrets`. `needs` says what still waits, and
//! `redaction` has the last word.

mod branch;
mod choosing;
mod commits;
mod contents;
mod coverage;
mod diffs;
mod edits;
mod events;
mod evidence;
mod footprint;
mod needs;
mod piece;
mod records;
mod redaction;
mod runs;
mod secrets;
mod selection;
mod session_task;
mod sessions;
mod sources;
mod tasks;

use std::collections::HashMap;

use anyhow::Result;
use project::Project;

pub use self::choosing::resolve;
use self::coverage::Coverage;
use self::evidence::Verdict;
use self::piece::Piece;
use self::secrets::Secrets;
pub use self::selection::{Diffs, Selection};
use self::sources::Sources;
use crate::model::{CheckResult, Report, Scope, ScopeKind};

/// It runs no check, and changes nothing of the person's.
pub fn gather(project: &Project, selection: Selection, diffs: Diffs) -> Result<Report> {
    let sources = Sources::open(project)?;
    let mut coverage = Coverage::of(&sources, selection)?;
    coverage.pieces.sort_by_key(|piece| piece.work.started);
    let secrets = secrets(&sources, &coverage, diffs);
    let Coverage { scope, mut pieces, other_events, mut needs, .. } = coverage;
    diffs::add(&sources, &mut pieces, &secrets, diffs);
    needs.sort_by_key(|need| need.kind);

    let mut report = Report {
        project: project.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        needs,
        ..Report::default()
    };
    if let Some(scope) = &scope {
        report.checks = latest_checks(&sources, scope, &pieces);
        note_gaps(&sources, scope);
    }
    report.scope = scope;
    let mut times_seen = HashMap::new();
    for Piece { mut work, events, has_records, .. } in pieces {
        // A task may have been taken up more than once.
        let attempt = times_seen.entry(work.id.clone()).and_modify(|seen| *seen += 1).or_insert(1);
        if *attempt > 1 {
            work.id = format!("{} ({attempt})", work.id);
        }
        evidence::complete(&mut work);
        if has_records {
            evidence::add_unchecked(&mut work, &sources.config);
        }
        let stepped_in =
            events.iter().filter_map(|event| events::intervention(event, Some(&work.id)));
        report.interventions.extend(stepped_in);
        report.costs.extend(events::costs(&work.id, &events));
        report.work.push(work);
    }
    report
        .interventions
        .extend(other_events.iter().filter_map(|event| events::intervention(event, None)));
    report.interventions.sort_by_key(|intervention| intervention.time);
    report.costs.extend(events::costs("other runs", &other_events));
    report.gaps = sources.project.notices.take();
    redaction::redact(&mut report, &project.root);
    Ok(report)
}

fn secrets(sources: &Sources, coverage: &Coverage, diffs: Diffs) -> Secrets {
    let mut secrets = Secrets::default();
    if diffs == Diffs::With && coverage.pieces.iter().any(|piece| !piece.edits.is_empty()) {
        sources.or_gap(secrets.survey(&sources.tree));
        secrets.follow_history(&sources.tree, &sources.history(state::time::Timestamp::MIN));
    } else {
        secrets.follow_history(&sources.tree, &coverage.history);
    }
    coverage.pieces.iter().for_each(|piece| secrets.follow_edits(&piece.edits));
    secrets
}

/// For each check its latest result on the files as they are, or else its latest.
fn latest_checks(sources: &Sources, scope: &Scope, pieces: &[Piece]) -> Vec<CheckResult> {
    let is_one_piece = matches!(scope.kind, ScopeKind::Task | ScopeKind::Branch);
    let mut results = Vec::new();
    for Piece { work, .. } in pieces.iter().filter(|piece| piece.counts_for_checks) {
        results.extend(work.evidence.checks.iter().map(|check| (work.ended, check.clone())));
    }
    if !is_one_piece {
        // A task's verifier is not one of the project's checks.
        results.retain(|(_, result)| {
            sources.config.checks.iter().any(|check| check.name == result.name)
        });
        let verdicts = sources.records.journal.iter().filter_map(Verdict::of);
        for verdict in verdicts.filter(|verdict| verdict.time >= scope.started) {
            results.extend(verdict.checks(sources.present()).map(|check| (verdict.time, check)));
        }
    }
    results.sort_by_key(|(time, result)| (result.holds, *time));
    let mut latest = Vec::<CheckResult>::new();
    for (_, result) in results {
        match latest.iter_mut().find(|known| known.name == result.name) {
            Some(known) => *known = result,
            None => latest.push(result),
        }
    }
    latest
}

fn note_gaps(sources: &Sources, scope: &Scope) {
    for problem in sources.board().into_iter().flat_map(board::Listing::problems) {
        sources.gap(problem.to_string());
    }
    if scope.kind == ScopeKind::Branch {
        return;
    }
    for (what, oldest) in sources.records.cut_short(&sources.project.state, scope.started) {
        let oldest = oldest.strftime("%Y-%m-%d %H:%M UTC");
        sources.gap(format!("The {what} from before {oldest} are no longer kept."));
    }
    if project::gap::since(&sources.project).is_some_and(|gap| gap <= scope.ended) {
        sources
            .gap("Some calls were not recorded, so an agent may have changed more than is listed.");
    }
}
