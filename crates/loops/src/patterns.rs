//! The ways of going in circles. Each counts the rounds of its loop that end in the latest step.

use std::collections::HashSet;

use effects::is_source;

use crate::alarm::Pattern;
use crate::attempts::alike;
use crate::change::{Change, Purpose};
use crate::step::{Kind, Step, since};

/// An error that moves by no more lines than this is still in the same place.
const NEARBY: u32 = 5;

/// The steps of a loop that were alike, by index, the latest first.
pub struct Loop {
    pub pattern: Pattern,
    pub rounds: Vec<usize>,
    /// Rounds that are let pass beyond each limit, where honest work can look the same.
    pub grace: isize,
    /// The work is beyond doubt going nowhere.
    pub may_halt: bool,
}

impl Loop {
    fn new(pattern: Pattern, steps: &[Step], rounds: impl Iterator<Item = usize>) -> Option<Self> {
        let mut rounds: Vec<_> = rounds.collect();
        rounds.dedup_by_key(|at| steps[*at].batch);
        (rounds.len() > 1).then_some(Loop { pattern, rounds, grace: 0, may_halt: true })
    }

    fn doubtful(self, grace: isize) -> Self {
        Loop { grace, may_halt: false, ..self }
    }
}

/// The loops that the last of `steps` belongs to, the most specific first.
pub fn loops(steps: &[Step]) -> Vec<Loop> {
    let finders =
        [refused, environment, same_failure, alike_fixes, undone, repeat, no_effect, guessing];
    finders.iter().filter_map(|find| find(steps, steps.last()?)).collect()
}

fn backwards(steps: &[Step]) -> impl Iterator<Item = (usize, &Step)> {
    steps.iter().enumerate().rev()
}

/// Of `runs`, latest first, those with an attempt at a fix before the next.
fn after_fixes(steps: &[Step], runs: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    let mut later = None;
    runs.filter(move |&run| later.replace(run).is_none_or(|later| tries_a_fix(&steps[run..=later])))
}

/// Whether the steps from one run to another tried to mend what they show. Looking closer is no
/// such try.
fn tries_a_fix(stretch: &[Step]) -> bool {
    let [first, .., last] = stretch else {
        return false;
    };
    let purpose = |step: &Step| step.change.as_ref().map(|change| change.purpose);
    // Taking the work out to see what failed before it, and putting it back.
    let compares = stretch.windows(2).any(|pair| {
        purpose(&pair[0]) == Some(Purpose::Revert)
            && pair[1].change.is_none()
            && pair[1].kind != Kind::Look
    });
    let is_experiment = |file: &str| {
        !last.label.contains(file)
            && stretch.iter().any(|step| step.kind == Kind::Script && step.label.contains(file))
    };
    let fixes = |change: &Change| match change.purpose {
        Purpose::Fix => !is_experiment(&change.file),
        Purpose::Printing => first.result == last.result,
        Purpose::Debugging | Purpose::Revert => false,
    };
    !compares && stretch[1..].iter().filter_map(|step| step.change.as_ref()).any(fixes)
}

/// A rejected edit or a denied command, tried again with nothing changed.
fn refused(steps: &[Step], last: &Step) -> Option<Loop> {
    (last.kind == Kind::Refused).then_some(())?;
    let unchanged = backwards(steps).take_while(|(_, step)| step.change.is_none());
    let tries =
        unchanged.filter(|(_, step)| step.signature() == last.signature()).map(|(at, _)| at);
    Loop::new(Pattern::Refused, steps, tries)
}

