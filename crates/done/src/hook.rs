//! `dod-check`: which events start a turn, and which are attempts to finish one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use agent::{Answer, Event, EventKind, Finish, Finishing};
use anyhow::Result;
use hook::Hook;
use project::handover::{self, Handover};
use project::{Project, gap};
use state::log::{self, Entry};
use state::pause::Paused;
use state::time::Timestamp;
use timeline::{Snapshot, Tree};

use crate::open_turn::OpenTurn;
use crate::record::{BROKEN_OFF_KEY, Progress, Record, WAITING_KEY, last_verdict};
use crate::stop::Stop;
use crate::turn::{Turn, Turns};
use crate::unverified::{self, SinceBaseline};
use crate::wishes::{self, Holds};
use crate::{journal, waiver};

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
    if state::current_run().is_some() {
        return Ok(Answer::silent());
    }
    if hook.event.agent.is_main() {
        hook.notices.on_error(follow_api_errors(hook));
    }
    // Also where the main thread is not gated, since its subagents may be.
    if let EventKind::Prompt(prompt) = &hook.event.kind {
        hook.notices.on_error(wishes::hear(&hook.event.session, prompt, &hook.notices));
    }
    if !is_gated(hook) {
        return Ok(Answer::silent());
    }
    match &hook.event.kind {
        EventKind::SessionStart { compacted: false }
        | EventKind::SubagentStart
        | EventKind::WakeUp => begin(hook, None),
        EventKind::Prompt(prompt) => begin(hook, Some(prompt)),
        EventKind::Finish(finish) if finish.what != Finishing::WaitingTurn => {
            let tell =
                |error| Answer::silent().tell_person(unjudged(hook.project.as_ref(), &error));
            Ok(end(hook, finish).unwrap_or_else(tell))
        }
        EventKind::Interrupted | EventKind::ApiError(_) => {
            break_off(hook).map(|()| Answer::silent())
        }
        _ => Ok(Answer::silent()),
    }
}

/// Why nothing may be run for this turn, if the person has said so. It follows a check's name.
///
/// Such work shows as unverified, and no other session answers for it.
fn excuse(hook: &Hook, project: &Project) -> Result<Option<String>> {
    let pause = state::pause::until(&project.root, Paused::Everything, &hook.notices);
    Ok(pause.map(|_| "did not run during a pause".into()))
}

/// Whether the person holds back a check that this turn's stop would run.
fn is_held(hook: &Hook, project: &Project) -> Result<bool> {
    let Ok(config) = project.config() else { return Ok(false) };
    Ok(Holds::of(project, &hook.event.session, &config.checks)?.at_stops(&config.checks).is_some())
}

/// Nobody may be there to see that an API error ended the turn. It waits until the work goes on.
fn follow_api_errors(hook: &Hook) -> Result<()> {
    let Some(project) = &hook.project else { return Ok(()) };
    match &hook.event.kind {
        EventKind::ApiError(message) if hook.is_first() => {
            let reason = format!("An API error ended the turn: {}", text::one_line(message, 300));
            hook.log(Entry::new(hook.name, log::Kind::NotDone, &reason));
            let turns = Turns::of(&hook.event.session, "", &hook.notices)?;
            let prompt = hook.notices.on_error(turns.prompts()).unwrap_or_default().pop();
            let goal = text::clip(&prompt.unwrap_or_default(), 2_000).into_owned();
            let next_step = "Once the API answers again, resume the session. \
                Until then, `tenter check` shows how the work stands.";
            Handover { reason, goal, failures: Vec::new(), next_step: next_step.into() }
                .leave(project, BROKEN_OFF_KEY);
            Ok(())
        }
        EventKind::Prompt(_) | EventKind::Finish(_) => handover::settle(project, BROKEN_OFF_KEY),
        _ => Ok(()),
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
        hook.notices.on_error(turns.hear(prompt));
    }
    let mut is_excused = false;
    for project in &projects {
        // A fault in one project must not leave the others without a start.
        let head = hook.notices.on_error(begin_in(project, &turns, prompt)).flatten();
        let is_here = hook.project.as_ref().is_some_and(|here| here.root == project.root);
        if is_here && let Some(prompt) = prompt {
            journal::note_prompt(project, &turns.actor(), prompt, head.as_deref());
        }
        is_excused |= excuse(hook, project)?.is_some() || is_held(hook, project)?;
    }
    if hook.event.agent.is_main() {
        OpenTurn::begin(&hook.event.session, is_excused, &hook.notices)?;
    }
    let untold = match prompt {
        Some(_) => waiver::take_untold(&hook.event.session, &hook.notices)?,
        None => None,
    };
    Ok(untold.into_iter().fold(Answer::silent(), Answer::tell_agent))
}

