//! What every client's module makes of a hook's input.

use std::path::Path;

use agent::{Answer, Event, Reply};

pub struct Received {
    /// In the order in which they are judged. One input may stand for several events, as a patch
    /// does for an edit of each of its files, or for none.
    pub events: Vec<ReceivedEvent>,
    pub origin: Box<dyn Origin>,
}

pub struct ReceivedEvent {
    pub event: Event,
    /// The same for each hook that gets this event. `None` if the client gives it no id.
    pub identity: Option<String>,
}

/// The client that sent an input, and what it needs to know to answer it.
pub trait Origin {
    /// `answer` is to all of the input's events together.
    fn reply(&self, answer: Answer) -> Reply;

    /// How many processes of `binary` get this input with the same `--wired`. It may read files.
    fn copies(&self, binary: &str, wired_by: &str, cwd: &Path) -> usize;

    /// Whether a hook that is wired twice has done all its work before its twin starts.
    fn runs_hooks_in_turn(&self) -> bool {
        false
    }
}
