//! The life of a hook's process: read the event, call the library, print the one answer.

use std::cell::OnceCell;
use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use protocol::{Answer, Event, EventName, Reply};
use serde::{Deserialize, Serialize};

use crate::{Project, State, notices, pause, text};

/// Far above the largest file that a model can write in one call.
const LARGEST_EVENT: u64 = 64 << 20;
/// A copy of a hook that is wired twice runs at the same moment, so its twin is among the last few records.
const RECENT_SIGHTINGS: u64 = 2 << 10;

/// What a fault of the hook's own does to the agent's work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnFault {
    Block,
    /// Tell the person and let the work go on.
    Report,
}

pub struct Binary {
    pub name: &'static str,
    pub about: &'static str,
    pub on_fault: OnFault,
}

/// One event, with what is known of where it happened.
pub struct Hook {
    pub name: &'static str,
    pub event: Event,
    pub project: Option<Project>,
    payload: String,
    /// Which settings file started this process: `--wired user`, `--wired local`, or neither.
    wired_by: String,
    first: OnceCell<bool>,
}

#[derive(Serialize, Deserialize)]
struct Sighting {
    event: String,
    by: String,
}

impl Hook {
    pub fn new(name: &'static str, payload: String, wired_by: String) -> Result<Self> {
        let mut event = Event::parse(&payload).context("stdin is not a Claude Code event")?;
        if !event.cwd.is_absolute() {
            event.cwd = std::env::current_dir()?.join(&event.cwd);
        }
        Ok(Self {
            name,
            project: Project::find(&event.cwd),
            event,
            payload,
            wired_by,
            first: OnceCell::new(),
        })
    }

    /// This session's folder in the user's state directory, which exists with or without a project.
    pub fn session(&self) -> Result<State> {
        Ok(State::of_user()?.session(&self.event.session_id))
    }

    /// Whether the settings that a ConfigChange calls `source` are those that started this process.
    pub fn is_wired_by(&self, source: &str) -> bool {
        source.strip_suffix("_settings")
            == Some(if self.wired_by.is_empty() {
                "project"
            } else {
                &self.wired_by
            })
    }

    /// False if the same hook, wired by another settings file, has this event too. Ask just before counting,
    /// logging or saying something, since it costs an append. A guard's refusal must not depend on it.
    pub fn is_first(&self) -> bool {
        *self.first.get_or_init(|| self.claim().unwrap_or(true))
    }

    fn claim(&self) -> Result<bool> {
        let Event {
            name,
            tool_use_id,
            tool_calls,
            ..
        } = &self.event;
        let call = tool_calls
            .first()
            .map_or(tool_use_id, |call| &call.tool_use_id);
        let event = text::digest(if call.is_empty() {
            self.payload.clone()
        } else {
            format!("{name:?}{call}")
        });
        self.session()?
            .journal(&format!("{}.seen", self.name))
            .extend(RECENT_SIGHTINGS, |mut seen: Vec<Sighting>| {
                seen.retain(|sighting| sighting.event == event);
                // Two stops can be alike to the byte, so an event without an id is new unless another copy is ahead.
                let times = |by: &str| seen.iter().filter(|sighting| sighting.by == by).count();
                let ahead =
                    |other: &Sighting| !call.is_empty() || times(&other.by) > times(&self.wired_by);
                let first = !seen.iter().any(ahead);
                (
                    vec![Sighting {
                        event,
                        by: self.wired_by.clone(),
                    }],
                    first,
                )
            })
    }

    /// True the first time in a session that any hook has this to say.
    pub fn is_news(&self, notice: &str) -> bool {
        let event = text::digest(notice);
        let tell = |told: Vec<Sighting>| match told.iter().any(|earlier| earlier.event == event) {
            true => (Vec::new(), false),
            false => (
                vec![Sighting {
                    event,
                    by: self.name.into(),
                }],
                true,
            ),
        };
        self.session()
            .and_then(|session| session.journal("told").extend(u64::MAX, tell))
            .unwrap_or(true)
    }

