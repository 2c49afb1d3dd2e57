//! `dod-check`: which events start a turn, and which are attempts to finish one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use agent::{Answer, Event, EventKind, Finish, Finishing};
use anyhow::Result;
use hook::Hook;
use project::{Project, handover};
use state::time::Timestamp;

use crate::record::WAITING_KEY;
use crate::stop::Stop;
use crate::turn::{Turn, Turns};
use crate::{Progress, Record, Start};

/// The wiring allows 900 seconds, and the client takes a hook that outlasts them for a success.
const DEADLINE: Duration = Duration::from_secs(840);

pub fn handle(hook: &Hook) -> Result<Answer> {
    let handed_over = crate::artifacts::check(hook)?;
    if handed_over.decision.is_some() {
        return Ok(handed_over);
    }
    Ok(handed_over.for_person.into_iter().fold(gate(hook)?, Answer::tell_person))
}

fn gate(hook: &Hook) -> Result<Answer> {
    // A routine runs the gate itself, after each step.
    if state::current_run().is_some() || !is_gated(hook) {
        return Ok(Answer::silent());
    }
    match &hook.event.kind {
        EventKind::SessionStart { compacted: false }
        | EventKind::SubagentStart
        | EventKind::WakeUp => begin(hook, None),
        EventKind::Prompt(prompt) => begin(hook, Some(prompt)),
        EventKind::Finish(finish) if finish.what != Finishing::WaitingTurn => end(hook, finish),
        _ => Ok(Answer::silent()),
    }
}

/// The main thread is gated unless its role writes no code; a subagent only if its role does.
fn is_gated(hook: &Hook) -> bool {
    let Event { agent, kind, .. } = &hook.event;
    if let Some(project) = &hook.project
        && !agent.name.is_empty()
        && let Ok(config) = project.config()
        && let Some(role) = config.roles.get(&agent.name)
    {
        return role.writes_code();
    }
    // A compaction ends like a subagent, but has no id.
    let is_subagents_end =
        matches!(kind, EventKind::Finish(finish) if finish.what == Finishing::Subagent);
    agent.is_main() && !is_subagents_end
}

fn begin(hook: &Hook, prompt: Option<&str>) -> Result<Answer> {
    let turns = Turns::of(&hook.event.session, &hook.event.agent.id, &hook.notices)?;
    let mut projects: Vec<_> =
        turns.all()?.iter().filter_map(|turn| Project::find(&turn.root, &hook.notices)).collect();
    projects.retain(|known| hook.project.as_ref().is_none_or(|here| here.root != known.root));
    projects.extend(hook.project.clone());
    if projects.is_empty() || !hook.is_first() {
        return Ok(Answer::silent());
    }
    if let Some(prompt) = prompt {
        turns.hear(prompt)?;
    }
    for project in &projects {
        // A question has its answer now. Work that is owed waits on.
        if prompt.is_some()
            && crate::last_verdict(project)?.is_some_and(|record| record.owed_since.is_none())
        {
            handover::settle(project, WAITING_KEY)?;
        }
        turns.begin(project)?;
    }
    Ok(Answer::silent())
}

fn end(hook: &Hook, finish: &Finish) -> Result<Answer> {
    let turns = Turns::of(&hook.event.session, &hook.event.agent.id, &hook.notices)?;
    let began = Instant::now();
    let all = turns_in_play(hook, &turns).inspect_err(|error| {
        hook.project.iter().for_each(|project| note_unjudged(project, None, error));
    })?;
    let mut answer = Answer::silent();
    if all.is_empty() || !hook.is_first() {
        return Ok(answer);
    }
    for turn in all {
        let project = Project::at(&turn.root, &hook.notices);
        let start = turn.start.clone();
        let decided = turn.gate(&turns).and_then(|gate| {
            let mut stop = Stop { hook, finish, gate, turns: &turns, turn, told: Vec::new() };
            Ok((stop.decide(DEADLINE.saturating_sub(began.elapsed()))?, stop.told))
        });
        let (block, told) = decided.unwrap_or_else(|error| {
            note_unjudged(&project, Some(&start), &error);
            (None, vec![format!("The work is not verified: {error:#}. Run `tenter check`.")])
        });
        answer = told
            .iter()
            .fold(answer, |answer, line| answer.tell_person(format!("Tenterhooks: {line}")));
        if let Some(reason) = block {
            return Ok(Answer { for_person: answer.for_person, ..Answer::block(reason) });
        }
    }
    Ok(answer)
}

/// The stop goes through, and an earlier "done" must not stand for it.
fn note_unjudged(project: &Project, start: Option<&Start>, error: &anyhow::Error) {
    project.notices.on_error(Record::note(
        project,
        Progress::Unproven,
        &format!("the gate failed: {error:#}"),
        start,
    ));
}

/// One for each project that the turn started in, moved to or wrote in.
fn turns_in_play(hook: &Hook, turns: &Turns) -> Result<Vec<Turn>> {
    let mut all = turns.all()?;
    let since = all.iter().map(|turn| turn.began).min();
    let calls = turns.writes_since(since.unwrap_or(Timestamp::UNIX_EPOCH))?;
    let Some(first) = calls.first() else {
        return Ok(all);
    };
    let folders: BTreeSet<_> = calls.iter().flat_map(|call| &call.projects).collect();
    for project in folders
        .into_iter()
        .filter_map(|folder| Project::find(folder, &hook.notices))
        .chain(hook.project.clone())
    {
        if !all.iter().any(|turn| turn.is_in(&project)) {
            all.push(Turn::joined_late(&project, since.unwrap_or(first.time))?);
        }
    }
    Ok(all)
}
