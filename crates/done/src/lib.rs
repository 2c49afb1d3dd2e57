//! The Definition of Done: one gate for the hooks, the routines and the board.
//!
//! `gate` is the way in: a `policy` goes in and a `verdict` comes out. Its `trial` finds the checks
//! that are due for what changed (`diff`), and a `checker` runs each (`executor`). A failure is
//! looked for in the `past` and in a `control` run (`blame`), and `assess` says what it counts for.
//! `tamper` looks for a green that was bought, by `experiment` and by reading `code`. Every run on
//! another tree goes through `scratch`. `harm` puts back what a check does to the person's work.
//!
//! `hook`, `turn` and `stop` apply the gate to an agent's turns, and `own` says which changes the
//! agent answers for. `claims` tests what the agent says and `wishes` heeds what the person says;
//! both read `prose`. `unverified` derives what agents have changed that no verdict has passed, and
//! `status` shows it. `journal` keeps each turn and verdict for the report.

mod artifacts;
mod assess;
mod blame;
mod budget;
mod checker;
mod claims;
mod code;
mod control;
mod correction;
mod diff;
mod executor;
pub mod experiment;
mod finding;
mod gate;
mod harm;
mod hook;
pub mod journal;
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
mod red_to_green;
mod rules;
mod scratch;
mod settling;
mod start;
mod status;
mod stop;
mod tamper;
mod test_changes;
mod trial;
mod turn;
mod unverified;
mod verdict;
mod waiver;
mod wishes;

pub use claims::{Account, FalseClaim, HONEST_EXIT, claims_anything, honest_exit};
pub use code::tests_in;
pub use correction::Correction;
pub use finding::{Finding, RuleId};
pub use gate::Gate;
pub use hook::handle;
pub use on_demand::OnDemand;
pub use policy::{EarlierWork, Occasion, OldFailures, Policy};
pub use record::{BROKEN_OFF_KEY, Progress, WAITING_KEY, last_verdict};
pub use runners::Diagnostic;
pub use scratch::forget_builds;
pub use start::Start;
pub use status::Status;
pub use test_changes::{ChangedFile, TestChange, TestChangeKind, test_changes};
pub use verdict::{Checked, Outcome, Problem, Standing, Verdict};
pub use wishes::{Hold, Holds};
