//! Which client a session ran in, so that a report can say how to go on with it.

use agent::EventKind;
use anyhow::Result;
use state::{Notices, State};

use crate::client::Client;
use crate::dialect::Received;

/// In the session's folder. The default client has none.
const FILE: &str = "client";

pub fn note(client: Client, received: &Received, notices: &Notices) -> Result<()> {
    let mut events = received.events.iter().map(|received| &received.event);
    match events.find(|event| matches!(event.kind, EventKind::Prompt(_))) {
        Some(prompt) if client != Client::default() => {
            State::of_user(notices)?.session(&prompt.session).write(FILE, client.to_string())
        }
        _ => Ok(()),
    }
}

/// The command with which a person goes on with a session.
pub fn resume_command(session: &str) -> String {
    client_of(session).unwrap_or_default().resume_command(session)
}

fn client_of(session: &str) -> Option<Client> {
    let noted = State::of_user(&Notices::default()).ok()?.session(session).read(FILE).ok()??;
    str::from_utf8(&noted).ok()?.parse().ok()
}
