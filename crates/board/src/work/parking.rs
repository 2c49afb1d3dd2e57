//! Setting aside a task that cannot be finished: its changes are saved and taken back, and a person
//! gets the story.

use anyhow::{Result, ensure};
use project::handover::{CONTEXT_FILE, Handover};
use state::log;

use super::in_hand::TaskInHand;
use super::night::TaskOutcome;
use super::saved::Parking;
use crate::files::Edit;

use crate::task::{Status, Task};

const BY: &str = "tenter work";

pub fn park(work: &mut TaskInHand, error: &anyhow::Error) -> Result<TaskOutcome> {
    let id = work.task.id.clone();
    let is_committed = |task: Task| {
        task.status == Status::Done && matches!(work.board.closer().commit_of(&task), Ok(Some(_)))
    };
    ensure!(!work.board.files.get(&id).is_ok_and(is_committed), "{id} is committed, but {error:#}");
    let ways_on = format!(
        "`tenter task reopen {id}` puts it back on the board; `tenter task drop {id}` closes it."
    );
    let runs = work.saved.runs.values();
    let failures = runs.clone().flat_map(|run| &run.failures);
    let parking = Parking {
        reason: portable(work, &format!("{error:#}"))?,
        failures: failures.map(|failure| portable(work, failure)).collect::<Result<_>>()?,
        next_step: match work.save_changes()? {
            Some(way_back) => format!("{way_back} {ways_on}"),
            None => ways_on,
        },
        mixed: if work.saved.in_worktree {
            Vec::new()
        } else {
            runs.flat_map(|run| run.shared.clone()).collect()
        },
    };
    work.saved.parking = Some(parking.clone());
    work.save()?;
    set_aside(work, &parking)?;
    let mixed = text::listing(&parking.mixed, 5);
    ensure!(
        mixed.is_empty(),
        "{id} is parked with its changes still in place, since you edited {mixed} too"
    );
    Ok(TaskOutcome::Parked { reason: parking.headline(), question: None })
}

/// Safe to repeat after a crash.
pub fn set_aside(work: &TaskInHand, parking: &Parking) -> Result<()> {
    let TaskInHand { board, task, saved } = work;
    let Parking { reason, failures, next_step, mixed } = parking;
    if mixed.is_empty() && !saved.in_worktree {
        work.take_back()?;
    }
    let last =
        failures.last().map(|last| format!("\nThe last failure: {last}")).unwrap_or_default();
    let mut edits = vec![Edit::Note(BY.into(), format!("parked: {reason}{last}\n{next_step}"))];
    if saved.red.is_some() {
        // Our red and proof were for files that are now taken back.
        edits.extend(["red", "proof"].map(Edit::clear));
    }
    if board.files.get(&task.id).is_ok_and(|filed| filed.status == Status::Dropped) {
        board.files.edit(&task.id, edits)?;
        return work.clear_up();
    }
    edits.extend([Edit::status(Status::Parked), Edit::clear("override")]);
    board.files.edit(&task.id, edits)?;
    let handover = Handover {
        reason: format!("The task {} is parked: {}", task.label(), parking.headline()),
        goal: format!("{}, until `{}` passes.", task.title, task.verify),
        failures: failures.iter().chain([reason]).cloned().collect(),
        next_step: next_step.clone(),
    };
    work.scratch().write(CONTEXT_FILE, handover.markdown())?;
    handover.leave(&board.project, &task.handover_key());
    log::Entry::new("work", log::Kind::Parked, &handover.reason).record(&board.project.state);
    work.clear_up()
}

/// `story` with paths that hold once the worktree is gone, and that say nothing of this machine.
fn portable(work: &TaskInHand, story: &str) -> Result<String> {
    let project = work.project()?;
    let mut story = story.to_owned();
    if work.saved.in_worktree {
        let records = project.state.path("");
        let kept = work.worktree_records().path("");
        story = story.replace(&*records.to_string_lossy(), &kept.to_string_lossy());
    }
    for root in [&project.root, &work.board.project.root] {
        story = story.replace(&format!("{}/", root.display()), "");
    }
    Ok(story)
}
