//! Real clients against a scripted model. `.ci/run` installs them, and names them in
//! `TENTER_TEST_CLAUDE` and its like.
//!
//! `scenarios` holds what must be true in every client, and each client has a `Driver` to play
//! them. The other modules are about Claude Code alone.

mod claude;
mod codex;
mod contract;
mod copilot;
mod day;
mod done;
pub mod driver;
mod guard;
mod loops;
mod plugin;
mod results;
mod roles;
mod routines;
pub mod scenarios;
mod subfolders;
mod undo;
mod work;
