//! The real Claude Code client against a scripted model. `TENTER_TEST_CLAUDE` names the client;
//! `.ci/run` installs it.

mod contract;
mod day;
mod done;
mod guard;
mod loops;
mod results;
mod roles;
mod routines;
mod subfolders;
mod undo;
mod work;
