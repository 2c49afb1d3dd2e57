//! Setting a project up, taking that back, and finding out what is wrong with it.
//!
//! Nothing here prints. [`Init`] and [`Uninstall`] work out a [`Plan`] in full before they touch a
//! file, and [`doctor::examine`] returns findings. What is particular to a client is in `clients`.

mod advice;
pub mod detect;
pub mod doctor;
mod embedded;
mod exclude;
mod init;
mod instructions;
pub mod locate;
mod note;
mod original;
mod plan;
pub mod plugin;
mod request;
pub mod review;
mod section;
mod sharing;
mod stamp;
mod starter;
mod style;
mod uninstall;
pub mod wiring;

pub use advice::command_line;
pub use clients::Client;
pub use clients::layout::Scope;
pub use detect::{Demotion, Found};
pub use embedded::Embedded;
pub use exclude::keep_out_of_git;
pub use init::Init;
pub use note::Note;
pub use plan::{Action, Edit, Plan};
pub use request::Request;
pub use starter::project_or_detected;
pub use uninstall::Uninstall;
