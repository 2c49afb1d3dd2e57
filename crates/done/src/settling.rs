//! What a verdict of "done" verifies.

use anyhow::Result;
use config::{Check, When};
use project::handover;
use timeline::{Actor, Snapshot};

use crate::gate::Gate;
use crate::own;
use crate::record::{BROKEN_OFF_KEY, Progress, Record, last_verdict};
use crate::start::Start;
use crate::unverified::{self, SinceBaseline, Unverified};
use crate::verdict::{Outcome, Verdict};

/// An agent's verdict verifies its own work and what was left `earlier`, but not what another agent
/// is in the middle of.
pub fn of_turn(
    gate: &Gate,
    verdict: &Verdict,
    start: &Start,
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
    // To a turn that began after the excused work, what that work broke is an old failure too.
    let began_before = last_verdict(project)?.is_some_and(|last| start.time < last.excused_since);
    let has = |check: &Check, outcome| verdict.with(outcome).any(|ran| ran.name == check.name);
    let is_proven = |file: &str| {
        let was_judged = began_before && verdict.changed().iter().any(|path| path == file);
        let holds =
            |check: &Check| has(check, Outcome::Passed) || was_judged && has(check, Outcome::Old);
        let at_stops = gate.config.checks.iter().filter(|check| check.when == When::Stop);
        at_stops.filter(|check| check.covers(file)).all(holds)
    };
    Record::settle(project, &verdict.headline(), verdict.tree(), is_proven)
}

/// The agent has changed nothing since `start`, or has taken its changes back.
pub fn without_changes(gate: &Gate, start: &Start, now: &Snapshot) -> Result<()> {
    let Gate { project, tree, by, .. } = gate;
    let since = SinceBaseline::read(project, tree)?;
    let is_own = |agent: &Actor| own::answers_for(by, agent);
    let record = last_verdict(project)?;
    if since.unverified(now)?.is_some() {
        // A `tenter check` that passes in a sandbox can keep its verdict, but not a baseline.
        let fingerprint = Some(tree.fingerprint(now)?);
        let has_passed = |record: Record| {
            record.state == Progress::Done && record.tree == fingerprint && record.time > start.time
        };
        if record.is_some_and(has_passed)
            && let Some(earlier) = since.left_before(start, by)?
        {
            unverified::settle(project, tree, now, |agent| earlier.agents.contains(agent))?;
        }
        return Ok(());
    }
    if !since.agents().all(is_own) {
        return Ok(());
    }
    unverified::settle(project, tree, now, is_own)?;
    let is_unfinished = |record: Record| {
        !matches!(record.state, Progress::Done | Progress::Failing) && record.excused.is_empty()
    };
    if since.agents().next().is_some() && record.is_some_and(is_unfinished) {
        Record::settle(project, "the changes were undone", &tree.fingerprint(now)?, |_| false)?;
    }
    Ok(())
}

/// Every check holds on the whole tree, or a person takes it as it is.
pub fn of_tree(gate: &Gate, summary: &str, now: &Snapshot) -> Result<()> {
    let Gate { project, tree, .. } = gate;
    Record::settle(project, summary, &tree.fingerprint(now)?, |_| true)?;
    handover::settle(project, BROKEN_OFF_KEY)?;
    unverified::settle(project, tree, now, |_| true)
}
