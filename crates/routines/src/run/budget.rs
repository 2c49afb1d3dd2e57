//! The money, the time and the retries that a run may spend.
//!
//! A run's budget may lie within a total one, which several runs draw on from their own threads.
//! It then has the lower of the two limits, and a stop says whose it was.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use config::Span;
use config::routines::{Dollars, Limits};
use serde::{Deserialize, Serialize};
use state::time;

use crate::healing::Allowance;
use crate::stop::{Cause, Stop};

/// What a run may spend where nothing says otherwise.
pub const DOLLARS: f64 = 10.0;
pub const TIME: Duration = Duration::from_secs(60 * 60);
const RETRIES: u32 = 3;
const ROUNDS: u32 = 5;
const PARALLEL: u32 = 4;
/// With less than this left in the total, an agent that outgrew its share is not given another.
const WORTH_GOING_ON: f64 = 1.0;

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
    pub(crate) retries: u32,
    /// For all classes together.
    pub(crate) rounds: u32,
    /// How many may draw on it at once: a run's jobs that only read, or a total's runs.
    pub(crate) parallel: usize,
    account: Mutex<Account>,
    total: Option<Arc<Budget>>,
    /// Its key among the total's promises.
    id: u64,
}

struct Account {
    spent: f64,
    /// What each run within this budget may yet turn out to have spent.
    promised: BTreeMap<u64, f64>,
    /// Whether the total's last share was less than this budget had left.
    is_rationed: bool,
    /// The time up to `since`.
    elapsed: Duration,
    since: Instant,
    /// The clock stands still while there are any.
    sleepers: usize,
}

impl Account {
    fn elapsed(&self) -> Duration {
        if self.sleepers > 0 { self.elapsed } else { self.elapsed + self.since.elapsed() }
    }

    fn set_sleepers(&mut self, sleepers: usize) {
        self.elapsed = self.elapsed();
        self.since = Instant::now();
        self.sleepers = sleepers;
    }
}

impl Budget {
    /// One for up to `jobs` runs at a time. Each gets it as `Options::total`. Starts the clock.
    pub fn total(dollars: f64, time: Duration, jobs: usize) -> Arc<Self> {
        let limits = Limits {
            dollars: Some(Dollars(dollars)),
            time: Some(Span(time)),
            parallel: jobs.try_into().ok(),
            ..Limits::default()
        };
        Arc::new(Self::new(limits, Used::default(), None))
    }

    /// Starts the clock. What was `used` before is not charged to the `total`.
    pub(crate) fn new(limits: Limits, used: Used, total: Option<Arc<Self>>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let retries = limits.retries.unwrap_or(RETRIES);
        Self {
            dollars: limits.dollars.map_or(DOLLARS, |dollars| dollars.0),
            time: limits.time.map_or(TIME, |time| time.0),
            retries,
            rounds: limits.rounds.unwrap_or(ROUNDS.max(retries)),
            parallel: limits.parallel.unwrap_or(PARALLEL).max(1) as usize,
            account: Mutex::new(Account {
                spent: used.dollars,
                promised: BTreeMap::new(),
                is_rationed: false,
                elapsed: Duration::from_secs_f64(used.seconds),
                since: Instant::now(),
                sleepers: 0,
            }),
            total,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
        }
    }

    pub fn spent(&self) -> f64 {
        self.account().spent
    }

    /// Without the time slept at a subscription's limit.
    pub fn elapsed(&self) -> Duration {
        self.account().elapsed()
    }

    /// Why no more runs may start within this total, if so.
    pub fn exhausted(&self) -> Option<Stop> {
        if process::interrupted() {
            Some(Stop::interrupted())
        } else if self.own_time_left().is_zero() {
            Some(self.total_time_is_up())
        } else if self.dollars_left() <= 0.0 {
            Some(self.total_is_spent())
        } else {
            None
        }
    }

    pub(crate) fn allowance(&self, stronger_models: usize) -> Allowance {
        Allowance { retries: self.retries, rounds: self.rounds, stronger_models }
    }

    pub(crate) fn used(&self) -> Used {
        Used { dollars: self.spent(), seconds: self.elapsed().as_secs_f64() }
    }

    /// What the next agents may spend together. Of a total it is a fair share of what is neither
    /// spent nor promised, so that runs side by side stay within the whole.
    pub(crate) fn draw(&self) -> Result<f64, Stop> {
        let left = self.dollars_left();
        if left <= 0.0 {
            return Err(self.out_of_money());
        }
        let Some(total) = &self.total else {
            return Ok(left);
        };
        let share = total.promise(self.id, left);
        self.account().is_rationed = share < left;
        if share > 0.0 { Ok(share) } else { Err(total.total_is_spent()) }
    }

    fn promise(&self, to: u64, wanted: f64) -> f64 {
        let mut account = self.account();
        account.promised.remove(&to);
        let free = self.dollars - account.spent - account.promised.values().sum::<f64>();
        let takers = self.parallel.saturating_sub(account.promised.len()).max(1);
        let share = wanted.min(free.max(0.0) / takers as f64);
        account.promised.insert(to, share);
        share
    }

    pub(crate) fn spend(&self, dollars: f64) {
        self.account().spent += dollars;
        let Some(total) = &self.total else { return };
        let mut account = total.account();
        account.spent += dollars;
        if let Some(promised) = account.promised.get_mut(&self.id) {
            *promised = (*promised - dollars).max(0.0);
        }
    }

