//! Losses under a routine or the board, where no hook's answer reaches the person.

use effects::Places;
use project::Project;
use state::log::{Entry, Kind};
use timeline::{Call, Tree};

use crate::losses::Loss;

/// What vanished of the person's unsaved work during a call that has ended, in words.
pub fn loss_during(project: &Project, tree: &Tree, call: &Call) -> Option<String> {
    let entry = project.notices.on_error(tree.entry_of(call))??;
    let places = Places::around(&tree.project, Some(project));
    let loss = project.notices.on_error(Loss::of(tree, &entry, &places))??;
    // The hook has logged an agent's.
    if !call.is_agents() {
        Entry::new("run", Kind::Loss, &loss.fact)
            .with("call", call.id.as_str())
            .record(&project.state);
    }
    Some(loss.fact)
}
