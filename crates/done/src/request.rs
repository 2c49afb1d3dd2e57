//! What a caller asks the gate to judge, and within what limits.

use std::time::Duration;

use config::When;
use state::time::Timestamp;

use crate::start::Start;

#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// With none, every file counts as changed and every failure as new.
    pub start: Option<&'a Start>,
    /// At a stop, `when = "task"` checks do not run, the budget holds, and the first failure is the
    /// last check.
    pub when: When,
    /// Also run the checks under whose `paths` nothing changed.
    pub all_checks: bool,
    /// Also run these.
    pub owed: &'a [String],
    /// Whether an earlier run on the same tree may stand for a new one.
    pub reuse: bool,
    /// When a file was last written. A failed run is reused only if it came later, since its cause
    /// may lie in files that git ignores.
    pub last_write: Option<Timestamp>,
    /// For all checks together.
    pub time: Option<Duration>,
}

impl<'a> Request<'a> {
    pub fn task(start: &'a Start) -> Self {
        Self { start: Some(start), all_checks: false, ..Self::baseline() }
    }

    pub fn baseline() -> Self {
        Self {
            start: None,
            when: When::Task,
            all_checks: true,
            owed: &[],
            reuse: true,
            last_write: None,
            time: None,
        }
    }
}