    fn answer(&self, on_fault: OnFault, handle: fn(&Hook) -> Result<Answer>) -> Answer {
        let starts = matches!(
            self.event.name,
            EventName::SessionStart | EventName::UserPromptSubmit
        );
        // A crash here must not refuse the person's own prompt.
        exit_on_panic(
            self.name,
            if on_fault == OnFault::Block && !starts {
                2
            } else {
                1
            },
        );
        let paused = pause::until(&self.event.cwd);
        if let Some(until) = paused {
            let clock = until.strftime("%H:%M UTC");
            notices::add(format!(
                "Paused until {clock}: nothing is guarded or checked. `tenter pause 0` ends the pause."
            ));
        }
        // Turns are still noted during a pause, which may end in the middle of one.
        let handled = if paused.is_some() && !starts {
            Ok(Answer::silent())
        } else {
            handle(self)
        };
        let answer = handled.unwrap_or_else(|fault| {
            notices::add(format!("{} failed: {fault:#}", self.name));
            match on_fault == OnFault::Block && !starts {
                true => Answer::block(format!(
                    "{} could not judge this call ({fault:#}). Tell the person.",
                    self.name
                )),
                false => Answer::silent(),
            }
        });
        let news = notices::take()
            .into_iter()
            .filter(|notice| self.is_news(notice));
        news.fold(answer, |answer, notice| {
            answer.tell_person(format!("Tenterhooks: {notice}"))
        })
    }
}

impl Binary {
    /// The whole of a hook's `main`. Nothing else may write to stdout: a stray line voids a deny.
    pub fn run(self, handle: fn(&Hook) -> Result<Answer>) -> ExitCode {
        let Self {
            name,
            about,
            on_fault,
        } = self;
        let failure_code = if on_fault == OnFault::Block { 2 } else { 1 };
        let arguments: Vec<_> = std::env::args_os()
            .skip(1)
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        let say = |stdout| Reply {
            stdout,
            ..Reply::default()
        };
        let reply = match &arguments[..] {
            [flag] if flag == "--version" || flag == "-V" => {
                say(format!("{name} {}\n", env!("CARGO_PKG_VERSION")))
            }
            words
                if words.first().is_some_and(|flag| flag != "--wired")
                    || io::stdin().is_terminal() =>
            {
                say(format!(
                    "{name}: {about}\n\nA Tenterhooks hook: Claude Code runs it with an event on stdin.\n\
                 `tenter init` wires it into a project, and `tenter doctor` shows that it works.\n"
                ))
            }
            words => {
                match read_stdin().and_then(|json| {
                    Hook::new(name, json, words.get(1).cloned().unwrap_or_default())
                }) {
                    Ok(hook) => printable(hook.answer(on_fault, handle)).reply(hook.event.name),
                    Err(error) => Reply {
                        stderr: format!("{name}: {error:#}\n"),
                        exit_code: failure_code,
                        ..Reply::default()
                    },
                }
            }
        };
        // If the client has gone, nobody is left to tell.
        let _ = io::stdout().write_all(reply.stdout.as_bytes());
        let _ = io::stderr().write_all(reply.stderr.as_bytes());
        reply.exit_code.into()
    }
}

fn exit_on_panic(name: &'static str, code: i32) {
    std::panic::set_hook(Box::new(move |panic| {
        let _ = writeln!(
            io::stderr(),
            "{name} crashed, which is a bug in Tenterhooks: {panic}"
        );
        std::process::exit(code);
    }));
}

fn printable(mut answer: Answer) -> Answer {
    use protocol::Decision::{Ask, Block, Halt};
    let reason = answer
        .decision
        .as_mut()
        .map(|(Ask(reason) | Block(reason) | Halt(reason))| reason);
    for message in answer.for_person.iter_mut().chain(reason) {
        *message = text::printable(message).into_owned();
    }
    answer
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::with_capacity(8 << 10);
    io::stdin()
        .take(LARGEST_EVENT + 1)
        .read_to_end(&mut bytes)?;
    anyhow::ensure!(
        bytes.len() as u64 <= LARGEST_EVENT,
        "the event is over the limit of {} MB",
        LARGEST_EVENT >> 20
    );
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
