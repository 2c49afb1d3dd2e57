//! When a call began that first waited at a question. What changed before then is not its doing.
//!
//! No hook fires at the person's yes, so that moment is worked out once the call has ended.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};

use crate::call::Purpose;
use crate::file::Standing;
use crate::record::{FileChange, GitChange};

/// How late we usually hear that a command has ended, at most, and how late on a busy machine.
const USUAL_DELAY: Duration = Duration::from_secs(1);
const LONGEST_DELAY: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// By the client's word on how long the command ran.
    began: Option<Timestamp>,
    /// The looks that found work gone, oldest first.
    losses: Vec<(Timestamp, Harm)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Harm {
    /// Other text took its place, which the person's own save may do too.
    Replaced,
    Removed,
}

impl Question {
    /// The command has just ended.
    pub fn note_duration(&mut self, duration: Duration) {
        // A short command leaves no state between its start and its end to be mistaken.
        self.began = time::now().checked_sub(duration + duration.min(USUAL_DELAY)).ok();
    }

    /// Takes in what the look at `time` holds the call to.
    pub fn note_changes(
        &mut self,
        time: Timestamp,
        purpose: Purpose,
        files: &[FileChange],
        git: &[GitChange],
    ) {
        let removes = |change: &FileChange| {
            let is_reset = change.after.is_some_and(|after| after.standing == Standing::Committed);
            change.lost && (is_reset || change.empties())
        };
        if files.iter().any(removes) || git.iter().any(|change| change.lost) {
            self.losses.push((time, Harm::Removed));
        } else if purpose == Purpose::Edit || files.iter().any(|change| change.lost) {
            self.losses.push((time, Harm::Replaced));
        }
    }

    pub fn has_removed(&self) -> bool {
        self.losses.iter().any(|(_, harm)| *harm == Harm::Removed)
    }

    /// Never later than the harm that the question was about, so that undo takes that back.
    pub fn start(&self) -> Option<Timestamp> {
        let could_be_its = |time: Timestamp| Some(time + LONGEST_DELAY) >= self.began;
        let mut losses = self.losses.iter().filter(|(time, _)| could_be_its(*time));
        let removal = losses.clone().find(|(_, harm)| *harm == Harm::Removed);
        let harm = removal.or(losses.next_back()).map(|(time, _)| *time);
        harm.into_iter().chain(self.began).min()
    }
}

#[cfg(test)]
mod tests {
    use super::Harm::{Removed, Replaced};
    use super::*;

    fn start(began: Option<u64>, losses: &[(u64, Harm)]) -> Option<u64> {
        let at = |second: u64| Timestamp::UNIX_EPOCH + Duration::from_secs(second);
        let losses = losses.iter().map(|(second, harm)| (at(*second), *harm)).collect();
        let start = Question { began: began.map(at), losses }.start()?;
        start.as_second().try_into().ok()
    }

    #[test]
    fn the_clients_word_counts_unless_the_harm_came_just_before_it() {
        assert_eq!(start(Some(50), &[(10, Removed), (60, Removed)]), Some(50));
        assert_eq!(start(Some(50), &[(49, Removed)]), Some(49));
        assert_eq!(start(Some(50), &[(49, Replaced), (51, Removed)]), Some(50));
    }

    #[test]
    fn without_it_the_first_removal_does_or_else_the_last_replacement() {
        assert_eq!(start(None, &[(10, Replaced), (20, Removed), (30, Removed)]), Some(20));
        assert_eq!(start(None, &[(10, Replaced), (20, Replaced)]), Some(20));
        assert_eq!(start(None, &[]), None);
    }
}
