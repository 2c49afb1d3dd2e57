//! Taking a task's changes out of the person's working tree, for `park --shelve`.

use anyhow::Result;
use git::Git;
use state::{StandIn, State, time};
use timeline::{Actor, Authors, Change, Tree};

use super::commit::unstage;
use super::own_changes::{Work, wholly_staged};
use super::patch::Patch;

/// The changes of parked tasks, as patches in git's folder, where `git clean` does not reach.
pub struct ParkedChanges<'a> {
    pub shared: &'a State,
}

impl ParkedChanges<'_> {
    /// Saves the work's changes and takes them back, so that the next task starts from a sound tree.
    /// Returns how to get them again, if there were any.
    pub fn shelve(&self, work: &Work) -> Result<Option<String>> {
        let (changes, _) = work.by_author(work.changes()?)?;
        let saved = self.save(&work.task.id, work.tree, &changes)?;
        take_back(work, &changes)?;
        Ok(saved)
    }

    /// Returns how to get the changes back.
    pub fn save(&self, id: &str, tree: &Tree, changes: &[Change]) -> Result<Option<String>> {
        let changes: Vec<_> =
            changes.iter().filter(|change| !change.is_in_submodule()).cloned().collect();
        if changes.is_empty() {
            return Ok(None);
        }
        let name = format!("parked/{}-{}.patch", text::file_name(id), time::stamp(time::now()));
        self.shared.write(&name, Patch::of(tree, &changes)?.bytes)?;
        self.shared.folder("parked").prune(365 * time::DAY, 1_000);
        let path = self.shared.path(&name);
        let path = path.strip_prefix(&tree.root).unwrap_or(&path).to_string_lossy();
        // From a subfolder, git would silently pass over the files outside it.
        let up = "../".repeat(tree.project.strip_prefix(&tree.root)?.iter().count());
        let from_top = if up.is_empty() { up } else { format!("-C {up} ") };
        Ok(Some(format!(
            "Its changes are saved: `git {from_top}apply {}` brings them back; \
             add --3way to merge a conflict.",
            text::quote(&path)
        )))
    }
}

/// The person is told of each file that anything changed but a call of the task's that named it.
fn take_back(work: &Work, changes: &[Change]) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let Work { task, tree, .. } = *work;
    let history = tree.history(work.start.time)?;
    let only_named = Authors { us: true, ..Authors::default() };
    let is_unsure =
        |change: &&Change| history.authors(&change.name(), |call| work.made(call)) != only_named;
    let unsure: Vec<_> = changes.iter().filter(is_unsure).map(|change| &change.path).collect();
    // What stayed staged would go into the person's next commit.
    let staged = tree.git().as_ref().map(wholly_staged).transpose()?.unwrap_or_default();
    let label = format!("taking back the task {}", task.id);
    let reverted = tree.revert(&label, Actor::caller(), changes)?;
    if !unsure.is_empty() {
        // In a sandbox the timeline keeps nothing of ours.
        let way_back = if StandIn::is_in_use() {
            "the saved patch".to_owned()
        } else {
            format!("`tenter undo {}`", reverted.id)
        };
        tree.notices().add(format!(
            "The changes to {} were taken back with the task {}. If an edit of yours was among \
             them, {way_back} brings them back.",
            text::listing(&unsure, 10),
            task.id
        ));
    }
    let staged = changes.iter().map(Change::path_in_tree).filter(|path| staged.contains(path));
    let staged: Vec<_> = staged.map(|path| path.to_string_lossy().into_owned()).collect();
    unstage(&Git::at(&tree.root), &staged)
}
