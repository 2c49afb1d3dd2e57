//! Whether a run that does not name a test that was failing may have skipped it.

use anyhow::Result;
use project::Project;
use timeline::Tree;

use crate::result::TestResult;
use crate::runners;

/// Whether the run's output would be the same had it skipped a test, and a file that could make it
/// do so has changed since the snapshot `failed_on`.
pub fn may_be_hidden(project: &Project, result: &TestResult, failed_on: Option<&str>) -> bool {
    if result.skipped.is_some() {
        return false;
    }
    let ran = runners::ALL.iter().filter(|runner| result.runners.iter().any(|n| n == runner.name));
    ran.filter_map(|runner| runner.options.hides_skips_in).any(|ending| {
        // What cannot be compared may have changed.
        failed_on.is_none_or(|id| has_changed(project, id, ending).unwrap_or(true))
    })
}

fn has_changed(project: &Project, snapshot: &str, ending: &str) -> Result<bool> {
    let tree = Tree::open(&project.root, &project.notices)?;
    let Some(then) = tree.kept(snapshot)? else { return Ok(true) };
    let changes = tree.changes(&then, &tree.snapshot()?)?;
    Ok(changes.iter().any(|change| change.path.ends_with(ending)))
}
