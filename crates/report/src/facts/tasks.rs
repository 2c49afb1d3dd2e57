//! The tasks that a night took up, each in its worktree and on its branch.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use board::work::{Delivery, TaskOutcome, TaskRecord, task_records};
use done::Occasion;
use done::journal::{Happening, Line};
use routines::Summary;
use state::log::Entry;
use state::time::Timestamp;

use super::commits::{Commits, short};
use super::events::detail;
use super::evidence::{self, Present, Verdict};
use super::piece::Piece;
use super::records::Records;
use super::sources::Sources;
use super::threads::both;
use super::{edits, runs};
use crate::model::{Evidence, Holds, Standing};

pub fn pieces(sources: &Sources, tasks: &[&TaskRecord], present: Present) -> Vec<Piece> {
    let mut events_by_run = HashMap::<_, Vec<_>>::new();
    for event in &sources.records.events {
        events_by_run.entry(detail(event, "run")).or_default().push(event);
    }
    let mut pieces: Vec<_> =
        tasks.iter().map(|task| piece(sources, task, &events_by_run, present)).collect();
    sources.or_gap(add_changes(sources, tasks, &mut pieces));
    pieces
}

fn piece(
    sources: &Sources,
    task: &TaskRecord,
    events_by_run: &HashMap<&str, Vec<&Entry>>,
    present: Present,
) -> Piece {
    let folder = task_records(&sources.project, &task.id);
    let span = task.started..=task.ended.unwrap_or(Timestamp::MAX);
    let records = Records::read(&folder).within(&span);
    let last_active = records.journal.last().map_or(task.started, |line| line.time);
    let mut piece = Piece::new(&task.id, task.started, task.ended.unwrap_or(last_active));
    piece.work.title = Some(task.title.clone());
    piece.work.request = sources.board().and_then(|board| board.get(&task.id)?.request());
    piece.add_test_runs(&records.test_runs);
    piece.work.evidence = evidence_of(&task.id, &records.journal, present);
    let has_proof = proof_of(&task.id, &records.journal).is_some();

    // What a run costs is logged in the person's checkout. A resumed run belongs to two nights.
    let logged_here = task.runs.iter().filter_map(|run| events_by_run.get(run.as_str())).flatten();
    piece.events = records.events;
    piece.events.extend(logged_here.filter(|event| span.contains(&event.time)).copied().cloned());

    let read = |id: &String| sources.or_gap(Summary::read(&folder, id)).flatten();
    if let Some(reviewed) = task.runs.iter().rev().filter_map(read).find(|run| run.review.is_some())
    {
        piece.work.evidence.review_findings = runs::review_findings(&reviewed);
    }
    match &task.outcome {
        Some(TaskOutcome::Done { delivery, .. }) => {
            piece.stand(Standing::Proven, None);
            if let Delivery::PullRequest { url, .. } = delivery {
                piece.work.pull_request = Some(url.clone());
            }
            if !has_proof {
                piece.has_records = false;
                sources.gap("The checks and test runs of some finished tasks are no longer kept.");
            }
        }
        Some(TaskOutcome::Parked { reason, question }) => {
            let reason = match question {
                Some(question) if !reason.contains(question) => format!("{question} {reason}"),
                _ => reason.clone(),
            };
            piece.stand(Standing::Parked, reason);
        }
        Some(TaskOutcome::Open { reason }) => piece.stand(Standing::Unfinished, reason.clone()),
        None if has_proof && task.tip.is_some() => piece.stand(Standing::Proven, None),
        None => piece.stand(Standing::Unfinished, "it is under way, or was cut short".to_owned()),
    }
    piece.counts_for_checks = piece.work.standing == Standing::Proven;
    piece
}

