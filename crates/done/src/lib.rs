//! The Definition of Done: one gate for the hooks, the routines and the board.
//!
//! `gate` is the way in. Each `trial` runs the checks (`executor`) on what changed (`diff`), tells
//! new failures from old ones (`run`, `past`, `assess`) and looks for a green that was bought
//! (`tamper`). `harm` puts back what a check does to the person's work. `hook`, `turn` and `stop`
//! apply the gate to an agent's turns, and `own` says which changes the agent answers for.
//! `unverified` derives what agents have changed that no verdict has passed, and `status` shows it.

mod artifacts;
mod assess;
mod blame;
mod budget;
mod checker;
mod claims;
mod code;
mod control;
mod diff;
mod executor;
pub mod experiment;
mod finding;
mod gate;
mod harm;
mod hook;
mod launch;
mod merge;
mod nearest;
mod on_demand;
mod open_turn;
mod own;
mod pace;
mod past;
mod policy;
mod present;
mod prose;
mod record;
mod rules;
mod scratch;
mod settling;
mod start;
mod status;
mod stop;
mod tamper;
mod trial;
mod turn;
mod unverified;
mod verdict;
mod waiver;
mod wishes;

pub use claims::{Account, FalseClaim, HONEST_EXIT, claims_anything, honest_exit};
pub use code::tests_in;
pub use finding::{Finding, RuleId};
pub use gate::Gate;
pub use hook::handle;
pub use on_demand::OnDemand;
pub use policy::{EarlierWork, OldFailures, Policy};
pub use record::{Progress, last_verdict};
pub use runners::Diagnostic;
pub use scratch::forget_builds;
pub use start::Start;
pub use status::Status;
pub use verdict::{Checked, Outcome, Problem, Standing, Verdict};
pub use wishes::{Hold, Holds};
