//! One moment in an agent's session.

use std::path::PathBuf;

use crate::call::Call;
use crate::outcome::{EndedTask, FinishedCall, Report, ShellOutcome};

#[derive(Clone, Debug)]
pub struct Event {
    pub session: String,
    pub cwd: PathBuf,
    pub agent: Agent,
    pub kind: EventKind,
}

#[derive(Clone, Debug, Default)]
pub struct Agent {
    /// Empty for the session's main agent.
    pub id: String,
    /// The name that it runs under, such as `reviewer`, which may give it a role. Often empty.
    pub name: String,
}

impl Agent {
    pub fn is_main(&self) -> bool {
        self.id.is_empty()
    }
}

#[derive(Clone, Debug)]
pub enum EventKind {
    /// A session begins, is resumed, or goes on with its context compacted.
    SessionStart {
        compacted: bool,
    },
    /// A person spoke, which starts a turn.
    Prompt(String),
    /// A schedule woke the agent. Nobody spoke, and nobody need be there.
    WakeUp,
    /// The agent is woken because work in the background has ended.
    BackgroundEnded {
        tasks: Vec<EndedTask>,
        report: Report,
    },
    BeforeCall {
        call: Call,
        oversight: Oversight,
    },
    AfterShell {
        command: String,
        outcome: ShellOutcome,
    },
    /// Every call of one model turn, refused ones included.
    AfterBatch(Vec<FinishedCall>),
    /// The person broke off the turn, perhaps in the middle of a call.
    Interrupted,
    /// An error of the model's API ended the turn. Its message may say when a limit resets.
    ApiError(String),
    SubagentStart,
    /// The agent tries to finish something.
    Finish(Finish),
    SettingsChanged {
        file: PathBuf,
        scope: Option<SettingsScope>,
    },
    /// Nothing that a judge cares about.
    Other,
}

impl EventKind {
    /// Whether refusing it would keep the agent from starting at all.
    pub fn is_start(&self) -> bool {
        matches!(
            self,
            Self::SessionStart { .. }
                | Self::Prompt(_)
                | Self::WakeUp
                | Self::BackgroundEnded { .. }
        )
    }
}

/// Whether a question about a call would get an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oversight {
    /// Questions are part of this session: a person answers, or the client refuses the call.
    Asks,
    /// A person started it hands-off and may have left, so a question could hang it.
    MayHaveLeft,
    Nobody,
}

#[derive(Clone, Debug)]
pub struct Finish {
    pub what: Finishing,
    /// The agent's last message.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finishing {
    Turn,
    /// A turn that stops while its subagents still work. Their end wakes it, and it stops again.
    WaitingTurn,
    Subagent,
    /// An entry in the client's own task list.
    Task,
    /// A structured answer is handed in. These are its texts.
    Answer(Vec<String>),
}

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingsScope {
    Project,
    /// The project's, on this machine alone.
    Local,
    User,
}
