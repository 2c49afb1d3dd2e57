//! The money, the time and the retries that a run may spend.

use std::fmt;
use std::time::{Duration, Instant};

use config::routines::Limits;
use serde::{Deserialize, Serialize};
use state::time;

use crate::stop::{Cause, Stop};

/// What a run may spend where nothing says otherwise.
pub const DOLLARS: f64 = 10.0;
pub const TIME: Duration = Duration::from_secs(60 * 60);
const RETRIES: u32 = 3;
const ROUNDS: u32 = 5;
const PARALLEL: u32 = 4;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Used {
    pub dollars: f64,
    pub seconds: f64,
}

pub struct Budget {
    dollars: f64,
    time: Duration,
    /// For each class of failure.
    pub retries: u32,
    /// For all classes together.
    pub rounds: u32,
    /// How many jobs that only read may run at once.
    pub parallel: usize,
    /// The seconds are those from before `since`.
    used: Used,
    since: Instant,
}

impl Budget {
    /// Starts the clock.
    pub fn new(limits: Limits, used: Used) -> Self {
        let retries = limits.retries.unwrap_or(RETRIES);
        Self {
            dollars: limits.dollars.map_or(DOLLARS, |dollars| dollars.0),
            time: limits.time.map_or(TIME, |time| time.0),
            retries,
            rounds: limits.rounds.unwrap_or(ROUNDS.max(retries)),
            parallel: limits.parallel.unwrap_or(PARALLEL).max(1) as usize,
            used,
            since: Instant::now(),
        }
    }

    pub fn used(&self) -> Used {
        Used { seconds: self.used.seconds + self.since.elapsed().as_secs_f64(), ..self.used }
    }

    pub fn spend(&mut self, dollars: f64) {
        self.used.dollars += dollars;
    }

    /// Negative once an agent has overrun.
    pub fn dollars_left(&self) -> f64 {
        self.dollars - self.used.dollars
    }

    pub fn time_left(&self) -> Result<Duration, Stop> {
        let used = Duration::from_secs_f64(self.used().seconds);
        self.time.checked_sub(used).ok_or_else(|| self.out_of_time())
    }

    pub fn out_of_time(&self) -> Stop {
        let time = time::brief(self.time);
        Cause::Time.because(format!("The run's time of {time} is too short for the rest."))
    }

    pub fn out_of_money(&self) -> Stop {
        let spent = self.used.dollars;
        Cause::Budget.because(format!("The run has spent ${spent:.2} of its ${}.", self.dollars))
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dollars, retries, rounds, .. } = self;
        let time = time::brief(self.time);
        let retries = if *retries == 1 { "1 retry".into() } else { format!("{retries} retries") };
        let rounds = text::count(*rounds as usize, "round");
        write!(formatter, "${dollars}, {time}, {retries} for each class, {rounds}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resumed_run_has_only_what_it_left() {
        let budget = Budget::new(Limits::default(), Used { dollars: 4.0, seconds: 3_601.0 });
        assert_eq!(budget.dollars_left(), 6.0);
        assert_eq!(budget.time_left().unwrap_err().cause, Cause::Time);
    }

    #[test]
    fn the_usual_rounds_never_cut_short_the_retries_that_were_asked_for() {
        let limits = Limits { retries: Some(8), ..Limits::default() };
        assert_eq!(Budget::new(limits, Used::default()).rounds, 8);
    }
}
