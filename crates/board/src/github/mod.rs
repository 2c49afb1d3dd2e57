//! Issue in, pull request out. Nothing here runs without `--issue` or `--pr`.
//!
//! `gh` and `remote` talk to GitHub and to git's remote. `issue` makes a task of an issue.

mod gh;
mod issue;
mod network;
mod remote;

pub(crate) use gh::{Draft, Gh, PullRequestState};
pub(crate) use issue::host_of;
pub use issue::{FromIssue, add_issue};
pub(crate) use remote::{Branches, Pushed, Remote};
