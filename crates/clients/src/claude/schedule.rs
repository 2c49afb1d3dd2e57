//! Telling a scheduled prompt from a person's.
//!
//! Both arrive as the same event, which seldom says where it came from. So the prompts that are
//! scheduled are noted beforehand, from the call that schedules one and from the list in each stop.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::{Notices, State};
use text::listed;

use super::payload::{EventName, Payload};

const FILE: &str = "scheduled.json";
const SCHEDULING_TOOLS: &str = "CronCreate ScheduleWakeup";
const MACHINE_SOURCES: &str = "system loop_wakeup schedule_wakeup poll_event";
/// A stop may list only the start of a long prompt.
const COMPARED_LETTERS: usize = 200;

#[derive(Default, Serialize, Deserialize)]
struct Scheduled {
    digests: BTreeSet<String>,
}

pub fn note(payload: &Payload, notices: &Notices) -> Result<()> {
    match payload.name {
        EventName::PreToolUse if listed(SCHEDULING_TOOLS, &payload.tool_name) => {
            let prompt = payload.tool_input["prompt"].as_str().map(digest);
            session(payload, notices)?
                .update_json(FILE, |scheduled: &mut Scheduled| scheduled.digests.extend(prompt))
        }
        EventName::Stop if !payload.session_crons.is_empty() || has_notes(payload, notices) => {
            let digests = payload.session_crons.iter().map(|cron| digest(&cron.prompt)).collect();
            session(payload, notices)?.write_json(FILE, &Scheduled { digests })
        }
        _ => Ok(()),
    }
}

pub fn is_wake_up(payload: &Payload, notices: &Notices) -> bool {
    if !payload.source.is_empty() {
        return listed(MACHINE_SOURCES, &payload.source);
    }
    let scheduled = session(payload, notices).and_then(|state| state.read_json::<Scheduled>(FILE));
    matches!(scheduled, Ok(Some(scheduled)) if scheduled.digests.contains(&digest(&payload.prompt)))
}

fn has_notes(payload: &Payload, notices: &Notices) -> bool {
    session(payload, notices).is_ok_and(|session| session.age(FILE).is_some())
}

fn session(payload: &Payload, notices: &Notices) -> Result<State> {
    Ok(State::of_user(notices)?.session(&payload.session_id))
}

fn digest(prompt: &str) -> String {
    text::digest(prompt.trim().chars().take(COMPARED_LETTERS).collect::<String>())
}
