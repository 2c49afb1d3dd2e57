//! What a command or an edit would destroy.
//!
//! A call becomes a [`Case`]: its commands, each with typed [effects](Effect). The [rules](rules()) judge the
//! effects against what is really there, and the strictest finding is the verdict.

mod answer;
mod authorship;
mod case;
mod hook;
mod loss;
mod manual;

mod rules;
mod settings;
mod unsaved;

pub use case::{Case, Finding, Step, TextEdit};
pub use config::guard::Level;
pub use effects::{Effect, Places};
pub use hook::{on_command, on_file};
pub use manual::manual;
pub use rules::{FAMILIES, Family, Rule, config_mistakes, rules};
