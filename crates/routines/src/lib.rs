//! Routines: recurring jobs as data, and the engine that runs them. The script decides what happens next.
//!
//! `routine` reads and checks the files. `run` keeps a queue of jobs in `task.json` and takes each through its work,
//! its verification and, where `healing` allows, its recovery. `agent` is one `claude -p`. `authorship` and `ledger`
//! know who wrote which file, so that a rollback takes back nothing of the person's.

mod agent;
mod authorship;
pub mod costs;
mod diff;
mod healing;
mod ledger;
mod quoting;
mod routine;
mod run;
mod stop;
mod template;

use std::path::PathBuf;

pub use authorship::{Author, author};
pub use config::routines::{Dollars, Limits};
pub use routine::{Routine, Source};
pub use run::{DOLLARS, Options, Outcome, Preview, Progress, Proof, Run, TIME, Worker};
pub use stop::{Cause, Stop};

/// What the installed program brings to a run.
#[derive(Clone, Debug)]
pub struct Kit {
    /// Each embedded file, by its path under `templates/`.
    pub templates: &'static [(&'static str, &'static str)],
    /// Claude Code settings that wire the hooks by absolute path.
    pub settings: serde_json::Value,
    /// Where `tenter` and the hooks are.
    pub bin_folder: PathBuf,
}

impl Kit {
    fn template(&self, path: &str) -> Option<&'static str> {
        self.templates.iter().find(|(name, _)| *name == path).map(|(_, text)| *text)
    }
}
