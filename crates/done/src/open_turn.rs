//! What other sessions need to know of a turn that has begun and not ended. A crash sends no event,
//! so this is written when the turn begins.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::time::{self, Timestamp};
use state::{Notices, State};
use timeline::Session;

const FILE: &str = "open-turn.json";
/// A halted turn sends no event either, and its client lives on.
const LONGEST_SILENCE: Duration = Duration::from_secs(15 * 60);

#[derive(Serialize, Deserialize)]
pub struct OpenTurn {
    session: String,
    pub began: Timestamp,
    /// The process of its client.
    client: Option<u32>,
    /// The person has said that its work is not to be checked.
    pub is_excused: bool,
}

impl OpenTurn {
    pub fn begin(session: &str, is_excused: bool, notices: &Notices) -> Result<()> {
        let client = clients::calling_process();
        let turn = Self { session: session.into(), began: time::now(), client, is_excused };
        folder(session, notices)?.write_json(FILE, &turn)
    }

    pub fn end(session: &str, notices: &Notices) -> Result<()> {
        folder(session, notices)?.remove(FILE)
    }

    pub fn of(session: &str, notices: &Notices) -> Result<Option<Self>> {
        folder(session, notices)?.read_json(FILE)
    }

    /// Whether its agent is still at work, in a client other than the one that asks.
    pub fn goes_on_elsewhere(&self, notices: &Notices) -> Result<bool> {
        let is_another_client =
            |client| Some(client) != clients::calling_process() && process::exists(client);
        if !self.client.is_some_and(is_another_client) {
            return Ok(false);
        }
        let lately = time::now() - LONGEST_SILENCE;
        Ok(!Session::of(&self.session, notices)?.calls_since(lately)?.is_empty())
    }
}

fn folder(session: &str, notices: &Notices) -> Result<State> {
    Ok(State::of_user(notices)?.session(session))
}
