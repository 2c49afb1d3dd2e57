//! What a verdict of "done" verifies.

use anyhow::Result;
use config::{Check, When};
use timeline::{Actor, Snapshot};

use crate::gate::Gate;
use crate::own;
use crate::record::{Progress, Record};
use crate::unverified::{self, Unverified};
use crate::verdict::{Outcome, Verdict};

/// An agent's verdict verifies its own work and what was left `earlier`, but not what another agent
/// is in the middle of.
pub fn of_turn(
    gate: &Gate,
    verdict: &Verdict,
    now: &Snapshot,
    earlier: Option<&Unverified>,
) -> Result<()> {
    let Gate { project, tree, by, .. } = gate;
    let left_work = |agent: &Actor| earlier.is_some_and(|earlier| earlier.agents.contains(agent));
    if !verdict.proves_earlier_work() {
        let summary = "earlier work may have weakened a test; `tenter check` shows how";
        return Record::note(project, Progress::Unverified, summary, Some(verdict.tree()));
    }
    unverified::settle(project, tree, now, |agent| {
        own::answers_for(by, agent) || left_work(agent)
    })?;
    let has_passed =
        |check: &Check| verdict.with(Outcome::Passed).any(|checked| checked.name == check.name);
    let is_proven = |file: &str| {
        let at_stops = gate.config.checks.iter().filter(|check| check.when == When::Stop);
        at_stops.filter(|check| check.covers(file)).all(has_passed)
    };
    Record::settle(project, &verdict.headline(), verdict.tree(), is_proven)
}

/// Every check holds on the whole tree, or a person takes it as it is.
pub fn of_tree(gate: &Gate, summary: &str, now: &Snapshot) -> Result<()> {
    let Gate { project, tree, .. } = gate;
    Record::settle(project, summary, &tree.fingerprint(now)?, |_| true)?;
    project::handover::settle(project, crate::record::BROKEN_OFF_KEY)?;
    unverified::settle(project, tree, now, |_| true)
}
