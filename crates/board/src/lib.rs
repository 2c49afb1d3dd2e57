//! A task board that closes tasks on proof alone, and the scheduler that clears it.
//!
//! `Board` is the way in. It hands out its parts, each with one job:
//!
//! - `TaskFiles` reads and edits the tasks' Markdown files, and `Listing` is all of them at once.
//! - `Claims` records who holds which task.
//! - `Lessons` keeps what outlasts a task.
//!
//! A task is done in one of two ways. Both run its verifier through `proof`, before the work (red)
//! and after it, and hold it to its `pins`.
//!
//! - `in_place`: a session does it in the person's working tree, through `Prover` and `Closer`.
//! - `work`: `tenter work` does it unattended, on a branch, in a `worktree` that `prepare` sets up.

mod board;
mod briefing;
mod claims;
mod files;
pub mod github;
mod halt;
mod ignored;
mod import;
mod in_place;
mod lessons;
mod listing;
mod pins;
mod prepare;
mod proof;
mod quoting;
mod repo;
mod scratch;
mod secrets;
mod task;
mod unmerged;
mod watch;
pub mod work;
mod worktree;

pub use board::{Board, in_hand};
pub use briefing::brief;
pub use claims::{Claim, Claims, Holder};
pub use files::TaskFiles;
pub use import::{contract, import};
pub use in_place::{Closed, Closer, Closing, Prover};
pub use lessons::Lessons;
pub use listing::Listing;
pub use proof::NotRed;
pub use scratch::Hands;
pub use secrets::Secrets;
pub use task::{Status, Task, Terms, priority};
pub use unmerged::Unmerged;
pub use worktree::is_own_worktree;
