//! The dollars and the time of one `tenter work`, shared out among its workers.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use config::board::Work;
use state::time;

pub struct Budget {
    dollars: f64,
    time: Duration,
    began: Instant,
    jobs: usize,
    account: Mutex<Account>,
}

#[derive(Default)]
struct Account {
    spent: f64,
    /// What each worker at work may yet turn out to have spent.
    promised: Vec<f64>,
}

impl Budget {
    pub fn new(limits: &Work, jobs: usize) -> Self {
        Self {
            dollars: limits.budget(),
            time: limits.time(),
            began: Instant::now(),
            jobs,
            account: Mutex::default(),
        }
    }

    pub fn spent(&self) -> f64 {
        self.account().spent
    }

    pub fn dollars_left(&self) -> f64 {
        self.dollars - self.spent()
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn time_left(&self) -> Duration {
        self.time.saturating_sub(self.elapsed())
    }

    /// Why no more work may start, if so.
    pub fn exhausted(&self) -> Option<String> {
        if process::interrupted() {
            Some("it was interrupted".into())
        } else if self.time_left().is_zero() {
            Some(self.time_up())
        } else {
            (self.spent() >= self.dollars).then(|| self.spent_up())
        }
    }

    pub fn spent_up(&self) -> String {
        format!("its budget of ${} is spent", self.dollars)
    }

    pub fn time_up(&self) -> String {
        format!("its time of {} is up", time::brief(self.time))
    }

    /// A fair share of what is neither spent nor promised, so that workers side by side stay within
    /// the whole.
    pub fn promise(&self) -> f64 {
        let mut account = self.account();
        let free = self.dollars - account.spent - account.promised.iter().sum::<f64>();
        let share = free.max(0.0) / self.jobs.saturating_sub(account.promised.len()).max(1) as f64;
        account.promised.push(share);
        share
    }

    pub fn settle(&self, promised: f64, spent: f64) {
        let mut account = self.account();
        account.spent += spent;
        if let Some(at) = account.promised.iter().position(|&share| share == promised) {
            account.promised.swap_remove(at);
        }
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use routines::Dollars;

    use super::*;

    #[test]
    fn workers_side_by_side_are_promised_no_more_than_the_whole() {
        let budget = Budget::new(&Work { budget: Some(Dollars(9.0)), ..Work::default() }, 3);
        assert_eq!([budget.promise(), budget.promise()], [3.0, 3.0]);
        budget.settle(3.0, 1.0);
        assert_eq!([budget.promise(), budget.promise()], [2.5, 2.5]);
        budget.settle(2.5, 8.0);
        assert_eq!(budget.exhausted().unwrap(), "its budget of $9 is spent");
    }
}