/// The runs that failed as the last did, with fixes between, since that call last succeeded.
/// Other failures may come between, as when fixing one test breaks another.
fn same_failure(steps: &[Step], last: &Step) -> Option<Loop> {
    last.failure.as_ref().filter(|_| last.kind != Kind::Refused)?;
    let trades = trades_with_another(steps, last);
    let unresolved = backwards(steps)
        .take_while(|(_, step)| trades || step.call != last.call || step.failure.is_some());
    let same =
        unresolved.filter(|(_, step)| step.signature() == last.signature()).map(|(at, _)| at);
    let found = Loop::new(Pattern::SameFailure, steps, after_fixes(steps, same))?;
    // A compiler that stops at its first error gives the same words for each of many like it,
    // further and further down.
    let line = |at: usize| steps[at].failure.as_ref().map_or(0, |failure| failure.line);
    let moves_on = |pair: &[usize]| {
        let edits = steps[pair[1]..pair[0]].iter().filter_map(|step| step.change.as_ref());
        let added: usize = edits.map(|change| change.diff.lines().count()).sum();
        line(pair[0]) > line(pair[1]) + added as u32 + NEARBY
            && steps[pair[0]].result != steps[pair[1]].result
    };
    (!found.rounds.windows(2).all(moves_on)).then_some(())?;
    // Another result of this call, seen only once on the way, shows that the agent is covering new
    // ground.
    let on_the_way = &steps[found.rounds[found.rounds.len().min(3) - 1]..];
    let is_one_off = |step: &Step| {
        steps.iter().filter(|other| other.signature() == step.signature()).count() == 1
    };
    let explores = on_the_way.iter().any(|step| step.call == last.call && is_one_off(step));
    // With a new file for nearly each round, this may be a long job beside an old failure.
    let changed = steps[found.rounds[found.rounds.len() - 1]..]
        .iter()
        .filter_map(|step| step.change.as_ref());
    let unnamed = changed
        .clone()
        .filter(|change| change.file.is_empty() && change.purpose == Purpose::Fix)
        .count();
    let roams = (changed.map(|change| &change.file).collect::<HashSet<_>>().len() + unnamed) * 3
        > found.rounds.len() * 2;
    let is_vague = last.failure.as_ref().is_some_and(|failure| failure.vague);
    Some(Loop { grace: if explores { 2 } else { 0 }, may_halt: !roams && !is_vague, ..found })
}

/// Whether another call fails again and again too, each time that this one is mended.
fn trades_with_another(steps: &[Step], last: &Step) -> bool {
    let Some(mended) =
        steps.iter().rposition(|step| step.call == last.call && step.failure.is_none())
    else {
        return false;
    };
    let (before, after) = (since(&steps[..mended], |step| step.change.is_some()), &steps[mended..]);
    let mut same_tree = before.iter().chain(after.iter().take_while(|step| step.change.is_none()));
    same_tree.any(|other| {
        other.failure.is_some()
            && other.call != last.call
            && steps.iter().filter(|earlier| earlier.repeats(other)).count() > 1
    })
}

/// An environment failure, then nothing but edits of source, then the same failure.
fn environment(steps: &[Step], last: &Step) -> Option<Loop> {
    last.failure.as_ref().filter(|failure| failure.environment)?;
    let found = same_failure(steps, last).filter(|found| found.rounds.len() == 2)?;
    let beside_the_point = |step: &Step| match &step.change {
        Some(change) => is_source(&change.file),
        None => step.kind == Kind::Look || step.call == last.call,
    };
    steps[found.rounds[1]..]
        .iter()
        .all(beside_the_point)
        .then(|| Loop { pattern: Pattern::Environment, ..found.doubtful(-1) })
}

/// The same tests fail, if with other values, after fixes that are each nearly the one before.
fn alike_fixes(steps: &[Step], last: &Step) -> Option<Loop> {
    let tests = last.failure.as_ref().map(|failure| failure.tests).filter(|tests| *tests != 0)?;
    let runs = backwards(steps).filter(|(_, step)| step.call == last.call);
    let same = runs.take_while(|(_, step)| {
        step.failure.as_ref().is_some_and(|failure| failure.tests == tests)
    });
    let runs: Vec<_> = after_fixes(steps, same.map(|(at, _)| at)).collect();
    let diff = |pair: &[usize]| {
        steps[pair[1]..pair[0]]
            .iter()
            .filter_map(|earlier| earlier.change.as_ref())
            .map(|change| change.diff.clone() + "\n")
            .collect()
    };
    let fixes: Vec<String> = runs.windows(2).map(diff).collect();
    let like_next = fixes.windows(2).take_while(|pair| alike(&pair[0], &pair[1])).count();
    Some(Loop::new(Pattern::AlikeFixes, steps, runs.into_iter().take(like_next + 1))?.doubtful(0))
}

