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
mod threads;

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use done::journal::Happening;
use project::Project;
use state::time::Timestamp;

pub use self::choosing::resolve;
use self::coverage::Coverage;
use self::evidence::{Present, Verdict};
use self::piece::Piece;
use self::secrets::Secrets;
pub use self::selection::{Diffs, Selection};
use self::sources::Sources;
use crate::model::{CheckResult, Outcome, Report, Scope, ScopeKind};

/// It runs no check, and changes nothing of the person's.
pub fn gather(project: &Project, selection: Selection, diffs: Diffs) -> Result<Report> {
    let sources = Sources::open(project)?;
    let is_in_hand = matches!(selection, Selection::TaskInHand(_));
    let mut coverage = Coverage::of(&sources, selection)?;
    let mut needs = if is_in_hand { Vec::new() } else { needs::of(&sources, &coverage) };
    coverage.pieces.sort_by_key(|piece| piece.work.started);
    let secrets = secrets(&sources, &coverage, diffs);
    let Coverage { scope, mut pieces, other_events, .. } = coverage;
    diffs::add(&sources, &mut pieces, &secrets, diffs);
    needs.sort_by_key(|need| need.kind);

    let mut report = Report {
        project: project.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        needs,
        prompts: prompts(&sources, &pieces),
        ..Report::default()
    };
    if let Some(scope) = &scope {
        report.checks = latest_checks(&sources, scope, &pieces);
        note_gaps(&sources, scope, &pieces);
    }
    report.scope = scope;
    let last_results = last_results(&sources);
    let mut times_seen = HashMap::new();
    for Piece { mut work, events, has_records, counts_for_checks, .. } in pieces {
        // A task may have been taken up more than once.
        let attempt = times_seen.entry(work.id.clone()).and_modify(|seen| *seen += 1).or_insert(1);
        if *attempt > 1 {
            work.id = format!("{} ({attempt})", work.id);
        }
        evidence::complete(&mut work);
        if has_records {
            let mut unchecked = evidence::unchecked(&work, &sources.config);
            evidence::qualify_proof(&mut work, &unchecked);
            // A later result on the person's files covers these changes too.
            unchecked.retain(|check| {
                !counts_for_checks || last_results.get(&check.name) < Some(&work.ended)
            });
            evidence::add_unchecked(&mut work, &unchecked, &sources.config);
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
        secrets.follow_history(&sources.tree, &sources.history(Timestamp::MIN));
    } else {
        secrets.follow_history(&sources.tree, &coverage.history);
    }
    coverage.pieces.iter().for_each(|piece| secrets.follow_edits(&piece.edits));
    secrets
}

/// A task's text is not among them, since it is committed.
fn prompts(sources: &Sources, pieces: &[Piece]) -> Vec<String> {
    let typed = sources.records.journal.iter().filter_map(|line| match &line.what {
        Happening::Prompt { text, .. } => Some(text),
        _ => None,
    });
    let is_task = |id| sources.board().is_some_and(|board| board.get(id).is_some());
    let others = pieces.iter().filter(|piece| !is_task(&piece.work.id));
    let requests = others.filter_map(|piece| piece.work.request.as_ref());
    typed.chain(requests).collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

/// When each check last passed or failed in the person's checkout.
fn last_results(sources: &Sources) -> HashMap<String, Timestamp> {
    let mut times = HashMap::new();
    for verdict in sources.records.journal.iter().filter_map(Verdict::of) {
        let checks = verdict.checks(Present::default());
        let results = checks.filter(|check| check.outcome != Outcome::Unproven);
        times.extend(results.map(|check| (check.name, verdict.time)));
    }
    times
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
    for (time, mut result) in results {
        if time > scope.ended && !is_one_piece {
            let note = result.note.take().map_or(String::new(), |note| note + "; ");
            result.note = Some(note + "run after this work");
        }
        match latest.iter_mut().find(|known| known.name == result.name) {
            Some(known) => *known = result,
            None => latest.push(result),
        }
    }
    let place = |name: &str| sources.config.checks.iter().position(|check| check.name == name);
    latest.sort_by_key(|result| place(&result.name));
    latest
}

fn note_gaps(sources: &Sources, scope: &Scope, pieces: &[Piece]) {
    let most = runners::Synopsis::MOST_FAILING;
    if pieces.iter().any(|piece| piece.work.evidence.red_to_green.len() >= most) {
        sources
            .gap(format!("More tests may have gone from red to green; a run keeps {most} names."));
    }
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
