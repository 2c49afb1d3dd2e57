//! Putting a command of the board's on the timeline of the person's tree.

use anyhow::Result;
use project::Project;
use timeline::{Actor, Call, Purpose, Tree};

/// Does `work`, and tells the person what vanished of their unsaved work meanwhile.
pub fn watched<T>(project: &Project, label: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let notices = &project.notices;
    let tree = Tree::open(&project.root, notices)?;
    let call = Call::own(label, Purpose::Step, Actor::caller());
    notices.on_error(tree.begin_call(&call));
    let result = work();
    notices.on_error(tree.end_call(&call));
    if let Some(loss) = tracking::loss_during(project, &tree, &call) {
        notices.add(loss);
    }
    result
}
