//! A halt, in a client that no answer can halt: each further call is refused, and the stop is let
//! through unjudged, until the person speaks again.
//!
//! A client that cannot ask needs nothing like this. It gives each call `Oversight::Nobody`, and the
//! guards then deny it with the safe alternative.

use std::borrow::Cow;
use std::path::Path;

use agent::{Agent, Answer, CallResult, Decision, Event, EventKind, FinishedCall, Reply};
use anyhow::Result;
use state::{Notices, State};

use crate::dialect::{Origin, Received};

/// In the session's folder. It holds the reason for each agent that is halted.
const FOLDER: &str = "refusing";
const MAIN_AGENT: &str = "main";
const ORDER: &str = "Every further call will be refused. End your turn now, and say what is done \
    and what is not.";

/// Makes halts work by refusal. The origin of `received` is then never given a `Decision::Halt`.
pub fn by_refusing(mut received: Received, notices: &Notices) -> Received {
    let Some(last) = received.events.last().map(|last| &last.event) else { return received };
    let Some(halts) = notices.on_error(Halts::of(last, notices)) else { return received };
    let is_before_call = matches!(last.kind, EventKind::BeforeCall { .. });
    if matches!(last.kind, EventKind::Prompt(_)) {
        notices.on_error(halts.lift());
    }
    let standing = notices.on_error(halts.standing()).flatten();
    if standing.is_some() {
        received.events.retain(|received| !is_prevented_by_a_halt(&received.event.kind));
    }
    let origin = Refusing { client: received.origin, halts, standing, is_before_call };
    Received { events: received.events, origin: Box::new(origin) }
}

/// Why this agent of a session is halted, if it is.
pub fn standing(session: &State, agent: &Agent) -> Result<Option<String>> {
    Halts { session: session.clone(), agent: agent.clone() }.standing()
}

/// The calls that were under way still end, but nothing else would have happened.
fn is_prevented_by_a_halt(kind: &EventKind) -> bool {
    let is_refused = |call: &FinishedCall| matches!(call.result, CallResult::Refused(_));
    match kind {
        EventKind::BeforeCall { .. } | EventKind::Finish(_) => true,
        EventKind::AfterBatch(calls) => calls.iter().any(is_refused),
        _ => false,
    }
}

struct Halts {
    session: State,
    agent: Agent,
}

impl Halts {
    fn of(event: &Event, notices: &Notices) -> Result<Self> {
        let session = State::of_user(notices)?.session(&event.session);
        Ok(Self { session, agent: event.agent.clone() })
    }

    fn own_file(&self) -> Cow<'_, str> {
        if self.agent.is_main() { MAIN_AGENT.into() } else { text::file_name(&self.agent.id) }
    }

    /// The main agent's halt ends the work of its subagents too.
    fn standing(&self) -> Result<Option<String>> {
        let folder = self.session.folder(FOLDER);
        let reason = folder.read(MAIN_AGENT)?.or(folder.read(&self.own_file())?);
        Ok(reason.map(|reason| String::from_utf8_lossy(&reason).into_owned()))
    }

    fn impose(&self, reason: &str) -> Result<()> {
        self.session.folder(FOLDER).write(&self.own_file(), reason)
    }

    fn lift(&self) -> Result<()> {
        self.session.remove(FOLDER)
    }
}

struct Refusing {
    client: Box<dyn Origin>,
    halts: Halts,
    standing: Option<String>,
    is_before_call: bool,
}

impl Origin for Refusing {
    fn reply(&self, mut answer: Answer) -> Reply {
        let reason = match answer.decision.take() {
            Some(Decision::Halt(reason)) => {
                if let Err(error) = self.halts.impose(&reason) {
                    answer = answer.tell_person(format!("Tenterhooks: {error:#}"));
                }
                Some(reason)
            }
            decision => {
                answer.decision = decision;
                self.standing.clone().filter(|_| self.is_before_call)
            }
        };
        match reason.map(|reason| format!("{reason}\n{ORDER}")) {
            Some(order) if self.is_before_call => answer.decision = Some(Decision::Block(order)),
            Some(order) => answer.for_agent.push(order),
            None => {}
        }
        self.client.reply(answer)
    }

    fn copies(&self, binary: &str, wired_by: &str, cwd: &Path) -> usize {
        self.client.copies(binary, wired_by, cwd)
    }

    fn runs_hooks_in_turn(&self) -> bool {
        self.client.runs_hooks_in_turn()
    }
}
