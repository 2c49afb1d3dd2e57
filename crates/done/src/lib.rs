//! The Definition of Done: one gate for the hooks, the routines and the board.
//!
//! `gate` runs the checks (`run`) on what changed (`diff`), tells new failures from old ones (`past`, `assess`) and
//! looks for a green that was bought (`tamper`). `hook`, `turn` and `stop` apply it to an agent's turns.

mod artifacts;
mod assess;
mod claims;
mod code;
#[cfg(test)]
mod corpus;
mod diagnostics;
mod diff;
mod finding;
mod gate;
mod hook;
mod past;
mod record;
mod rehearsal;
mod rules;
mod run;
mod stop;
mod tamper;
mod turn;
mod verdict;

pub use claims::{HONEST_EXIT, honest_exit};
pub use code::tests_in;
pub use diagnostics::Diagnostic;
pub use finding::{Finding, RuleId};
pub use gate::{Gate, Request, Start, is_litter};
pub use hook::{handle, turn_start};
pub use record::{Progress, Record, last_verdict};
pub use run::CheckRun;
pub use turn::session_gate;
pub use verdict::{Checked, Outcome, Problem, Standing, Verdict};
