//! A failure in a copy may be the copy's, or chance. Nothing blocks until both are ruled out.

use runners::{Outcome, TestResult};

use super::failures::{Extent, Failed, failures};
use super::lab::Lab;
use super::split::{Mix, Scope};
use crate::scratch::NoRun;

/// The runs that put failures on a mixed tree to the proof.
pub struct Confirmation {
    /// The present tree, in the copy.
    pub control: TestResult,
    again: TestResult,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Cause {
    TheChange,
    /// It fails in the copy with the present files too.
    TheCopy,
    Chance,
}

impl Confirmation {
    /// `suspects` failed on `mix`, in a run of `scope`.
    pub fn of(lab: &Lab, mix: &Mix, scope: &Scope, suspects: &[&Failed]) -> Result<Self, NoRun> {
        let control = lab.run(&Mix::of(&lab.split.diff.now), scope)?;
        let first = lab.run_confirmed(mix, scope, &control)?;
        let tests = suspects.iter().filter(|failed| failed.extent == Extent::Test);
        let ids: Vec<_> = tests.map(|failed| failed.id.clone()).collect();
        let again = if ids.is_empty() { first } else { lab.run(mix, &Scope::Tests(ids))? };
        Ok(Self { control, again })
    }

    pub fn cause_of(&self, failed: &Failed) -> Cause {
        let fails_again = failed.among(&failures(&self.again)).is_some();
        if failed.among(&failures(&self.control)).is_some() {
            Cause::TheCopy
        } else if !fails_again && self.again.outcome_of(&failed.id) == Some(Outcome::Passed) {
            Cause::Chance
        } else {
            Cause::TheChange
        }
    }
}
