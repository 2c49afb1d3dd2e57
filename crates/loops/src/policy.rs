//! From a history of steps to: carry on, nudge, or halt.

use std::borrow::Cow;

use config::loops::Limits;

use crate::alarm::{Alarm, Level, Pattern};
use crate::patterns::{Loop, loops};
use crate::step::{Kind, Step, since};

/// `steps` ends with the one to judge.
pub fn judge(steps: &[Step], limits: Limits) -> Option<Alarm> {
    let steps = &across_compactions(since(steps, |step| step.kind == Kind::Fresh));
    let loops = loops(steps);

    let alarms = loops.iter().filter_map(|found| {
        let level = level(found, limits)
            .filter(|&level| level == Level::Halt || !was_said(found, level, steps))?;
        Some(Alarm { pattern: found.pattern, level, rounds: found.rounds.len() })
    });
    alarms.reduce(|first, other| if other.level > first.level { other } else { first })
}

/// The rounds of a loop still count, and advice that the agent has forgotten is given again.
fn across_compactions(steps: &[Step]) -> Cow<'_, [Step]> {
    let is_compaction = |step: &Step| step.kind == Kind::Compacted;
    let Some(latest) = steps.iter().rposition(is_compaction) else {
        return steps.into();
    };
    let before = steps[..latest].iter().filter(|step| !is_compaction(step));
    let forgotten = before.map(|step| Step { alarm: None, ..step.clone() });
    forgotten.chain(steps[latest + 1..].iter().cloned()).collect()
}

fn level(found: &Loop, limits: Limits) -> Option<Level> {
    let levels = [
        (Level::Halt, limits.halt),
        (Level::Rethink, limits.rethink),
        (Level::Nudge, limits.nudge),
    ];
    let reached = |(level, limit): &(Level, usize)| {
        found.rounds.len() >= limit.saturating_add_signed(found.grace)
            && (found.may_halt || *level != Level::Halt)
    };
    levels.into_iter().find(reached).map(|(level, _)| level)
}

/// Whether the agent has had this advice during the loop, or earlier about the very same call.
fn was_said(found: &Loop, level: Level, steps: &[Step]) -> bool {
    let (before, during) = steps.split_at(found.rounds[found.rounds.len() - 1]);
    let same_call = before
        .iter()
        .filter(|step| found.pattern == Pattern::Repeat && step.repeats(&steps[found.rounds[0]]));
    let same_advice = |alarm: Alarm| {
        alarm.level >= level && alarm.pattern.is_about_fixes() == found.pattern.is_about_fixes()
    };
    same_call.chain(during).filter_map(|step| step.alarm).any(same_advice)
}
