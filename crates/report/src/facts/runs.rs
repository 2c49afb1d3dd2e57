//! A routine's run in the person's checkout.

use std::collections::HashSet;

use done::Occasion;
use routines::Summary;
use state::log::{Entry, Kind};

use super::events::detail;
use super::evidence::{self, Verdict};
use super::footprint::{self, Past, unknown_changes};
use super::piece::Piece;
use super::sources::Sources;
use crate::model::Standing;

/// Oldest first, without those that a night made for its tasks.
pub fn ids(sources: &Sources) -> Vec<String> {
    let of_tasks: HashSet<_> = sources.attempts().flat_map(|task| &task.runs).collect();
    let mut ids = Summary::ids(&sources.project.state);
    ids.retain(|id| !of_tasks.contains(id));
    ids
}

pub fn piece(sources: &Sources, past: &Past, run: &Summary) -> Piece {
    let records = &sources.records;
    let is_workers = |session: &str| run.workers.iter().any(|worker| worker.session == session);
    let deeds: Vec<_> =
        footprint::deeds(&past.history).filter(|deed| deed.call.by.run == run.id).collect();
    // Release 0.1.0 names only the session, and a loss under a step only its call.
    let is_its = |event: &&Entry| {
        detail(event, "run") == run.id
            || is_workers(detail(event, "session"))
            || event.kind == Kind::Loss
                && deeds.iter().any(|deed| deed.call.id == detail(event, "call"))
    };
    let mut piece = Piece::new(&run.id, run.started, run.ended);
    piece.work.title = Some(run.routine.clone());
    piece.work.request = request(run);
    piece.events = records.events.iter().filter(is_its).cloned().collect();
    piece.add_test_runs(records.test_runs.iter().filter(|test_run| {
        let is_meanwhile = (run.started..=run.ended).contains(&test_run.time);
        is_meanwhile && (test_run.session.is_empty() || is_workers(&test_run.session))
    }));
    let last_change = past.fill(sources, &mut piece, &deeds, None);

    let occasion = Occasion::Run(run.id.clone());
    let mut verdicts: Vec<_> = records.journal.iter().filter_map(Verdict::of).collect();
    verdicts.retain(|verdict| verdict.judged.occasion == occasion);
    verdicts.retain(|verdict| Some(verdict.time) >= last_change);
    if !verdicts.is_empty() {
        piece.work.evidence = evidence::of(&verdicts, sources.present());
    }
    piece.work.evidence.review_findings = review_findings(run);

    let is_off_record = deeds.is_empty() && run.has_written();
    let (standing, reason) = match verdicts.last() {
        _ if is_off_record => unknown_changes(sources),
        _ if piece.edits.is_empty() => (Standing::NothingChanged, None),
        Some(verdict) => verdict.standing(),
        None => (Standing::Unverified, Some("no check ran after its last change".into())),
    };
    match &run.stop {
        _ if run.has_succeeded() => piece.stand(standing, reason),
        Some(stop) if stop.cause == routines::Cause::Failed || standing == Standing::Failed => {
            piece.stand(Standing::Failed, stop.reason.clone());
        }
        Some(stop) => piece.stand(Standing::Unfinished, stop.reason.clone()),
        None if run.was_killed(&sources.project.state) => {
            piece.stand(Standing::Unfinished, "it was killed".to_owned());
        }
        None => piece.stand(Standing::Unfinished, "it is still running".to_owned()),
    }
    piece
}

/// What its last review found.
pub fn review_findings(run: &Summary) -> Vec<String> {
    let findings = run.review.iter().flat_map(|review| &review.findings);
    findings.map(formats::artifacts::Finding::in_brief).collect()
}

fn request(run: &Summary) -> Option<String> {
    if let Some(goal) = run.params.get("goal") {
        return Some(goal.clone());
    }
    let given = run.params.iter().filter(|(_, value)| !value.is_empty());
    let given: Vec<_> = given.map(|(name, value)| format!("{name}={value}")).collect();
    (!given.is_empty()).then(|| given.join(" "))
}
