//! Issue in, pull request out. Nothing here runs without `--issue` or `--pr`.
//!
//! `gh` and `remote` talk to GitHub and to git's remote. `issue` makes a task of an issue, once
//! `quoting` has made its text harmless.

mod gh;
mod issue;
mod network;
mod quoting;
mod remote;

pub(crate) use gh::{Draft, Gh, PullRequestState};
pub(crate) use issue::host_of;
pub use issue::{FromIssue, add_issue};
pub(crate) use quoting::inert;
pub(crate) use remote::{Branches, Pushed, Remote};