/// The task's last proof, unless the gate has been asked about it again since.
fn proof_of<'a>(id: &str, journal: &'a [Line]) -> Option<&'a Happening> {
    let is_about_it = |what: &&Happening| match what {
        Happening::Proof { task, .. } => task == id,
        Happening::Verdict(judged) => {
            matches!(&judged.occasion, Occasion::Proof(task) if task == id)
        }
        _ => false,
    };
    let last = journal.iter().map(|line| &line.what).rfind(is_about_it)?;
    matches!(last, Happening::Proof { .. }).then_some(last)
}

/// What its proof showed, or with no proof, what its runs' checks last did.
pub fn evidence_of(id: &str, journal: &[Line], present: Present) -> Evidence {
    let proof = proof_of(id, journal);
    let is_its = |verdict: &Verdict| match &verdict.judged.occasion {
        Occasion::Proof(task) => task == id,
        Occasion::Run(_) => proof.is_none(),
        _ => false,
    };
    let verdicts: Vec<_> = journal.iter().filter_map(Verdict::of).filter(is_its).collect();
    let mut evidence = evidence::of(&verdicts, present);
    if let Some(Happening::Proof { verifier, red, tree, .. }) = proof {
        evidence.checks.insert(0, evidence::check_result(verifier, present.holds(tree)));
        // Where the runner names no test, it is the verifier as a whole that was red.
        let whole = std::slice::from_ref(&verifier.name);
        evidence::add_red_to_green(&mut evidence, if red.is_empty() { whole } else { red });
    }
    evidence
}

/// Gives each piece its edits, its commits and its undo command, from git.
fn add_changes(sources: &Sources, tasks: &[&TaskRecord], pieces: &mut [Piece]) -> Result<()> {
    let Some(git) = &sources.git else { return Ok(()) };
    let ends = tasks.iter().flat_map(|task| task.base.iter().chain(&task.tip));
    let ends: Vec<_> = ends.cloned().collect();
    let sizes = git.object_sizes(&ends)?;
    let kept: HashSet<_> =
        ends.iter().zip(sizes).filter_map(|(id, size)| size.map(|_| id.as_str())).collect();
    let mut ranges = Vec::new();
    let mut ranged = Vec::new();
    for (task, piece) in tasks.iter().zip(pieces) {
        let (Some(base), Some(tip)) = (task.base.as_deref(), task.tip.as_deref()) else { continue };
        if kept.contains(base) && kept.contains(tip) {
            ranges.push([base, tip]);
            ranged.push(piece);
        } else {
            sources.gap(format!("Git no longer has the commits of the task {}.", task.id));
        }
    }
    if ranges.is_empty() {
        return Ok(());
    }
    let head = git.text(["rev-parse", "--verify", "--quiet", "HEAD"]).unwrap_or_default();
    let (commits, all_edits) = both(
        || Commits::after(git, &ranges, &head),
        || edits::between_commits(&sources.tree, git, &ranges),
    );
    let commits = commits?;
    let branch_tips = git.text(["for-each-ref", "--format=%(objectname)", "refs/heads/tenter"])?;
    let in_force = commits.in_force(&head);
    for ((piece, [base, tip]), edits) in ranged.into_iter().zip(ranges).zip(all_edits?) {
        // A task that was parked before any work has a commit of its own file alone.
        if edits.is_empty() && piece.work.standing != Standing::Proven {
            continue;
        }
        piece.edits = edits;
        let waits = !in_force.contains(tip) && branch_tips.lines().any(|latest| latest == tip);
        if waits && piece.work.standing == Standing::Proven {
            for check in &mut piece.work.evidence.checks {
                check.holds = check.holds.max(Holds::ForItsBranch);
            }
        }
        piece.work.commits = commits.line(tip, Timestamp::MIN, |id| id == base);
        if in_force.contains(tip) && !piece.work.commits.is_empty() {
            let newest_first = piece.work.commits.iter().rev().map(|commit| short(&commit.id));
            let ids: Vec<_> = newest_first.collect();
            piece.work.undo = Some(format!("git revert --no-edit {}", ids.join(" ")));
        }
    }
    Ok(())
}
