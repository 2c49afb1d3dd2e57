//! `tenter work`: take task after task until none is ready or the budget is spent.
//!
//! The `scheduler` claims tasks from the `queue`, and gives each a worktree of the `pool`. There an
//! `attempt` takes it through these steps, on its own `branch`:
//!
//! 1. `checkout` fills the worktree, with any work that the branch holds already.
//! 2. `proving` shows the verifier red, and `delegate` has workers build and review the task.
//! 3. `finishing` makes sure of the proof, and has `commits` turn the files into one commit.
//! 4. `delivering` rebases that if need be. `landing` brings it to the person's branch, or says why
//!    it must wait. With `--pr`, `pull_requests` pushes it instead, onto what `stacking` has chosen.
//!
//! `parking` sets aside a task that fails. Each step is `saved` as it ends, so a run that was killed
//! is carried on by the next. `merging` is for the person, to bring home a task that waits.

mod attempt;
mod branch;
mod brief;
mod checkout;
mod commits;
mod delegate;
mod delivering;
mod events;
mod finishing;
mod in_hand;
mod landing;
mod merging;
mod migration;
mod night;
mod options;
mod parking;
mod pool;
mod proving;
mod pull_requests;
mod queue;
mod recorder;
mod records;
mod saved;
mod scheduler;
mod stacking;
mod supplied_verifier;
mod taking;
mod task_file;

pub use self::events::{Ending, Event, LeftAlone, Summary};
pub use self::merging::merge;
pub use self::night::{Night, TaskOutcome, TaskRecord, task_records};
pub use self::options::WorkOptions;
pub use self::pull_requests::PullRequests;
pub use self::queue::{Plan, PlannedTask};
pub use self::scheduler::run;
pub use crate::unmerged::Delivery;
