//! `loop-detector`: keeps each agent's steps, and acts on what the policy makes of them.

use crate::attempts::write_attempts;
use crate::policy::{Alarm, Level, judge};
use crate::report;
use crate::step::{self, BOOKKEEPING_TOOLS, EDIT_TOOLS, Kind, READ_TOOLS, Step, WAIT_TOOLS};
use anyhow::Result;
use protocol::{Answer, EventName};
use serde::{Deserialize, Serialize};
use shell::listed;
use workspace::config::loops::Loops;
use workspace::handover::{self, CONTEXT_FILE};
use workspace::log::Entry;
use workspace::{Hook, Journal, Project, STATE_FOLDER, activity, notices, redact, text};

/// Enough to see that a call is new, which nearly all are.
const SHORT_MEMORY: u64 = 4 << 10;
/// Some hundreds of steps, for a call that may be part of a loop.
const LONG_MEMORY: u64 = 64 << 10;
const AGENT_TOOLS: &str = "Agent Task";
const GOAL_FILE: &str = "goal.txt";
const HALT_KEY: &str = "halt";

/// Left by a halted subagent, which returns nothing itself.
#[derive(Serialize, Deserialize)]
struct Halted {
    story: String,
}

pub fn detect_loops(hook: &Hook) -> Result<Answer> {
    let (event, Some(project)) = (&hook.event, &hook.project) else {
        return Ok(Answer::silent());
    };
    match event.name {
        EventName::PostToolBatch => {
            note_activity(hook);
            let answer = after_batch(hook, project)?;
            let from_agents = event
                .tool_calls
                .iter()
                .filter(|call| listed(AGENT_TOOLS, &call.tool_name));
            from_agents
                .map(step::response)
                .try_fold(answer, |answer, result| tell_parent(hook, &result, answer))
        }
        EventName::UserPromptSubmit if !event.is_persons_prompt() => {
            tell_parent(hook, &event.prompt, Answer::silent())
        }
        EventName::UserPromptSubmit => {
            notices::on_error(keep_goal(hook));
            notices::on_error(handover::settle(project, HALT_KEY));
            start_afresh(hook)
        }
        EventName::SessionStart => start_afresh(hook),
        _ => Ok(Answer::silent()),
    }
}

/// This hook alone sees every call, those of tools that no guard knows included.
fn note_activity(hook: &Hook) {
    let known = [
        EDIT_TOOLS,
        READ_TOOLS,
        WAIT_TOOLS,
        BOOKKEEPING_TOOLS,
        AGENT_TOOLS,
        "Bash Skill",
    ];
    if !hook
        .event
        .tool_calls
        .iter()
        .all(|call| known.iter().any(|tools| listed(tools, &call.tool_name)))
    {
        notices::on_error(activity::record(hook, Vec::new(), true));
    }
    notices::on_error(activity::record_end(hook));
}

fn keep_goal(hook: &Hook) -> Result<()> {
    let (session, prompt) = (hook.session()?, &hook.event.prompt);
    // "Go on" is not a new goal.
    if prompt.len() > 20 || session.age(GOAL_FILE).is_none() {
        session.write(GOAL_FILE, redact(&text::clip(prompt, 1_000)))?;
    }
    Ok(())
}

fn journal(hook: &Hook) -> Result<Journal> {
    let agent = if hook.event.agent_id.is_empty() {
        "main"
    } else {
        &hook.event.agent_id
    };
    Ok(hook
        .session()?
        .journal(&format!("steps-{}.jsonl", text::file_name(agent))))
}

fn start_afresh(hook: &Hook) -> Result<Answer> {
    journal(hook)?
        .append(&Step::default())
        .map(|()| Answer::silent())
}

