//! How long a command takes, by its runs on record.

use std::time::Duration;

use runners::RecordedRun;
use state::time::{self, DAY, Timestamp};

const RUNS_COUNTED: usize = 2;
const ONE_RUN_HOLDS: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Pace {
    /// Newest first.
    recent: Vec<Duration>,
    /// When the newest ended.
    time: Timestamp,
}

impl Pace {
    /// `runs` are newest first. One that failed part of the way says nothing of the time.
    pub fn of<'a>(runs: impl Iterator<Item = &'a RecordedRun>) -> Self {
        let telling = runs.filter(|run| {
            run.passed() || run.cut_off || run.exit_code.is_some() && run.result.complete
        });
        let telling: Vec<_> = telling.take(RUNS_COUNTED).collect();
        Self {
            recent: telling.iter().map(|run| run.duration()).collect(),
            time: telling.first().map(|run| run.on.time).unwrap_or_default(),
        }
    }

    pub fn least(&self) -> Option<Duration> {
        self.recent.iter().copied().min()
    }

    pub fn most(&self) -> Option<Duration> {
        self.recent.iter().copied().max()
    }

    /// How long the command is known to take at least. A slow run may have been a cold build, so
    /// the knowledge lapses.
    pub fn known(&self) -> Option<Duration> {
        let holds_for = if self.recent.len() < RUNS_COUNTED { ONE_RUN_HOLDS } else { DAY };
        if is_within(self.time, holds_for) { self.least() } else { None }
    }
}

/// Whether `then` is at most `span` ago. A time still to come shows that the clock was set back,
/// and may be of any age.
pub fn is_within(then: Timestamp, span: Duration) -> bool {
    then <= time::now() && time::since(then) < span
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_run_does_not_leave_a_check_out_for_good() {
        let known = |recent: &[u64], minutes_ago: u64| {
            let recent = recent.iter().copied().map(Duration::from_secs).collect();
            Pace { recent, time: time::now() - Duration::from_secs(60 * minutes_ago) }
                .known()
                .map(|pace| pace.as_secs())
        };
        assert_eq!(known(&[300, 5], 1), Some(5));
        assert_eq!((known(&[300], 1), known(&[300], 11)), (Some(300), None));
        assert_eq!((known(&[300, 200], 11), known(&[300, 200], 25 * 60)), (Some(200), None));
    }

    #[test]
    fn a_run_from_the_future_is_not_recent() {
        assert!(!is_within(time::now() + DAY, 2 * DAY));
    }
}
