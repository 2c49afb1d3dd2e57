//! The journals of one `.agent-workspace/`, or of what a task's worktree left of its own.

use std::ops::RangeInclusive;

use done::journal::{self, Line};
use runners::Synopsis;
use state::State;
use state::log::{self, Entry};
use state::time::Timestamp;

/// Each list is oldest first.
#[derive(Default)]
pub struct Records {
    pub events: Vec<Entry>,
    pub journal: Vec<Line>,
    pub test_runs: Vec<Synopsis>,
}

impl Records {
    /// What cannot be read is a notice.
    pub fn read(folder: &State) -> Self {
        let notices = folder.notices();
        Self {
            events: notices.on_error(log::recent(folder, u64::MAX)).unwrap_or_default(),
            journal: notices.on_error(journal::read(folder)).unwrap_or_default(),
            test_runs: notices.on_error(Synopsis::recent(folder, u64::MAX)).unwrap_or_default(),
        }
    }

    /// Earlier verdicts stay, since a proof from an earlier night may still be the last word.
    pub fn within(mut self, span: &RangeInclusive<Timestamp>) -> Self {
        self.events.retain(|event| span.contains(&event.time));
        self.journal.retain(|line| line.time <= *span.end());
        self.test_runs.retain(|run| span.contains(&run.time));
        self
    }

    /// The journals that have dropped lines from after `time`, each with the time of its oldest.
    pub fn cut_short(&self, folder: &State, time: Timestamp) -> Vec<(&'static str, Timestamp)> {
        let oldest = [
            ("blocks and costs", log::JOURNAL, self.events.first().map(|event| event.time)),
            ("verdicts", journal::JOURNAL, self.journal.first().map(|line| line.time)),
            ("test runs", Synopsis::JOURNAL, self.test_runs.first().map(|run| run.time)),
        ];
        let cut = oldest.into_iter().filter(|(_, name, _)| folder.journal(name).has_rotated());
        cut.filter_map(|(what, _, oldest)| Some((what, oldest?)))
            .filter(|(_, oldest)| *oldest > time)
            .collect()
    }
}
