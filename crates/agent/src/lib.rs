//! All that the judges know of any client: an [`Event`] comes in, perhaps about a [`Call`] of a
//! [`Tool`], and an [`Answer`] goes out. These are plain data. The `clients` crate reads and writes
//! each client's own spelling of them.

mod answer;
mod call;
mod event;
mod outcome;

pub use answer::{Answer, Decision, QUESTION_OPENING, Reply};
pub use call::{
    Action, Call, Edit, NewText, Other, Purpose, Read, Replacement, Request, Search, Shell, Tool,
};
pub use event::{Agent, Event, EventKind, Finish, Finishing, Oversight, SettingsScope};
pub use outcome::{CallResult, EndedTask, Exit, FinishedCall, Report, ShellOutcome};