    /// An agent has spent what was drawn for it. It may go on if that was only a share of the
    /// total, and there is more.
    pub(crate) fn after_overrun(&self) -> Result<(), Stop> {
        let is_rationed = self.account().is_rationed;
        match &self.total {
            Some(total) if is_rationed && total.dollars_left() < WORTH_GOING_ON => {
                Err(total.total_is_spent())
            }
            Some(_) if is_rationed => Ok(()),
            _ => Err(self.out_of_money()),
        }
    }

    pub(crate) fn time_left(&self) -> Result<Duration, Stop> {
        let left = self.and_total().map(Self::own_time_left).min().unwrap_or_default();
        if left.is_zero() { Err(self.out_of_time()) } else { Ok(left) }
    }

    /// Names the limit that is nearer.
    pub(crate) fn out_of_time(&self) -> Stop {
        if let Some(total) = &self.total
            && total.own_time_left() <= self.own_time_left()
        {
            return total.total_time_is_up();
        }
        let time = time::brief(self.time);
        Cause::Time.because(format!("The run's time of {time} is too short for the rest."))
    }

    /// Does `sleep` while this clock and the total's stand still.
    pub(crate) fn off_the_clock<T>(&self, sleep: impl FnOnce() -> T) -> T {
        let count = |change: isize| {
            for budget in self.and_total() {
                let mut account = budget.account();
                let sleepers = account.sleepers.saturating_add_signed(change);
                account.set_sleepers(sleepers);
            }
        };
        count(1);
        let woken = sleep();
        count(-1);
        woken
    }

    fn and_total(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.total.as_deref())
    }

    /// Negative once an agent has overrun.
    fn dollars_left(&self) -> f64 {
        self.dollars - self.spent()
    }

    fn own_time_left(&self) -> Duration {
        self.time.saturating_sub(self.elapsed())
    }

    fn out_of_money(&self) -> Stop {
        let spent = self.spent();
        Cause::Budget.because(format!("The run has spent ${spent:.2} of its ${}.", self.dollars))
    }

    fn total_is_spent(&self) -> Stop {
        Cause::TotalBudget.because(format!("The budget of ${} is spent.", self.dollars))
    }

    fn total_time_is_up(&self) -> Stop {
        Cause::TotalTime.because(format!("The time of {} is up.", time::brief(self.time)))
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        if let Some(total) = &self.total {
            total.account().promised.remove(&self.id);
        }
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

    const NIGHT: Duration = Duration::from_secs(8 * 60 * 60);

    fn run_within(total: &Arc<Budget>) -> Budget {
        Budget::new(Limits::default(), Used::default(), Some(total.clone()))
    }

    #[test]
    fn a_resumed_run_has_only_what_it_left() {
        let budget = Budget::new(Limits::default(), Used { dollars: 4.0, seconds: 3_601.0 }, None);
        assert_eq!(budget.draw(), Ok(6.0));
        assert_eq!(budget.time_left().unwrap_err().cause, Cause::Time);
    }

    #[test]
    fn the_usual_rounds_never_cut_short_the_retries_that_were_asked_for() {
        let limits = Limits { retries: Some(8), ..Limits::default() };
        assert_eq!(Budget::new(limits, Used::default(), None).rounds, 8);
    }

    #[test]
    fn runs_side_by_side_are_promised_no_more_than_the_total() {
        let total = Budget::total(9.0, NIGHT, 3);
        let [first, second, third] = [(); 3].map(|()| run_within(&total));
        assert_eq!([first.draw(), second.draw()], [Ok(3.0), Ok(3.0)]);
        first.spend(1.0);
        drop(first);
        assert_eq!(third.draw(), Ok(2.5));
        third.spend(2.75);
        assert_eq!(third.after_overrun(), Ok(()));
        assert_eq!(total.exhausted(), None);

        second.spend(5.25);
        assert_eq!(second.after_overrun().unwrap_err().cause, Cause::TotalBudget);
        assert_eq!(total.exhausted().unwrap().reason, "The budget of $9 is spent.");
    }

    #[test]
    fn a_stop_says_whose_limit_it_was() {
        let ample = Budget::total(100.0, NIGHT, 1);
        let run = run_within(&ample);
        assert_eq!(run.draw(), Ok(DOLLARS));
        run.spend(DOLLARS);
        assert_eq!(run.after_overrun().unwrap_err().cause, Cause::Budget);
        assert_eq!(run.out_of_time().cause, Cause::Time);

        let over = Budget::total(100.0, Duration::ZERO, 1);
        assert_eq!(run_within(&over).time_left().unwrap_err().cause, Cause::TotalTime);
    }

    #[test]
    fn the_clocks_stand_still_until_the_last_sleeper_wakes() {
        let total = Budget::total(9.0, NIGHT, 2);
        let [first, second] = [(); 2].map(|()| run_within(&total));
        first.off_the_clock(|| {
            let before = [total.elapsed(), first.elapsed()];
            second.off_the_clock(|| ());
            std::thread::sleep(Duration::from_millis(2));
            assert_eq!([total.elapsed(), first.elapsed()], before);
        });
        let woken = total.elapsed();
        std::thread::sleep(Duration::from_millis(2));
        assert!(total.elapsed() > woken);
    }
}
