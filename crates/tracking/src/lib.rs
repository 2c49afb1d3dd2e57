//! `track-changes`: the looks around an agent's calls, and the word when one of them loses work.
//!
//! `reach` says where a call may write, `tracker` opens and closes it in the timeline of each tree
//! that it reaches, and `losses` words what went. The guards use [`keep_first`] and [`deny`], so
//! that a question promises only what was copied, and a denied call is blamed for nothing.

mod losses;
mod made;
mod question;
mod reach;
mod tracker;
mod unattended;

pub use losses::Loss;
pub use made::has_made;
pub use question::{keep_while_asking, note_answer, run_if_started_for_a_question};
pub use tracker::{
    Kept, actor, deny, id_of, keep_first, stand_in, stand_in_after_batch, track_changes,
};
pub use unattended::loss_during;