/// A file is edited back and forth. Taking a fix out once, to see the test fail, and putting it
/// back is good practice.
fn undone(steps: &[Step], last: &Step) -> Option<Loop> {
    let file = &last
        .change
        .as_ref()
        .filter(|change| !change.file.is_empty() && change.purpose == Purpose::Fix)?
        .file;
    let mut edits: Vec<_> = backwards(steps)
        .filter(|(_, step)| step.change.as_ref().is_some_and(|change| change.file == *file))
        .collect();
    edits.dedup_by_key(|(_, step)| step.call);
    let made_before =
        |at: usize| edits[at + 1..].iter().any(|(_, step)| step.call == edits[at].1.call);
    let again = (0..edits.len()).take_while(|&at| made_before(at)).count();
    Loop::new(Pattern::Undone, steps, edits.iter().take(again + 1).map(|(at, _)| *at))
}

/// One call, or a cycle of them, gives what it gave before, with nothing changed and nothing
/// learnt.
fn repeat(steps: &[Step], last: &Step) -> Option<Loop> {
    (!matches!(last.kind, Kind::Wait | Kind::Pass | Kind::Refused)).then_some(())?;
    let is_new = |at: usize| {
        !steps[..at]
            .iter()
            .rev()
            .take_while(|earlier| earlier.change.is_none() || earlier.repeats(&steps[at]))
            .any(|earlier| earlier.repeats(&steps[at]))
    };
    let (mut rounds, mut learnt) = (Vec::new(), false);
    for (at, step) in backwards(steps) {
        let flaky = step.call == last.call && step.kind == Kind::Pass;
        if flaky {
            return None;
        } else if step.repeats(last) {
            rounds.push(at);
            if learnt {
                break;
            }
        } else if matches!(step.kind, Kind::Wait | Kind::Pass)
            || step.change.is_some()
            || step.kind != Kind::Look && is_new(at)
        {
            break;
        } else {
            // Reading on is learning, but will not change how a command fails.
            learnt |= last.failure.is_none() && is_new(at);
        }
    }
    let found = Loop::new(Pattern::Repeat, steps, rounds.into_iter())?;
    let watching = last.kind == Kind::Look && steps.iter().any(|step| step.kind == Kind::Wait);
    let from_a_tool = last.kind == Kind::Run && last.label.starts_with("mcp__");
    Some(if watching || from_a_tool { found.doubtful(5) } else { found })
}

/// A script prints the same after edit upon edit. It may be right, and run only to make sure.
fn no_effect(steps: &[Step], last: &Step) -> Option<Loop> {
    (last.kind == Kind::Script && last.failure.is_none()).then_some(())?;
    let same = backwards(steps).filter(|(_, step)| step.repeats(last)).map(|(at, _)| at);
    Some(Loop::new(Pattern::NoEffect, steps, after_fixes(steps, same))?.doubtful(1))
}

/// One variant of a command after another fails in just the same way.
fn guessing(steps: &[Step], last: &Step) -> Option<Loop> {
    last.failure.as_ref()?;
    let runs = backwards(steps).filter(|(_, step)| step.kind != Kind::Look);
    let same = runs
        .take_while(|(_, step)| step.result == last.result && step.change.is_none())
        .map(|(at, _)| at);
    Some(Loop::new(Pattern::Guessing, steps, same)?.doubtful(3))
}
