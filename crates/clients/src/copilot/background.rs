//! Commands that go on after their call has returned, as one does that takes over 30 seconds.
//!
//! If the agent asks after such a command, a hook sees its end. Otherwise the client fetches the
//! result by itself and tells no hook, so it is looked for in the transcript.

use std::cell::LazyCell;
use std::path::PathBuf;

use agent::{EndedTask, EventKind, Exit, Report};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use state::State;

use super::payload::Payload;
use super::results::{Ended, ShellResult};
use super::session::Session;
use super::transcript::{self, Transcript};
use crate::open_calls::{OpenCall, OpenCalls};

/// Those of one agent.
pub struct Background<'a> {
    session: &'a Session,
    running: OpenCalls,
    results: State,
}

#[derive(Serialize, Deserialize)]
struct Ending {
    exit_code: Option<i32>,
}

impl<'a> Background<'a> {
    pub fn of(payload: &Payload, session: &'a Session) -> Result<Self> {
        let owner = format!("shells-{}", payload.agent_id);
        let running = OpenCalls::of(&session.id, &owner, session.state.notices())?;
        Ok(Self { session, running, results: session.state.folder("shells") })
    }

    /// Returns the file that will hold the call's output once it has ended.
    pub fn follow(&self, call: &str, shell: &str) -> Result<PathBuf> {
        self.running.open(call, shell.into())?;
        Ok(self.results.path(&output_file(call)))
    }

    /// `latest` is the result that this input brings, if any.
    pub fn ended(&self, input: &str, latest: &str) -> Result<Option<EventKind>> {
        let transcript =
            LazyCell::new(|| Transcript::read(&self.session.transcript(), transcript::RECENT));
        let has_ended = |open: &OpenCall| {
            // The oldest, since a later command may have been given the same shell.
            let results = transcript.results_since(open.began);
            let mut results = results.iter().map(String::as_str).chain([latest]);
            results.any(|result| self.keep_if_end_of(open, result))
        };
        let mut tasks = Vec::new();
        for OpenCall { input: call, .. } in self.running.before(input, has_ended)?.ended {
            let ending = self.results.read_json::<Ending>(&ending_file(&call))?;
            let exit = ending.and_then(|ending| ending.exit_code).map_or(Exit::Unknown, Exit::Code);
            tasks.push(EndedTask { task: call.clone(), call, exit });
        }
        let report = Report { text: String::new(), is_blank: false };
        Ok((!tasks.is_empty()).then_some(EventKind::BackgroundEnded { tasks, report }))
    }

    fn keep_if_end_of(&self, open: &OpenCall, result: &str) -> bool {
        match ShellResult::read(result) {
            ShellResult::Ended(ended) if open.call == ended.shell => {
                self.results.notices().on_error(self.keep(&open.input, &ended));
                true
            }
            _ => false,
        }
    }

    fn keep(&self, call: &str, ended: &Ended) -> Result<()> {
        let output = match &ended.saved_in {
            Some(file) => state::read_regular(file, u64::MAX)
                .unwrap_or_else(|_| format!("{}{}", ended.output, text::cut_mark("more")).into()),
            None => ended.output.into(),
        };
        self.results.write(&output_file(call), output)?;
        let exit_code = match ended.exit {
            Exit::Code(code) => Some(code),
            Exit::TimedOut | Exit::Unknown => None,
        };
        self.results.write_json(&ending_file(call), &Ending { exit_code })
    }
}

fn output_file(call: &str) -> String {
    format!("{call}.log")
}

fn ending_file(call: &str) -> String {
    format!("{call}.json")
}
