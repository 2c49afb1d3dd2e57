//! Routines: recurring jobs as data, and the engine that runs them. The script decides what happens
//! next.
//!
//! `routine` reads and checks the files. `run` keeps a queue of jobs in `task.json` and takes each
//! through its work, its verification and, where `healing` allows, its recovery. `authorship` and
//! `ledger` say what a rollback may take back, and when the person must be told.

mod authorship;
pub mod costs;
mod diff;
mod healing;
mod kit;
mod ledger;
mod quoting;
mod routine;
mod run;
mod stop;
mod template;

pub use config::routines::{Dollars, Limits};
pub use kit::Kit;
pub use routine::{Library, Routine, Source};
pub use run::{
    Budget, Corrections, DOLLARS, Disproof, Options, Outcome, Preview, Progress, Proof, Run,
    StepState, Summary, TIME, Worker, permit_in,
};
pub use stop::{Cause, Stop};
