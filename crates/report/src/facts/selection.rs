//! What a report is asked to cover.

use board::work::TaskRecord;
use state::time::Timestamp;

/// Ids are whole ones, as [`resolve`](crate::resolve) returns them.
#[derive(Clone, Debug)]
pub enum Selection {
    /// The session, run or night that came last.
    Latest,
    /// Every session, run and night since then. `typed` is the span as the person gave it.
    Since {
        time: Timestamp,
        typed: String,
    },
    Session(String),
    Run(String),
    Night(String),
    /// The task's latest attempt, in a night or in a session.
    Task(String),
    /// A task whose night is still under way, for the body of its pull request. The record needs a
    /// `base`, a `tip` and its `runs`, but no `outcome`, and it need not be saved. What its
    /// worktree recorded must be in `board::work::task_records` by then. Its checks are held
    /// against the `tip`, and not against the person's checkout.
    TaskInHand(Box<TaskRecord>),
    /// The branch since it left this ref, unsaved work included.
    Base(String),
}

/// Whether each changed file comes with its hunks. Its lines are counted either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diffs {
    Without,
    With,
}
