//! A task that was worked on in the person's checkout, and not by a night.

use anyhow::Result;
use board::{Status, Task};
use state::time::{self, Timestamp};
use timeline::Cause;

use super::commits::short;
use super::events::detail;
use super::footprint::{self, Past};
use super::piece::Piece;
use super::sources::Sources;
use super::{edits, evidence, tasks};
use crate::model::{CheckResult, Commit, Outcome, Standing};

/// When it was proven or closed.
pub fn closed_at(task: &Task) -> Option<Timestamp> {
    let by_hand = task.overridden.as_ref().map(|by_hand| by_hand.time);
    by_hand.or(task.proof.as_ref().map(|proof| proof.time))
}

pub fn piece(sources: &Sources, task: &Task) -> Piece {
    // This takes a look, which must lie within the span of a task that is still open.
    let present = sources.present();
    let hands = sources.or_gap(board::Hands::on(&sources.project, &task.id)).unwrap_or_default();
    let red = task.red.as_ref().map(|red| red.time);
    let ended = closed_at(task).filter(|_| task.status.is_closed()).unwrap_or_else(time::now);
    let began = hands.since.or(red);
    let span = began.unwrap_or(ended)..=ended;
    let mut piece = Piece::new(&task.id, *span.start(), ended);
    piece.work.title = Some(task.title.clone());
    piece.work.request = task.request();

    let records = &sources.records;
    let is_its = |session: &str, time: &Timestamp| {
        span.contains(time) && (session.is_empty() || hands.sessions.iter().any(|id| id == session))
    };
    let events =
        records.events.iter().filter(|event| is_its(detail(event, "session"), &event.time));
    piece.events = events.cloned().collect();
    piece.add_test_runs(records.test_runs.iter().filter(|run| is_its(&run.session, &run.time)));
    let mut journal = records.journal.clone();
    journal.retain(|line| is_its(&line.by.session, &line.time.min(ended)));
    piece.work.evidence = tasks::evidence_of(&task.id, &journal, present);

    let is_committed = sources.or_gap(add_commit(sources, task, &mut piece)).unwrap_or(false);
    if !is_committed && let Some(began) = hands.since {
        let past = Past::since(sources, began);
        let deeds = footprint::deeds(&past.history);
        let deeds = deeds.filter(|deed| is_its(&deed.call.by.session, &deed.call.time));
        past.fill(sources, &mut piece, &deeds.collect::<Vec<_>>(), None);
        // It would take back a whole turn, which may hold more or less than the task.
        piece.work.undo = None;
        if hands.sessions.is_empty() {
            // No agent had a hand in it, so the work is the person's own.
            let by_person = past.history.records().iter();
            let by_person = by_person.filter(|record| record.cause == Cause::Person);
            let changes = by_person.filter(|record| record.time <= ended).flat_map(|r| &r.files);
            piece.edits = edits::of_changes(&sources.tree, changes.filter(|c| edits::is_work(c)));
        }
    } else if !is_committed && task.status == Status::Done {
        sources.gap(format!("{} has no commit of its own, and its files are not known.", task.id));
    }
    stand(sources, task, &mut piece);
    piece
}

fn stand(sources: &Sources, task: &Task, piece: &mut Piece) {
    let proof = task.proof.as_ref().filter(|proof| task.is_proven_for(&proof.tree));
    match (task.status, &task.overridden, proof) {
        (Status::Done, Some(by_hand), _) => {
            let reason = format!("{} closed it without proof: {}", by_hand.by, by_hand.reason);
            piece.stand(Standing::Unverified, reason);
        }
        (Status::Done, None, Some(proof)) => {
            piece.stand(Standing::Proven, None);
            // In another clone, the task's own file is all there is.
            let evidence = &mut piece.work.evidence;
            if evidence.checks.is_empty() {
                piece.has_records = false;
                evidence.checks.push(CheckResult {
                    name: text::one_line(&task.verify, 200),
                    outcome: Outcome::Passed,
                    note: Some(proof.result.clone()),
                    counts: None,
                    holds: sources.present().holds(&proof.tree),
                });
                let red = task.red.iter().flat_map(|red| red.failing.clone());
                evidence::add_red_to_green(evidence, &red.collect::<Vec<_>>());
            }
        }
        (Status::Done, None, None) => {
            piece.stand(Standing::Unverified, "its proof does not fit its verifier".to_owned());
        }
        (Status::Parked, ..) => piece.stand(Standing::Parked, task.notes().pop()),
        (status, ..) => piece.stand(Standing::Unfinished, format!("it is {status}")),
    }
}

/// Whether it was closed with a commit, whose changes the piece then has.
fn add_commit(sources: &Sources, task: &Task, piece: &mut Piece) -> Result<bool> {
    let Some(git) = sources.git.as_ref().filter(|_| task.status == Status::Done) else {
        return Ok(false);
    };
    let file = board::Board::of(&sources.project).files.path(&task.id);
    let trailer = format!("--grep=Task: {}", task.id);
    let query = ["log", "-1", "--no-show-signature", "--format=%H%n%P%n%s", "-F", &trailer, "--"];
    // Before the first commit there is no log.
    let found = git.text(query.into_iter().chain([&*file.to_string_lossy()])).unwrap_or_default();
    let [id, parents, subject] = found.lines().collect::<Vec<_>>()[..] else { return Ok(false) };
    let Some(parent) = parents.split_whitespace().next() else { return Ok(false) };
    piece.edits = edits::between_commits(&sources.tree, git, &[[parent, id]])?.concat();
    piece.work.commits = vec![Commit { id: id.into(), subject: subject.into() }];
    piece.work.undo = Some(format!("git revert --no-edit {}", short(id)));
    Ok(true)
}
