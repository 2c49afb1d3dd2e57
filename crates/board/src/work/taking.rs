//! Giving a task a worktree: the one that a stopped run left it in, or else a vacant one.

use anyhow::{Context, Result};

use super::branch::Branch;
use super::in_hand::TaskInHand;
use super::saved::Saved;
use super::{parking, pool, task_file};
use crate::board::Board;
use crate::task::{Status, Task};
use crate::unmerged::{Finished, Target};

/// For an open task that has just been claimed.
pub fn claimed<'a>(board: &'a Board, task: &Task, target: &Target) -> Result<TaskInHand<'a>> {
    let text = task_file::read(board, &task.id).context("the task's file is gone")?;
    let mut occupied = pool::occupied(&board.project)?.into_iter();
    if let Some((worktree, saved)) = occupied.find(|(_, saved)| saved.id == task.id) {
        let mut work = TaskInHand::new(board, worktree, saved)?;
        let has_same_verifier = !task.has_verifier() || task.verify == work.task.verify;
        if has_same_verifier && has_its_records(&work)? {
            let saved = Saved { claimed: text, ..work.saved };
            return saved_in(TaskInHand::new(board, work.worktree, saved)?);
        }
        // Its runs cannot be resumed, so fresh workers go on from its branch.
        put_away(&mut work)?;
    }
    board.unmerged().forget(&task.id)?;
    let id = task.id.clone();
    in_vacant(board, Saved { id, target: target.clone(), claimed: text, ..Saved::default() })
}

/// For another try at landing a task that waits. `None` if the person has worked on its branch.
pub fn waiting<'a>(board: &'a Board, task: Finished) -> Result<Option<TaskInHand<'a>>> {
    if Branch::of(&board.git(), &task.id).tip().as_ref() != Some(&task.commit) {
        return Ok(None);
    }
    let closed = task_file::parse(board, &task.id, &task.closed)?;
    let saved = Saved {
        id: task.id.clone(),
        target: task.target.clone(),
        claimed: task.claimed.clone(),
        supplied_verifier: Some(closed.verify),
        red: closed.red,
        corrected: task.corrected.clone(),
        notes: task.notes.clone(),
        is_reviewed: true,
        tip_when_finished: Some(task.commit.clone()),
        finished: Some(task),
        ..Saved::default()
    };
    in_vacant(board, saved).map(Some)
}

/// What a stopped run left that needs no worker: tasks that it was landing or parking. Those that
/// a person has closed or parked since keep their work on their branches.
pub fn loose_ends(board: &Board) -> Result<Vec<TaskInHand<'_>>> {
    let mut ends = Vec::new();
    for (worktree, saved) in pool::occupied(&board.project)? {
        let mut work = TaskInHand::new(board, worktree, saved)?;
        // Its file may be on another branch than the one that is checked out.
        let Ok(filed) = board.files.get(&work.task.id) else { continue };
        let is_landing = work.saved.finished.as_ref().is_some_and(|finished| {
            filed.status == Status::Open
                || task_file::read(board, &filed.id).as_ref() == Some(&finished.closed)
        });
        if is_landing || work.saved.parking.is_some() {
            ends.push(work);
        } else if filed.status != Status::Open {
            put_away(&mut work)?;
        }
    }
    Ok(ends)
}

/// Whether its baseline and its runs are still kept, as they are not after weeks.
fn has_its_records(work: &TaskInHand) -> Result<bool> {
    let Some(checkout) = &work.saved.checkout else { return Ok(true) };
    for run in work.saved.runs.values() {
        if routines::Summary::read(&work.worktree.project.state, run)?.is_none() {
            return Ok(false);
        }
    }
    let tree = work.gate()?.tree;
    // A look is what drops the snapshots that are too old.
    tree.snapshot()?;
    Ok(tree.kept(&checkout.baseline.start.snapshot)?.is_some())
}

/// Moves its work to its branch, and frees its worktree.
fn put_away(work: &mut TaskInHand) -> Result<()> {
    work.worktree.unlock();
    parking::keep_work(work, Vec::new())?;
    work.keep_records();
    work.worktree.vacate()?;
    Saved::remove(&work.worktree)
}

fn in_vacant(board: &Board, saved: Saved) -> Result<TaskInHand<'_>> {
    let worktree = pool::vacant(&board.project)?;
    if !worktree.exists() {
        worktree.create()?;
    }
    saved_in(TaskInHand::new(board, worktree, saved)?)
}

fn saved_in(work: TaskInHand) -> Result<TaskInHand> {
    work.save().map(|()| work)
}
