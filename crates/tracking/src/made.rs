//! The databases, volumes and the like that a session has made, for the guards to spare.

use agent::{CallResult, Exit, FinishedCall, Tool};
use anyhow::Result;
use effects::{Resource, Resources};
use hook::Hook;
use serde::{Deserialize, Serialize};
use text::listed;

const JOURNAL: &str = "made";
/// A command without any of these is not even read.
const TELLING_WORDS: &str = "create drop delete docker podman nerdctl helm --port s3";
/// A client takes their exit code 1 for success, even if it came from a command before them.
const MAY_FIND_NOTHING: &str = "grep egrep fgrep rg diff find test [";

#[derive(Serialize, Deserialize)]
struct Record {
    resource: Resource,
    /// False once it is removed, since a later one of that name may be anybody's.
    exists: bool,
}

/// Whether an earlier call of the session made `resource`.
pub fn has_made(hook: &Hook, resource: &Resource) -> bool {
    let records = hook.session().and_then(|session| session.journal(JOURNAL).all::<Record>());
    let mut records = records.unwrap_or_default().into_iter();
    records.rfind(|record| record.resource == *resource).is_some_and(|record| record.exists)
}

pub fn note(hook: &Hook, calls: &[FinishedCall]) -> Result<()> {
    for record in calls.iter().flat_map(|finished| records(hook, finished)) {
        hook.session()?.journal(JOURNAL).append(&record)?;
    }
    Ok(())
}

fn records(hook: &Hook, finished: &FinishedCall) -> Vec<Record> {
    let (Tool::Shell(call), CallResult::Returned { exit, .. }) =
        (&finished.call.tool, &finished.result)
    else {
        return Vec::new();
    };
    let text = call.command.to_lowercase();
    if !TELLING_WORDS.split(' ').any(|word| text.contains(word)) {
        return Vec::new();
    }
    let script = shell::read(&call.command, &hook.event.cwd);
    let is_ambiguous =
        script.leaves().last().is_some_and(|last| listed(MAY_FIND_NOTHING, last.program()));
    let has_succeeded = *exit == Exit::Code(0) && !is_ambiguous && !call.in_background;
    let mut records = Vec::new();
    for step in effects::Effects::of(&script).steps {
        let resources = Resources::of(&script, step.command);
        let dropped = step.effects.iter().filter_map(|effect| match effect {
            effects::Effect::WipeData { statement, object, .. }
                if statement.to_lowercase().starts_with("drop") =>
            {
                object.clone()
            }
            _ => None,
        });
        let is_stopped = step.command.args().iter().any(|word| listed("stop kill", word));
        let removed = if is_stopped { Vec::new() } else { resources.removed() };
        let gone = removed.into_iter().chain(dropped);
        records.extend(gone.map(|resource| Record { resource, exists: false }));
        if has_succeeded && script.proven_by_success.contains(&step.command.id) {
            let made = resources.created().into_iter();
            // A variable may hold another name by the next call.
            let made = made.filter(|resource| !resource.name.contains('$'));
            records.extend(made.map(|resource| Record { resource, exists: true }));
        }
    }
    records
}
