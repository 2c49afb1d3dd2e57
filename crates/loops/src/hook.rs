//! `loop-detector`: keeps each agent's steps, and acts on what the policy makes of them.

use agent::{Answer, CallResult, EventKind, FinishedCall, Report};
use anyhow::Result;
use config::loops::Loops;
use hook::Hook;
use project::handover::CONTEXT_FILE;
use project::{Project, handover};
use serde::{Deserialize, Serialize};
use state::log::{self, Entry};
use state::{Journal, STATE_FOLDER};
use text::redact;

use crate::alarm::{Alarm, Level};
use crate::attempts::write_attempts;
use crate::failure::hash;
use crate::policy::judge;
use crate::report;
use crate::step::{Kind, Step};

/// Enough to see that a call is new, which nearly all are.
const SHORT_MEMORY: u64 = 4 << 10;
/// Some hundreds of steps, for a call that may be part of a loop.
const LONG_MEMORY: u64 = 64 << 10;
const GOAL_FILE: &str = "goal.txt";
const HALT_KEY: &str = "halt";

/// Left by a halted subagent, which returns nothing itself.
#[derive(Serialize, Deserialize)]
struct Halted {
    story: String,
}

pub fn detect_loops(hook: &Hook) -> Result<Answer> {
    let Some(project) = &hook.project else {
        return Ok(Answer::silent());
    };
    match &hook.event.kind {
        EventKind::AfterBatch(calls) => {
            let mut answer = after_batch(hook, project, calls)?;
            for finished in calls {
                if let CallResult::Delegated(report) = &finished.result {
                    answer = tell_parent(hook, report, answer)?;
                }
            }
            Ok(answer)
        }
        EventKind::BackgroundEnded { report, .. } => tell_parent(hook, report, Answer::silent()),
        EventKind::Prompt(prompt) => {
            hook.notices.on_error(keep_goal(hook, prompt));
            hook.notices.on_error(handover::settle(project, HALT_KEY));
            mark(hook, Kind::Fresh)
        }
        EventKind::SessionStart { compacted: true } => mark(hook, Kind::Compacted),
        EventKind::SessionStart { .. } => mark(hook, Kind::Fresh),
        _ => Ok(Answer::silent()),
    }
}

fn keep_goal(hook: &Hook, prompt: &str) -> Result<()> {
    let session = hook.session()?;
    // "Go on" is not a new goal.
    if prompt.len() > 20 || session.age(GOAL_FILE).is_none() {
        session.write(GOAL_FILE, redact(&text::clip(prompt, 1_000)))?;
    }
    Ok(())
}

fn journal(hook: &Hook) -> Result<Journal> {
    let agent = if hook.event.agent.id.is_empty() { "main" } else { &hook.event.agent.id };
    Ok(hook.session()?.journal(&format!("steps-{}.jsonl", text::file_name(agent))))
}

fn mark(hook: &Hook, kind: Kind) -> Result<Answer> {
    journal(hook)?.append(&Step { kind, ..Step::default() }).map(|()| Answer::silent())
}

fn after_batch(hook: &Hook, project: &Project, calls: &[FinishedCall]) -> Result<Answer> {
    let (steps, known) = remember(hook, project, calls)?;
    let attempts = report::attempts(&steps);
    if attempts.len() > report::attempts(&steps[..known]).len() {
        hook.notices.on_error(write_attempts(project, &attempts));
    }
    let alarms = (known..steps.len()).filter_map(|at| Some((steps[at].alarm?, at)));
    Ok(match alarms.max_by_key(|(alarm, _)| alarm.level) {
        Some((alarm, at)) if alarm.level == Level::Halt => {
            halt(hook, project, alarm, &steps[..=at])
        }
        Some((alarm, at)) => {
            let nudge = report::nudge(alarm, &steps[at], &attempts);
            hook.log(Entry::new(hook.name, log::Kind::Nudge, &nudge));
            Answer::silent().tell_agent(nudge)
        }
        None => Answer::silent(),
    })
}

