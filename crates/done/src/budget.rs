//! The time that the checks and experiments of one judgement share.

use std::time::{Duration, Instant};

use config::{Check, Config, When};

use crate::policy::Policy;

#[derive(Clone, Copy)]
pub struct Budget {
    began: Instant,
    /// Nothing runs past this.
    deadline: Duration,
    /// Nothing starts that is known to end after this. A check of unknown length may take as long
    /// by itself.
    aim: Duration,
}

impl Budget {
    pub fn of(policy: &Policy, config: &Config, began: Instant) -> Self {
        let deadline = match policy.run_nothing {
            Some(_) => Duration::ZERO,
            None => policy.time.unwrap_or(Duration::MAX),
        };
        let aim = if policy.when == When::Stop { config.done.budget() } else { Duration::MAX };
        Self { began, deadline, aim }
    }

    pub fn left(&self) -> Duration {
        self.deadline.min(self.aim).saturating_sub(self.began.elapsed())
    }

    /// A check that turned out too slow has used it up. The nearest tests get a quarter more.
    pub fn extended(self) -> Self {
        Self { aim: self.began.elapsed().saturating_add(self.aim / 4).max(self.aim), ..self }
    }

    /// How long the check's own command may run.
    pub fn limit_for(&self, check: &Check) -> Duration {
        check.time_limit().min(self.aim).min(self.deadline.saturating_sub(self.began.elapsed()))
    }
}
