//! Setting aside a task that cannot be finished: its work stays on its branch, and a person gets
//! the story.

use anyhow::Result;
use project::handover::{CONTEXT_FILE, Handover};
use state::log;

use super::commits;
use super::in_hand::TaskInHand;
use super::night::{TaskOutcome, task_records};
use super::saved::Parking;
use crate::files::Edit;
use crate::task::Status;

const BY: &str = "tenter work";

pub fn park(work: &mut TaskInHand, error: anyhow::Error) -> Result<TaskOutcome> {
    let mut parking = error
        .downcast()
        .unwrap_or_else(|error| Parking { reason: format!("{error:#}"), ..Parking::default() });
    let Parking { reason, question, failures } = &mut parking;
    for story in failures.iter_mut().chain(question).chain([reason]) {
        *story = portable(work, story);
    }
    work.saved.parking = Some(parking.clone());
    work.save()?;
    set_aside(work, &parking)
}

/// Safe to repeat after a crash.
pub fn set_aside(work: &mut TaskInHand, parking: &Parking) -> Result<TaskOutcome> {
    let Parking { reason, question, failures } = parking;
    let board = work.board;
    let last =
        failures.last().map(|last| format!("\nThe last failure: {last}")).unwrap_or_default();
    let next_step = next_step(work, parking);
    let note = || Edit::Note(BY.into(), format!("parked: {reason}{last}\n{next_step}"));
    keep_work(work, vec![Edit::status(Status::Parked), note()])?;

    let task = &work.task;
    // The person may have switched to a branch that lacks its file, or deleted that.
    let status = board.files.load(&task.id)?.map(|filed| filed.status);
    if status == Some(Status::Open) {
        board
            .files
            .edit(&task.id, [Edit::status(Status::Parked), Edit::clear("override"), note()])?;
    }
    if status.is_some_and(|status| !status.is_closed()) {
        let until = format!(", until `{}` passes", task.verify);
        let handover = Handover {
            reason: format!("The task {} is parked: {}", task.label(), parking.headline()),
            goal: format!("{}{}.", task.title, if task.has_verifier() { &until } else { "" }),
            failures: failures.iter().chain([reason]).cloned().collect(),
            next_step,
        };
        work.scratch().write(CONTEXT_FILE, handover.markdown())?;
        handover.leave(&board.project, &task.handover_key());
        let entry = log::Entry::new("work", log::Kind::Parked, &handover.reason);
        entry.with("task", task.id.as_str()).record(&board.project.state);
    }
    work.release()?;
    Ok(TaskOutcome::Parked { reason: parking.headline(), question: question.clone() })
}

/// Puts the files of the worktree on the branch, unless the branch is where the work is.
pub fn keep_work(work: &mut TaskInHand, edits: Vec<Edit>) -> Result<()> {
    if let Some(finished) = &work.saved.finished {
        work.keep_on_branch(&finished.commit)?;
    } else if work.saved.checkout.is_some() {
        commits::keep_unfinished(work, edits)?;
    }
    // From here on the worktree is cleared, so a second try must not take it for the work.
    if work.saved.checkout.take().is_some() {
        work.worktree.remove_ignored_but(&work.saved.ignored)?;
    }
    work.save()
}

fn next_step(work: &TaskInHand, parking: &Parking) -> String {
    let id = text::quote(&work.task.id);
    let go_on = match parking.question {
        Some(_) => format!("`tenter task answer {id} 'TEXT'`"),
        None => format!("`tenter task reopen {id}`"),
    };
    format!(
        "Its work is on the branch {}. After {go_on}, `tenter work` goes on from there; \
         `tenter task drop {id}` closes it.",
        work.branch().name
    )
}

/// `story` with paths that hold once the worktree is reused, and that say nothing of this machine.
fn portable(work: &TaskInHand, story: &str) -> String {
    let main = &work.board.project;
    let there = &work.worktree.project;
    let kept = task_records(main, &work.task.id).path("");
    let mut story =
        story.replace(&*there.state.path("").to_string_lossy(), &kept.to_string_lossy());
    for root in [&there.root, &main.root] {
        story = story.replace(&format!("{}/", root.display()), "");
    }
    text::redact(&story)
}