/// Appends the batch's steps. If one may be part of a loop, returns the history with them judged,
/// and where they start.
fn remember(hook: &Hook, project: &Project, calls: &[FinishedCall]) -> Result<(Vec<Step>, usize)> {
    let journal = journal(hook)?;
    let batch = hash(calls.first().map(|first| &first.call.id)) as u32;
    let new: Vec<_> =
        calls.iter().filter_map(|call| Step::of(call, &hook.event.cwd, batch)).collect();
    // Where the hook is wired twice, the copy that comes second finds the batch there.
    let is_counted = |steps: &[Step]| steps.last().is_some_and(|step| step.batch == batch);
    let is_plain = |step: &Step, recent: &[Step]| {
        let may_repeat = matches!(step.kind, Kind::Wait | Kind::Pass);
        step.failure.is_none()
            && (may_repeat || !recent.iter().any(|earlier| earlier.repeats(step)))
    };
    let done = journal.extend(SHORT_MEMORY, |recent: Vec<Step>| {
        let counted = is_counted(&recent);
        if !counted && new.iter().all(|step| is_plain(step, &recent)) {
            (new.clone(), true)
        } else {
            (Vec::new(), counted)
        }
    })?;
    if done {
        return Ok((Vec::new(), 0));
    }
    let config = hook.notices.on_error(project.config().map_err(Into::into));
    let limits = config.map_or(Loops::default().limits(), |config| config.loops.limits());
    journal.extend(LONG_MEMORY, |mut steps: Vec<Step>| {
        let known = steps.len();
        if !is_counted(&steps) {
            for (at, step) in (known..).zip(new) {
                steps.push(step);
                steps[at].alarm = judge(&steps, limits);
            }
        }
        (steps[known..].to_vec(), (steps, known))
    })
}

fn halt(hook: &Hook, project: &Project, alarm: Alarm, steps: &[Step]) -> Answer {
    let goal = hook
        .session()
        .and_then(|session| session.read(GOAL_FILE))
        .ok()
        .flatten()
        .unwrap_or_default();
    let handover = report::handover(
        alarm,
        steps,
        &report::attempts(steps),
        String::from_utf8_lossy(&goal).into_owned(),
    );
    let agent = &hook.event.agent.id;
    let who = if agent.is_empty() {
        "The agent".to_owned()
    } else {
        format!("The {} subagent", hook.event.agent.name)
    };
    let reason = report::halt_reason(&who, alarm, &steps[steps.len() - 1]);
    let message = format!("{reason} The story is in {STATE_FOLDER}/{CONTEXT_FILE}.");
    if agent.is_empty() {
        handover.leave(project, HALT_KEY);
    } else {
        // The parent goes on, so nothing waits for a person.
        let story = format!(
            "{message}\nIts work is not done. Last failure: {}",
            handover.failures.last().map_or("", |failure| failure.trim())
        );
        hook.notices.on_error(project.state.write(CONTEXT_FILE, handover.markdown()));
        hook.notices.on_error(hook.session().and_then(|session| {
            session.folder("halted").write_json(&text::file_name(agent), &Halted { story })
        }));
    }
    hook.log(Entry::new(hook.name, log::Kind::Halt, &message));
    Answer::halt(&message).tell_person(message)
}

/// Adds the story of the subagent that `report` is from, if it was halted.
fn tell_parent(hook: &Hook, report: &Report, mut answer: Answer) -> Result<Answer> {
    let halted = hook.session()?.folder("halted");
    for agent in halted.list().iter().filter(|agent| report.may_be_from(agent)) {
        if let Some(Halted { story }) = halted.read_json(agent)?
            && hook.is_first()
        {
            halted.remove(agent)?;
            answer = answer.tell_agent(story);
        }
    }
    Ok(answer)
}
