//! What the agent and the person are told about a loop.

use project::handover::Handover;
use state::STATE_FOLDER;

use crate::alarm::{Alarm, Level, Pattern};
use crate::attempts::{ATTEMPTS_FILE, Attempt};
use crate::step::{Kind, Step, since};

/// Each failure that followed a change, since the tests last passed or the person spoke.
pub fn attempts(steps: &[Step]) -> Vec<Attempt> {
    let steps = since(steps, |step| step.kind == Kind::Fresh);
    let steps = since(steps, |step| {
        step.kind == Kind::Pass && steps.last().is_some_and(|last| last.call == step.call)
    });
    let attempt = |stretch: &[Step]| {
        let (last, failure) =
            stretch.last().and_then(|last| Some((last, last.failure.as_ref()?)))?;
        let changes = || stretch.iter().filter_map(|step| Some((step, step.change.as_ref()?)));
        let mut labels: Vec<_> = changes().map(|(step, _)| step.label.as_str()).collect();
        labels.dedup();
        (!labels.is_empty() && last.kind != Kind::Refused).then(|| Attempt {
            summary: text::listing(&labels, 3),
            diff: changes().map(|(_, change)| change.diff.as_str()).collect::<Vec<_>>().join("\n"),
            failure: format!("$ {}\n{}", last.label, failure.text),
            signature: failure.signature.to_string(),
        })
    };
    steps
        .split_inclusive(|step| step.failure.is_some() && step.kind != Kind::Refused)
        .filter_map(attempt)
        .collect()
}

/// What happened, what to do at first, and what to do if it goes on.
fn words(alarm: Alarm, last: &Step) -> (String, &'static str, &'static str) {
    const REREAD: &str = "Stop. Re-read the whole error and the code that it points to, and work \
        out the cause before you edit again.";
    const GO_BACK: &str = "This approach is not working. Go back to the last good state by \
        undoing these edits, and try a different one.";
    const OTHER_WAY: &str = "Try a different approach, or stop and say what blocks you.";
    let rounds = alarm.rounds;
    let call = &last.label;
    match alarm.pattern {
        Pattern::SameFailure => (
            format!("`{call}` has failed in the same way {rounds} times, with edits between."),
            REREAD,
            GO_BACK,
        ),
        Pattern::AlikeFixes => (
            format!("The same tests failed after {rounds} fixes that were nearly alike."),
            REREAD,
            GO_BACK,
        ),
        Pattern::Undone => (
            format!("Your edits are undoing each other (`{call}`, {rounds} times back or forth)."),
            REREAD,
            GO_BACK,
        ),
        Pattern::NoEffect => (
            format!("`{call}` has printed the same {rounds} times, with edits between."),
            "If that output is wrong, stop and re-read it and the code: your edits are not \
             reaching the cause.",
            GO_BACK,
        ),
        Pattern::Environment => (
            format!(
                "`{call}` fails because of the environment, and editing source did not change that."
            ),
            "Install or start what is missing if that is yours to do; otherwise tell the person.",
            OTHER_WAY,
        ),
        Pattern::Refused => (
            format!("`{call}` has been refused {rounds} times."),
            "Stop and re-read the reason. For an edit, read the file again and copy its text \
             exactly.",
            OTHER_WAY,
        ),
        Pattern::Repeat => (
            format!(
                "`{call}` has given the same result {rounds} times, with nothing changed between."
            ),
            "Stop and re-read the whole result: running it again will not change it.",
            OTHER_WAY,
        ),
        Pattern::Guessing => (
            format!("{rounds} commands in a row have failed in just the same way."),
            "Stop guessing. Re-read the whole error and work out its cause.",
            OTHER_WAY,
        ),
    }
}

pub fn nudge(alarm: Alarm, last: &Step, attempts: &[Attempt]) -> String {
    let (what, first, later) = words(alarm, last);
    let mut lines = vec![format!("No progress: {what}")];
    if alarm.level != Level::Nudge {
        lines.push(later.into());
        return lines.join("\n");
    }
    lines.push(first.into());
    if !attempts.is_empty() && alarm.pattern.is_about_fixes() {
        lines.push(format!("Tried so far, from {STATE_FOLDER}/{ATTEMPTS_FILE}:"));
        lines.extend(attempts[attempts.len().saturating_sub(4)..].iter().map(|attempt| {
            let added = attempt.diff.lines().find_map(|line| line.strip_prefix('+'));
            format!(
                "- {}{}",
                attempt.summary,
                added.map(|line| format!(": {}", text::one_line(line, 80))).unwrap_or_default()
            )
        }));
    }
    lines.join("\n")
}

pub fn halt_reason(who: &str, alarm: Alarm, last: &Step) -> String {
    format!("{who} was halted for going in circles: {}", words(alarm, last).0)
}

pub fn handover(alarm: Alarm, steps: &[Step], attempts: &[Attempt], goal: String) -> Handover {
    let Some(last) = steps.last() else {
        return Handover::default();
    };
    let mut failures: Vec<String> = match alarm.pattern {
        pattern if pattern.is_about_fixes() && !attempts.is_empty() => attempts
            .iter()
            .rev()
            .take(12)
            .map(|attempt| format!("{}, then:\n{}", attempt.summary, attempt.failure))
            .collect(),
        _ => {
            let told = |step: &Step| {
                format!(
                    "`{}`\n{}",
                    step.label,
                    step.failure.as_ref().map_or("", |failure| &failure.text)
                )
            };
            let round =
                steps.iter().rev().skip(1).position(|step| step.call == last.call).unwrap_or(0) + 1;
            steps.iter().rev().take(round.min(12)).map(told).collect()
        }
    };
    failures.reverse();
    let next_step = match alarm.pattern {
        _ if last.failure.as_ref().is_some_and(|failure| failure.environment) => {
            "Install or start what is missing, then ask the agent to go on."
        }
        Pattern::Refused => {
            "Decide whether the call should be allowed. Make it yourself, or tell the agent \
             another way."
        }
        pattern if pattern.is_about_fixes() => {
            "Check whether the test or the code is wrong, review the edits with `git diff`, and \
             give the agent a lead."
        }
        _ => "Look at why the result is not what the agent expects, and give it a lead.",
    };
    let reason = halt_reason("The agent", alarm, last);
    Handover { reason, goal, failures, next_step: next_step.into() }
}
