//! `tenter work`: take task after task until none is ready or the budget is spent.
//!
//! The `Scheduler` hands out tasks. An `Attempt` takes one from its brief to its commit, and has
//! `Workers` run the routines for it. `parking` sets aside one that fails. A `TaskInHand` saves
//! each step as it ends, so a run that was killed is carried on by the next.

mod attempt;
mod brief;
mod budget;
mod delegate;
mod events;
mod in_hand;
mod night;
mod options;
mod parking;
mod saved;
mod scheduler;

pub use self::events::{Ending, Event, Summary};
pub use self::night::{Delivery, Night, TaskOutcome, TaskRecord, task_records};
pub use self::options::WorkOptions;
pub use self::scheduler::Scheduler;
