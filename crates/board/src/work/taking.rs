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
        if !task.has_verifier() || task.verify == work.task.verify {
            let saved = Saved { claimed: text, ..work.saved };
            return saved_in(TaskInHand::new(board, work.worktree, saved)?);
        }
        // Its red and its runs were for another verifier.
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
