//! What a command or an edit would destroy.
//!
//! A call becomes a case: the [effects](effects::Effects) of its commands, the config and the
//! facts. The [rules](rules()) are pure functions of the case, and the strictest finding is the
//! verdict. The rules reach git, the disk and the environment only through the trait in `facts`,
//! which `machine` implements for real and `example` implements in memory for the tests.

mod aim;
mod answer;
mod authorship;
mod case;
mod copies;
#[cfg(test)]
mod example;
mod facts;
mod findings;
mod hook;
mod leaks;
mod machine;
mod manual;
mod mistakes;
mod printed;
mod promise;
mod pushed;
mod remote;
mod rule;
mod rules;
mod secret;
mod service;
mod settings;
mod survey;
mod unsaved;

pub use config::guard::Level;
pub use findings::Finding;
pub use hook::{explain, on_command, on_file};
pub use manual::manual;
pub use mistakes::config_mistakes;
pub use rule::Rule;
pub use rules::{FAMILIES, Family, rules};