fn after_batch(hook: &Hook, project: &Project) -> Result<Answer> {
    let (steps, known) = remember(hook, project)?;
    let attempts = report::attempts(&steps);
    if attempts.len() > report::attempts(&steps[..known]).len() {
        notices::on_error(write_attempts(project, &attempts));
    }
    let alarms = (known..steps.len()).filter_map(|at| Some((steps[at].alarm?, at)));
    Ok(match alarms.max_by_key(|(alarm, _)| alarm.level) {
        Some((alarm, at)) if alarm.level == Level::Halt => {
            halt(hook, project, alarm, &steps[..=at])
        }
        Some((alarm, at)) => {
            let nudge = report::nudge(alarm, &steps[at], &attempts);
            Entry::new(hook.name, "nudge", &nudge).record_for(hook);
            Answer::silent().tell_agent(nudge)
        }
        None => Answer::silent(),
    })
}

/// Appends the batch's steps. If one may be part of a loop, returns the history with them judged, and where they start.
fn remember(hook: &Hook, project: &Project) -> Result<(Vec<Step>, usize)> {
    let (calls, journal) = (&hook.event.tool_calls, journal(hook)?);
    let batch = step::hash(calls.first().map(|call| &call.tool_use_id)) as u32;
    let new: Vec<_> = calls
        .iter()
        .filter_map(|call| Step::of(call, &hook.event.cwd, batch))
        .collect();
    // Where the hook is wired twice, the copy that comes second finds the batch there.
    let is_counted = |steps: &[Step]| steps.last().is_some_and(|step| step.batch == batch);
    let is_plain = |step: &Step, recent: &[Step]| {
        let may_repeat = matches!(step.kind, Kind::Wait | Kind::Pass);
        step.failure.is_none()
            && (may_repeat || !recent.iter().any(|earlier| earlier.repeats(step)))
    };
    let done = journal.extend(SHORT_MEMORY, |recent: Vec<Step>| {
        match is_counted(&recent) {
            false if new.iter().all(|step| is_plain(step, &recent)) => (new.clone(), true),
            counted => (Vec::new(), counted),
        }
    })?;
    if done {
        return Ok((Vec::new(), 0));
    }
    let config = notices::on_error(project.config().map_err(Into::into));
    let limits = config.map_or(Loops::default().limits(), |config| config.loops.limits());
    journal.extend(LONG_MEMORY, |mut steps: Vec<Step>| {
        let (known, counted) = (steps.len(), is_counted(&steps));
        for (at, step) in (known..).zip(new).filter(|_| !counted) {
            steps.push(step);
            steps[at].alarm = judge(&steps, limits);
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
    let mut message = format!(
        "{} The story is in {STATE_FOLDER}/{CONTEXT_FILE}.",
        handover.reason
    );
    let agent = &hook.event.agent_id;
    if agent.is_empty() {
        handover.leave(project, HALT_KEY);
    } else {
        // The parent goes on, so nothing waits for a person.
        message = message.replacen(
            "The agent",
            &format!("The {} subagent", hook.event.agent_type),
            1,
        );
        let story = format!(
            "{message}\nIts work is not done. Last failure: {}",
            handover.failures.last().map_or("", |it| it.trim())
        );
        notices::on_error(project.state.write(CONTEXT_FILE, handover.markdown()));
        notices::on_error(hook.session().and_then(|it| {
            it.folder("halted")
                .write_json(&text::file_name(agent), &Halted { story })
        }));
    }
    Entry::new(hook.name, "halt", &message).record_for(hook);
    Answer::halt(&message).tell_person(message)
}

/// `news` is the result of an Agent call, or the notification that a background agent ended.
fn tell_parent(hook: &Hook, news: &str, mut answer: Answer) -> Result<Answer> {
    let halted = hook.session()?.folder("halted");
    for agent in halted
        .list()
        .iter()
        .filter(|agent| news.contains(*agent) || news.contains("returned no output"))
    {
        if let Some(Halted { story }) = halted.read_json(agent)?.filter(|_| hook.is_first()) {
            halted.remove(agent)?;
            answer = answer.tell_agent(story);
        }
    }
    Ok(answer)
}