/// The baseline comes first, since it needs no config. Returns the commit that is checked out.
fn begin_in(project: &Project, turns: &Turns, prompt: Option<&str>) -> Result<Option<String>> {
    let tree = Tree::open(&project.root, &project.notices)?;
    let now = tree.snapshot()?;
    excuse_open_turns(project, &tree, &now)?;
    let unverified = unverified::catch_up(project, &tree, &now)?;
    // A question has its answer now. Unverified work waits on.
    if prompt.is_some() && unverified.is_none() {
        handover::settle(project, WAITING_KEY)?;
    }
    let has_excused = last_verdict(project)?.is_some_and(|record| !record.excused.is_empty());
    turns.begin(project, &now, unverified.is_some() || has_excused)?;
    Ok(now.head().map(String::from))
}

/// A turn that was excused may have ended without a stop.
fn excuse_open_turns(project: &Project, tree: &Tree, now: &Snapshot) -> Result<()> {
    let since = SinceBaseline::read(project, tree)?;
    let sessions: BTreeSet<_> = since.agents().map(|agent| &agent.session).collect();
    for session in sessions {
        if OpenTurn::of(session, &project.notices)?.is_some_and(|turn| turn.is_excused) {
            let files = unverified::excuse(project, tree, now, session)?;
            Record::excuse(project, files, &tree.fingerprint(now)?)?;
        }
    }
    Ok(())
}

/// The turn ends without a stop. Its changes stay unverified, whether or not this is heard of.
fn break_off(hook: &Hook) -> Result<()> {
    let session = &hook.event.session;
    let turn = OpenTurn::of(session, &hook.notices)?;
    // An excuse has to stay until the next turn reads it.
    if hook.event.agent.is_main() && turn.is_some_and(|turn| !turn.is_excused) {
        OpenTurn::end(session, &hook.notices)?;
    }
    Ok(())
}

fn end(hook: &Hook, finish: &Finish) -> Result<Answer> {
    let turns = Turns::of(&hook.event.session, &hook.event.agent.id, &hook.notices)?;
    let began = Instant::now();
    let all = turns_in_play(hook, &turns)?;
    let mut answer = Answer::silent();
    if all.is_empty() || !hook.is_first() {
        return Ok(answer);
    }
    for turn in all {
        let project = Project::at(&turn.root, &hook.notices);
        let decided = turn.gate(&turns).and_then(|gate| {
            let excuse = excuse(hook, &project)?;
            let mut stop =
                Stop { hook, finish, gate, turns: &turns, turn, excuse, told: Vec::new() };
            Ok((stop.decide(DEADLINE.saturating_sub(began.elapsed()))?, stop.told))
        });
        match decided {
            Ok((block, told)) => {
                for line in told {
                    answer = answer.tell_person(format!("Tenterhooks: {line}"));
                }
                if let Some(reason) = block {
                    return Ok(Answer { for_person: answer.for_person, ..Answer::block(reason) });
                }
            }
            Err(error) => answer = answer.tell_person(unjudged(Some(&project), &error)),
        }
    }
    if finish.what == Finishing::Turn {
        hook.notices.on_error(OpenTurn::end(&hook.event.session, &hook.notices));
        if let Some(project) = &hook.project {
            journal::note_turns_end(project, &turns.actor());
        }
    }
    Ok(answer)
}

/// The stop goes through. Returns what the person is told, at every such stop.
fn unjudged(project: Option<&Project>, error: &anyhow::Error) -> String {
    let error = format!("{error:#}");
    if let Some(project) = project {
        let summary = format!("the gate failed: {error}");
        project.notices.on_error(Record::note(project, Progress::Unverified, &summary, None));
    }
    let error = text::sentence(error);
    format!("Tenterhooks: The work is not verified: {error} Run `tenter check`.")
}

/// One for each project that the turn started in, moved to or wrote in.
fn turns_in_play(hook: &Hook, turns: &Turns) -> Result<Vec<Turn>> {
    let mut all = turns.all()?;
    let since = all.iter().map(|turn| turn.began).min();
    let calls = turns.writes_since(since.unwrap_or(Timestamp::UNIX_EPOCH))?;
    let gap = hook.project.as_ref().and_then(gap::since);
    let Some(first) = calls.first().map(|call| call.time).or(gap) else {
        return Ok(all);
    };
    let folders: BTreeSet<_> = calls.iter().flat_map(|call| &call.projects).collect();
    for project in folders
        .into_iter()
        .filter_map(|folder| Project::find(folder, &hook.notices))
        .chain(hook.project.clone())
    {
        if !all.iter().any(|turn| turn.is_in(&project)) {
            all.push(Turn::joined_late(&project, since.unwrap_or(first))?);
        }
    }
    Ok(all)
}
