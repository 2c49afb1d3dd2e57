//! A hook's `main`: its arguments, its input, its faults and its one answer.

use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;
use std::rc::Rc;

use agent::{Answer, Decision, Reply};
use anyhow::Result;
use clients::Received;
use state::Notices;
use state::pause::{self, Paused};

use crate::hook::{Hook, Input};
use crate::wiring::Wiring;

/// Far above the largest file that a model can write in one call.
const LARGEST_EVENT: u64 = 64 << 20;

type Judge = fn(&Hook) -> Result<Answer>;
type WhenPaused = fn(&Hook, Judge) -> Result<Answer>;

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

impl OnFault {
    /// For a fault that leaves no answer to spell.
    fn reply(self, message: String) -> Reply {
        match self {
            Self::Block => Reply { stderr: message + "\n", exit_code: 2, ..Reply::default() },
            Self::Report => clients::report_fault(message),
        }
    }
}

impl Binary {
    /// The whole of a hook's `main`. Nothing else may write to stdout: a stray line voids a deny.
    pub fn run(self, judge: Judge) -> ExitCode {
        // Turns are still noted during a pause, which may end in the middle of one.
        self.run_with(judge, |hook, judge| {
            if hook.event.kind.is_start() { judge(hook) } else { Ok(Answer::silent()) }
        })
    }

    /// Like `run`, for a hook whose work goes on during a pause, without a word.
    pub fn run_through_pauses(self, judge: Judge) -> ExitCode {
        self.run_with(judge, |hook, judge| judge(hook).map(|_| Answer::silent()))
    }

    fn run_with(self, judge: Judge, when_paused: WhenPaused) -> ExitCode {
        deliver(&self.reply(judge, when_paused)).into()
    }

    fn reply(&self, judge: Judge, when_paused: WhenPaused) -> Reply {
        let Self { name, about, on_fault } = self;
        let arguments = std::env::args_os().skip(1);
        let arguments: Vec<_> = arguments.map(|word| word.to_string_lossy().into_owned()).collect();
        let say = |stdout| Reply { stdout, ..Reply::default() };
        if matches!(&arguments[..], [flag] if flag == "--version" || flag == "-V") {
            return say(format!("{name} {}\n", env!("CARGO_PKG_VERSION")));
        }
        if !Wiring::is_spelt_by(&arguments) || io::stdin().is_terminal() {
            return say(format!(
                "{name}: {about}\n\nA Tenterhooks hook: the agent's client runs it with an event \
                 on stdin.\n`tenter init` wires it into a project, and `tenter doctor` shows that \
                 it works.\n"
            ));
        }
        self.reply_to_stdin(&arguments, judge, when_paused)
            .unwrap_or_else(|error| on_fault.reply(format!("{name}: {error:#}")))
    }

    fn reply_to_stdin(
        &self,
        arguments: &[String],
        judge: Judge,
        when_paused: WhenPaused,
    ) -> Result<Reply> {
        let notices = Notices::default();
        let payload = read_stdin()?;
        let Wiring { wired_by, client } = Wiring::read(arguments)?;
        let Received { events, origin } = clients::receive(&payload, client, &notices)?;
        // Where a session started depends on its client, which is known only now.
        project::trust::act_as_hook(client.unwrap_or_default(), wired_by.is_empty());
        let input = Rc::new(Input { payload, origin, wired_by });
        let mut answer = Answer::silent();
        for event in events {
            let hook = Hook::new(self.name, event, Rc::clone(&input), notices.clone())?;
            // A guard's refusal must not depend on what its twin did.
            let may_leave_to_twin =
                self.on_fault == OnFault::Report && input.origin.runs_hooks_in_turn();
            if !may_leave_to_twin || hook.is_first() {
                answer = answer.and(self.answer(&hook, judge, when_paused));
            }
        }
        Ok(input.origin.reply(printable(answer)))
    }

    fn answer(&self, hook: &Hook, judge: Judge, when_paused: WhenPaused) -> Answer {
        let is_start = hook.event.kind.is_start();
        // A fault of ours must not refuse the person's own prompt.
        let on_fault = if is_start { OnFault::Report } else { self.on_fault };
        exit_on_panic(self.name, on_fault);
        // A pause is for the person's own session. The guards are all that holds a routine's agent.
        let paused = match state::current_run() {
            Some(_) => None,
            None => pause::until(&hook.event.cwd, Paused::Everything, &hook.notices),
        };
        if let Some(until) = paused {
            hook.notices.add(format!(
                "Paused until {}: nothing is guarded or checked. `tenter pause 0` ends the pause.",
                until.strftime("%H:%M UTC")
            ));
        }
        let judged = if paused.is_some() { when_paused(hook, judge) } else { judge(hook) };
        let mut answer = judged.unwrap_or_else(|fault| {
            hook.notices.add(format!("{} failed: {fault:#}", self.name));
            match on_fault {
                OnFault::Block => Answer::block(format!(
                    "{} could not judge this call ({fault:#}). Tell the person.",
                    self.name
                )),
                OnFault::Report => Answer::silent(),
            }
        });
        for notice in hook.notices.take() {
            if hook.is_news(&notice) {
                answer = answer.tell_person(format!("Tenterhooks: {notice}"));
            }
        }
        answer
    }
}

fn printable(mut answer: Answer) -> Answer {
    let reason = answer.decision.as_mut().map(|decision| match decision {
        Decision::Ask(reason) | Decision::Block(reason) | Decision::Halt(reason) => reason,
    });
    for message in answer.for_person.iter_mut().chain(reason) {
        *message = text::printable(message).into_owned();
    }
    answer
}

/// Returns the exit code.
fn deliver(reply: &Reply) -> u8 {
    // If the client has gone, nobody is left to tell.
    let _ = io::stdout().write_all(reply.stdout.as_bytes());
    let _ = io::stderr().write_all(reply.stderr.as_bytes());
    reply.exit_code
}

fn exit_on_panic(name: &'static str, on_fault: OnFault) {
    std::panic::set_hook(Box::new(move |panic| {
        let message = format!("{name} crashed, which is a bug in Tenterhooks: {panic}");
        std::process::exit(deliver(&on_fault.reply(message)).into());
    }));
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::with_capacity(8 << 10);
    io::stdin().take(LARGEST_EVENT + 1).read_to_end(&mut bytes)?;
    anyhow::ensure!(
        bytes.len() as u64 <= LARGEST_EVENT,
        "the event is over the limit of {} MB",
        LARGEST_EVENT >> 20
    );
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
