//! Every message that an agent or a person reads, kept in `snapshots/` so that its wording gets
//! reviewed.
//!
//! A changed message fails its test and leaves a `.snap.new` file. To accept the new wording, run
//! `INSTA_UPDATE=always cargo test --test suite messages::` and read the diff.

mod agents;
mod board;
mod claims;
mod config;
mod converging;
mod faults;
mod gate;
mod guard;
mod healing;
mod help;
mod loops;
mod normalise;
mod report;
mod results;
mod roles;
mod routines;
mod setup;
mod status;
mod steering;
mod stops;
mod tampering;
mod transcript;
mod undo;
mod work;
