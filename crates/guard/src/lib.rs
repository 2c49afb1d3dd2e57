//! What a command or an edit would destroy.
//!
//! A call becomes a [`Case`]: its commands, each with typed [effects](Effect). The [rules](rules()) judge the
//! effects against what is really there, and the strictest finding is the verdict.

mod answer;
mod authorship;
mod case;
mod effects;
mod hook;
mod listing;
mod loss;
mod manual;

mod places;
mod rules;
mod search;
mod settings;
mod spelling;
mod stake;
mod target;

pub use case::{Case, Finding, Step, TextEdit};
pub use config::guard::Level;
pub use effects::Effect;
pub use hook::{on_command, on_file};
pub use manual::manual;
pub use places::Places;
pub use rules::{FAMILIES, Family, Rule, config_mistakes, rules};
