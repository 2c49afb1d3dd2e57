//! Going on in an agent's own session, where it still knows what it has read and done.

use std::time::Duration;

use clients::claude::headless::{Transcript, Usage, words};
use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};

use crate::healing::{Class, Failure};
use crate::stop::{Cause, Stop};
use crate::template::fenced;

/// A reset that is further off stops the run.
const LONGEST_SLEEP: Duration = Duration::from_secs(6 * 60 * 60);
/// For one try of a step. Sleep is on no clock, so nothing else would end it.
const MOST_SLEEPS: u32 = 4;
/// Our clock may be ahead of the server's.
const SLACK: Duration = Duration::from_secs(2);
const LONGEST_COMPLAINT: usize = 8_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    /// What it has cost so far. The client counts that again in each later total.
    pub usage: Usage,
    /// What was wrong with its answer. `None` if it was cut off before it could give one.
    complaint: Option<String>,
}

impl Session {
    /// `None` if there is nothing in it to go on from.
    pub fn after(transcript: &Transcript, earlier: Option<&Self>) -> Option<Self> {
        let is_resumed = earlier.is_some_and(|earlier| earlier.id == transcript.session);
        let has_history = is_resumed || transcript.has_replies();
        if transcript.session.is_empty() || !has_history {
            return None;
        }
        Some(Self { id: transcript.session.clone(), usage: transcript.usage(), complaint: None })
    }

    /// Only a slip in the answer is taken up in the same session. Any other failure needs a fresh
    /// look, or comes back after others have changed the files.
    pub fn into_follow_up(self, failure: Option<&Failure>) -> Option<Self> {
        let slip = failure.filter(|failure| failure.class == Class::Answer)?;
        Some(Self { complaint: Some(text::clip(&slip.text, LONGEST_COMPLAINT).into()), ..self })
    }

    pub fn prompt(&self) -> String {
        let tool = words::ANSWER_TOOL;
        match &self.complaint {
            Some(complaint) => format!(
                "Your answer was not accepted. Your changes, if any, are still in place.\n\n{}\n\n\
                 Put that right, and call {tool} again with the whole answer.\n",
                fenced(complaint)
            ),
            None => format!(
                "You were cut off, through no fault of yours. Go on with the step from where you \
                 were, and finish by calling {tool}.\n"
            ),
        }
    }
}

/// A job's wait for a subscription's limit to reset.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sleep {
    pub until: Option<Timestamp>,
    count: u32,
}

impl Sleep {
    /// `said` is the client's own sentence, which names the kind of limit.
    pub fn plan(&mut self, reset: Timestamp, said: &str) -> Result<(), Stop> {
        let why_not = if time::until(reset) > LONGEST_SLEEP {
            "which is more than six hours off"
        } else if self.count >= MOST_SLEEPS {
            "and this step has slept through several resets already"
        } else {
            self.count += 1;
            self.until = reset.checked_add(SLACK).ok();
            return Ok(());
        };
        let said = text::sentence(said);
        let reset = in_words(reset);
        Err(Cause::UsageLimit.because(format!("The usage limit resets {reset}, {why_not}. {said}")))
    }
}

/// `on Jan 7 at 13:55 UTC, in 3d`.
pub fn in_words(reset: Timestamp) -> String {
    format!("on {}, in {}", reset.strftime("%b %-d at %H:%M UTC"), time::brief(time::until(reset)))
}

/// By the time of day, which goes on while a laptop is suspended.
pub fn sleep_until(end: Timestamp) -> Result<(), Stop> {
    while time::now() < end {
        if process::interrupted() {
            return Err(Stop::interrupted());
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_far_reset_and_a_limit_that_never_lifts_stop_the_run() {
        let in_hours = |hours: u64| time::now() + Duration::from_secs(hours * 60 * 60);
        let mut sleep = Sleep::default();
        let far = in_hours(7);
        let stop = sleep.plan(far, "You've hit your weekly limit").unwrap_err();
        assert!(stop.reason.contains(&far.strftime("%H:%M UTC").to_string()), "{stop}");
        assert_eq!(sleep.until, None);

        for _ in 0..MOST_SLEEPS {
            assert_eq!(sleep.plan(in_hours(5), ""), Ok(()));
        }
        assert_eq!(sleep.plan(in_hours(5), "").unwrap_err().cause, Cause::UsageLimit);
    }
}
