//! The plain files that Tenterhooks keeps, in a project and in the user's state directory.
//!
//! Start with [`State`], a private folder that is written atomically, and [`Journal`], a file in it
//! that is only appended to. Trouble that must not stop the work is told through [`Notices`].

pub mod fired;
mod folder;
mod journal;
mod locations;
pub mod log;
mod notices;
pub mod pause;
mod stand_in;
pub mod time;

pub use folder::{Lock, State, read_regular, replace_with, write_atomically};
pub use journal::Journal;
pub use locations::{
    INHERITED_FILE, RUN_VARIABLE, STATE_FOLDER, current_run, home, is_home, run_folder, user_folder,
};
pub use notices::Notices;
pub use stand_in::StandIn;
