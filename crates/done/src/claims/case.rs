//! What a claim is held against.

use std::time::Instant;

use config::{Check, CheckKind};
use runners::{RunLog, TestResult};

use crate::experiment::{Lab, Split};
use crate::scratch::Scratch;

pub struct Case<'a> {
    /// What the work changed. `None` if nothing.
    pub split: Option<&'a Split<'a>>,
    /// Whether the message may also speak of work that is older than the changes.
    pub has_earlier_work: bool,
    /// What the person asked for.
    pub prompts: &'a [String],
    pub log: RunLog,
    /// The fingerprint of the tree as it is.
    pub tree: &'a str,
    /// Those that may be run.
    pub checks: &'a [Check],
    pub scratch: &'a Scratch<'a>,
    /// When experiments must be over.
    pub deadline: Instant,
}

impl<'a> Case<'a> {
    /// For each test check that has run on this tree, its experiments and what it really gave.
    pub fn labs(&self) -> Vec<(Lab<'a, 'a>, TestResult)> {
        let Some(split) = self.split else { return Vec::new() };
        let deadline = self.deadline;
        let runs = self.log.on(self.tree);
        let lab = |check: &'a Check| {
            let id = Some(runners::check_id(check));
            let real = runs.iter().find(|run| run.check == id && run.whole && !run.cut_off)?;
            Some((Lab { scratch: self.scratch, check, split, deadline }, real.result.clone()))
        };
        self.checks.iter().filter(|check| check.kind == CheckKind::Test).filter_map(lab).collect()
    }
}
