//! Setting aside a task that cannot be finished: its changes are saved and taken back, and a person gets the story.

use anyhow::{Result, ensure};
use project::handover::{CONTEXT_FILE, Handover};
use serde::{Deserialize, Serialize};
use state::log;

use super::Fate;
use super::attempt::{Attempt, RECORDS};
use crate::board::Edit;
use crate::own::take_back;
use crate::{Board, Status, Task};

const BY: &str = "tenter work";

#[derive(Clone, Serialize, Deserialize)]
pub struct Parking {
    reason: String,
    /// Oldest first.
    failures: Vec<String>,
    next_step: String,
    /// The files that the person edited too, for which all the changes stay where they are.
    mixed: Vec<String>,
}

impl Parking {
    fn headline(&self) -> String {
        text::one_line(self.reason.lines().next().unwrap_or_default(), 400)
    }
}

impl Attempt<'_> {
    pub fn park(&mut self, error: &anyhow::Error) -> Result<Fate> {
        let (board, id, runs) = (self.shift.board, &self.task.id, || self.saved.runs.values());
        let is_committed = |task: Task| {
            task.status == Status::Done && matches!(board.committed(&task), Ok(Some(_)))
        };
        ensure!(!board.get(id).is_ok_and(is_committed), "{id} is committed, but {error:#}");
        let ways_on = format!(
            "`tenter task reopen {id}` puts it back on the board; `tenter task drop {id}` closes it."
        );
        let parking = Parking {
            reason: self.portable(&format!("{error:#}"))?,
            failures: runs()
                .flat_map(|run| &run.failures)
                .map(|it| self.portable(it))
                .collect::<Result<_>>()?,
            next_step: self
                .save_changes()?
                .map_or(ways_on.clone(), |saved| format!("{saved} {ways_on}")),
            mixed: runs()
                .flat_map(|run| run.shared.clone())
                .filter(|_| !self.saved.in_worktree)
                .collect(),
        };
        self.saved.parking = Some(parking.clone());
        self.save()?;
        self.set_aside(&parking)?;
        let (id, mixed) = (&self.task.id, text::listing(&parking.mixed, 5));
        ensure!(
            mixed.is_empty(),
            "{id} is parked with its changes still in place, since you edited {mixed} too"
        );
        Ok(Fate::Parked { reason: parking.headline() })
    }

    /// Safe to repeat after a crash.
    pub fn set_aside(&self, parking: &Parking) -> Result<()> {
        let (board, id, Parking { reason, failures, next_step, mixed }) =
            (self.shift.board, &self.task.id, parking);
        if mixed.is_empty() && !self.saved.in_worktree {
            take_back(id, &self.gate()?.tree, &self.own_changes(false)?)?;
        }
        let last =
            failures.last().map(|last| format!("\nThe last failure: {last}")).unwrap_or_default();
        let mut edits = vec![Edit::Note(BY.into(), format!("parked: {reason}{last}\n{next_step}"))];
        // Our red and proof were for files that are now taken back.
        edits.extend(self.saved.red.iter().flat_map(|_| ["red", "proof"].map(Edit::clear)));
        if board.get(id).is_ok_and(|task| task.status == Status::Dropped) {
            return board.edit(id, edits).and_then(|_| self.clear_up());
        }
        board.edit(
            id,
            edits.into_iter().chain([Edit::status(Status::Parked), Edit::clear("override")]),
        )?;
        let handover = Handover {
            reason: format!("The task {} is parked: {}", self.task.label(), parking.headline()),
            goal: format!("{}, until `{}` passes.", self.task.title, self.task.verify),
            failures: failures.iter().chain([reason]).cloned().collect(),
            next_step: next_step.clone(),
        };
        board.scratch(id).write(CONTEXT_FILE, handover.markdown())?;
        handover.leave(&board.project, &Board::handover_key(id));
        log::Entry::new("work", log::Kind::Parked, &handover.reason).record(&board.project.state);
        self.clear_up()
    }

    /// `story` with paths that hold once the worktree is gone, and that say nothing of this machine.
    fn portable(&self, story: &str) -> Result<String> {
        let (board, state) = (self.shift.board, self.project()?.state.path(""));
        let kept = if self.saved.in_worktree {
            board.scratch(&self.task.id).path(RECORDS)
        } else {
            state.clone()
        };
        let story = story.replace(&*state.to_string_lossy(), &kept.to_string_lossy());
        Ok([self.project()?.root, board.project.root.clone()]
            .iter()
            .fold(story, |it, root| it.replace(&format!("{}/", root.display()), "")))
    }

    pub fn save_changes(&self) -> Result<Option<String>> {
        self.shift.board.save_changes(&self.task.id, &self.gate()?.tree, &self.own_changes(true)?)
    }
}
