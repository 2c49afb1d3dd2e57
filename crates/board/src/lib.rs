//! A task board that closes tasks on proof alone, and the scheduler that clears it.
//!
//! `Board` is the way in. It hands out its parts, each with one job:
//!
//! - `TaskFiles` reads and edits the tasks' Markdown files, and `Listing` is all of them at once.
//! - `Claims` records who holds which task.
//! - `Prover` runs a task's verifier before the work (red) and after it (proof).
//! - `Closer` marks a proven task done, and commits its own changes.
//! - `Lessons` keeps what outlasts a task.
//!
//! `work` holds the scheduler behind `tenter work`, which drives those parts without a person.

mod board;
mod briefing;
mod claims;
mod closer;
mod commit;
mod files;
pub mod github;
mod halt;
mod ignored;
mod import;
mod lessons;
mod listing;
mod own;
mod patch;
mod pins;
mod prepare;
mod proof;
mod prover;
mod scratch;
mod secrets;
mod shelf;
mod task;
mod unmerged;
mod watch;
pub mod work;
mod worktree;

pub use board::{Board, in_hand};
pub use briefing::brief;
pub use claims::{Claim, Claims, Holder};
pub use closer::{Closed, Closer, Closing};
pub use files::TaskFiles;
pub use import::{contract, import};
pub use lessons::Lessons;
pub use listing::Listing;
pub use proof::NotRed;
pub use prover::Prover;
pub use scratch::Hands;
pub use task::{Status, Task, Terms, priority};
pub use unmerged::Unmerged;
pub use worktree::is_own_worktree;
