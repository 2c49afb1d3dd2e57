//! The last step of building a task: its proof, and the commit that closes it.

use anyhow::{Result, bail, ensure};
use routines::{Corrections, Disproof};

use super::events::{Event, Listener};
use super::in_hand::TaskInHand;
use super::{commits, proving, task_file};
use crate::proof::refusal_by_gate;
use crate::task::Status;
use crate::unmerged::Finished;

/// No worker is called, so a proof that fails is an error.
pub fn commit(work: &mut TaskInHand, tell: Listener) -> Result<()> {
    let filed = file_to_close(work)?;
    let (commit, closed) = commits::finish(work, &filed, |work| prove(work, tell))?;
    if work.saved.finished.is_none() {
        work.saved.tip_when_finished = work.branch().tip();
    }
    let saved = &mut work.saved;
    saved.finished = Some(Finished {
        id: saved.id.clone(),
        target: saved.target.clone(),
        commit,
        claimed: saved.claimed.clone(),
        closed,
        corrected: saved.corrected.clone(),
        notes: saved.notes.clone(),
    });
    work.save()
}

fn prove(work: &mut TaskInHand, tell: Listener) -> Result<()> {
    if !work.task.is_proven_for(&work.gate()?.tree.fingerprint_now()?) {
        tell(Event::Stage(&work.task, "proving"));
    }
    match proving::prove(work, &Corrections::default())? {
        None => Ok(()),
        Some(Disproof::Fails(why) | Disproof::NotRed(why)) => bail!(why),
        Some(Disproof::Gate(verdict)) => bail!(refusal_by_gate(&verdict)),
        Some(Disproof::PinsChanged(files)) => {
            bail!("what was red is pinned, and {} changed", text::listing(&files, 5))
        }
    }
}

/// The text to mark as done. It has the person's edits since the claim, so no merge loses them.
fn file_to_close(work: &TaskInHand) -> Result<String> {
    let TaskInHand { board, task, saved, .. } = work;
    let is_on_target = board.git().branch() == saved.target.branch;
    let text = match task_file::read(board, &task.id) {
        Some(text) if is_on_target => text,
        _ => return Ok(saved.claimed.clone()),
    };
    // We may have been killed as we replaced it.
    if saved.finished.as_ref().is_some_and(|finished| finished.closed == text) {
        return Ok(saved.claimed.clone());
    }
    let filed = task_file::parse(board, &task.id, &text)?;
    ensure!(filed.status == Status::Open, "it was {} meanwhile", filed.status);
    let is_same = filed.verify == task.verify || !filed.has_verifier();
    ensure!(is_same, "its verifier was changed meanwhile");
    Ok(text)
}
