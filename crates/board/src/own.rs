//! Which of the unsaved changes in a working tree are one task's own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use config::Globs;
use done::{Gate, Start};
use effects::generated::is_tool_metadata;
use git::{Git, Standing};
use project::Project;
use state::{State, time};
use timeline::{Actor, Authors, Call, Change, History, Purpose, Session, Snapshot, Tree};

use crate::commit::{repository, unstage};
use crate::files::{Edit, TaskFiles};
use crate::ignored::Ignored;
use crate::patch::{Index, Patch};
use crate::pins::Verifier;
use crate::proof;
use crate::scratch::{Begun, Scratch};
use crate::task::{Pin, Task};
use crate::worktree::Worktree;

const NAME_THEM: &str = "Name the files to commit whole, with `--path` for each";

/// Tells a task's changes from other people's, in a tree that they share.
pub struct OwnChanges<'a> {
    pub project: &'a Project,
    pub files: &'a TaskFiles,
}

/// The changes of parked tasks, as patches in git's folder, where `git clean` does not reach.
pub struct ParkedChanges<'a> {
    pub shared: &'a State,
}

/// What is unsaved now and has changed since `start`. Where a file had unsaved changes even then,
/// `before` is that version and not the commit's, so that those changes stay their author's.
pub fn unsaved_since(tree: &Tree, start: &Start) -> Result<Vec<Change>> {
    let (then, now) = (tree.kept(&start.snapshot)?, tree.snapshot()?);
    let then = then.context("the tree that this work started from is no longer kept")?;
    let (earlier, mut since) =
        (by_path(tree.changes(&then.committed(), &then)?), by_path(tree.changes(&then, &now)?));
    let own = |unsaved: Change| {
        since
            .remove(&unsaved.path)
            .map(|change| if earlier.contains_key(&change.path) { change } else { unsaved })
    };
    Ok(tree.changes(&now.committed(), &now)?.into_iter().filter_map(own).collect())
}

/// Our own run of the checks may bring a lock file up to date with what the task wrote.
pub fn is_updated_by_checks(history: &History, change: &Change) -> bool {
    let is_check = |call: &Call| call.purpose == Purpose::Check;
    is_tool_metadata(&change.path) && history.authors(&change.name(), is_check).are_only_us()
}

/// So that the next task starts from a sound tree. The person is told of each file that anything
/// changed since `start` but a call of ours that named it.
pub fn take_back(
    id: &str,
    tree: &Tree,
    changes: &[Change],
    start: &Start,
    is_ours: impl Fn(&Call) -> bool,
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let history = tree.history(start.time)?;
    let only_named = Authors { us: true, ..Authors::default() };
    let is_unsure = |change: &&Change| history.authors(&change.name(), &is_ours) != only_named;
    let unsure: Vec<_> = changes.iter().filter(is_unsure).map(|change| &change.path).collect();
    // What stayed staged would go into the user's next commit.
    let staged = tree.git().as_ref().map(wholly_staged).transpose()?.unwrap_or_default();
    let saved = tree.revert(&format!("taking back the task {id}"), Actor::caller(), changes)?;
    if !unsure.is_empty() {
        tree.notices().add(format!(
            "The changes to {} were taken back with the task {id}. If an edit of yours was among \
             them, `tenter undo {}` brings them back.",
            text::listing(&unsure, 10),
            saved.id
        ));
    }
    let staged = changes.iter().map(Change::path_in_tree).filter(|path| staged.contains(path));
    unstage(
        &Git::at(&tree.root),
        &staged.map(|path| path.to_string_lossy().into_owned()).collect::<Vec<_>>(),
    )
}

fn is_by_one_of(sessions: Vec<String>) -> impl Fn(&Call) -> bool {
    move |call| call.is_agents() && sessions.contains(&call.by.session)
}

fn by_path(changes: Vec<Change>) -> BTreeMap<String, Change> {
    changes.into_iter().map(|change| (change.path.clone(), change)).collect()
}

impl OwnChanges<'_> {
    /// The paths that changed while no call of the task's sessions could write them. None if no
    /// agent is on record.
    fn persons(
        &self,
        id: &str,
        tree: &Tree,
        start: &Start,
        changes: &[Change],
    ) -> Result<BTreeSet<String>> {
        let scratch = Scratch::of(self.project, id);
        scratch.note_session()?;
        let sessions = scratch.sessions();
        let mut has_agent = false;
        for session in &sessions {
            has_agent |=
                !Session::of(session, &self.project.notices)?.calls_since(start.time)?.is_empty();
        }
        let history = tree.history(start.time)?;
        let is_ours = is_by_one_of(sessions);
        let is_persons = |change: &&Change| {
            has_agent
                && !history.authors(&change.name(), &is_ours).include_us()
                && !is_updated_by_checks(&history, change)
        };
        Ok(changes.iter().filter(is_persons).map(|change| change.path.clone()).collect())
    }

    /// For work that we did not watch: its red tests, and what changed since it began within its
    /// `paths`.
    pub fn patch(&self, gate: &Gate, task: &Task, named: &Globs) -> Result<Patch> {
        let (git, tree, now) = (repository(self.project)?, &gate.tree, gate.tree.snapshot()?);
        let mut unsaved = by_path(tree.changes(&now.committed(), &now)?);
        let Begun { start, ignored, .. } = Scratch::of(self.project, &task.id).begun(tree)?;
        unsaved.retain(|_, change| !was_ignored(ignored.as_ref(), change));
        let then = start
            .as_ref()
            .and_then(|start| tree.kept(&start.snapshot).ok()?)
            .unwrap_or_else(|| now.clone());
        let (tests, whole) = (
            unsaved_tests(gate, task, &then)?,
            if named.is_empty() && start.is_none() { &task.paths } else { named },
        );
        let is_whole = |path: &String, _: &mut Change| {
            whole.matches(path) || tests.contains(path) || !named.is_empty() && pins(task, path)
        };
        let mut own: Vec<_> = unsaved.extract_if(.., is_whole).map(|(_, change)| change).collect();
        let Some(start) = start.filter(|_| named.is_empty()) else {
            let is_clear = !whole.is_empty() || unsaved.is_empty() || task.red.is_none();
            ensure!(is_clear, "it is not known here which changes are this task's. {NAME_THEM}");
            return Patch::of(tree, &own)?.with_submodules(tree, |path| whole.matches(path));
        };

        let tasks = self.files.load_all(&self.files.ids()?).into_iter().flatten().flatten();
        let others = tasks.filter(|other| other.id != task.id && !other.status.is_closed());
        let others: Vec<_> = others.filter(|other| other.red.is_some()).collect();
        let is_ours = |path: &str| {
            if task.paths.is_empty() {
                !others.iter().any(|other| other.paths.matches(path) || pins(other, path))
            } else {
                task.paths.matches(path)
            }
        };
        let mut changed = unsaved_since(tree, &start)?;
        changed.retain(|change| pins(task, &change.path) || is_ours(&change.path));
        changed.retain(|change| unsaved.contains_key(&change.path));

        // A file that no agent wrote, or that someone staged apart from the rest, is probably
        // theirs, and one that was in no commit when the task began cannot be taken apart. We leave
        // these out if the verifier does without them.
        let persons = self.persons(&task.id, tree, &start, &changed)?;
        let staged = if task.paths.is_empty() { wholly_staged(&git)? } else { BTreeSet::new() };
        let all_staged = changed.iter().all(|change| staged.contains(&change.path_in_tree()));
        let is_apart = |change: &Change| {
            let is_staged_apart = !all_staged && staged.contains(&change.path_in_tree());
            (is_staged_apart || persons.contains(&change.path)) && !pins(task, &change.path)
        };
        let is_draft =
            |change: &Change| change.before.is_some() && unsaved[&change.path].before.is_none();
        changed.retain(|change| unsaved.contains_key(&change.path));
        let (doubtful, sure): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|change| is_draft(change) || is_apart(change));
        own.extend(sure);
        let moved = tree.changes(&then, &now)?;
        let has_moved = |folder: &str| {
            moved
                .iter()
                .any(|Change { path, .. }| Path::new(path).starts_with(folder) && is_ours(path))
        };
        let patch = Patch::of(tree, &own)?.with_submodules(tree, has_moved)?;
        let index = Index::of_head(&git)?;
        index.apply(&patch.bytes).with_context(|| {
            format!("the task's changes cannot be told from earlier ones. {NAME_THEM}")
        })?;
        let doubtful: Vec<_> = doubtful.iter().map(|change| &change.path).collect();
        ensure!(
            doubtful.is_empty() || passes_alone(self.project, task, &patch)?,
            "{} was staged apart, is older than the task or was not written by its agent, \
             so it may be someone else's, yet the verifier does not pass without it. {NAME_THEM}",
            text::listing(&doubtful, 10)
        );
        Ok(patch)
    }

    /// Take what changed since a task began out of the working tree. Returns how to bring it back,
    /// if anything did.
    pub fn shelve(&self, task: &Task, parked: &ParkedChanges) -> Result<Option<String>> {
        let tree = Tree::open(&self.project.root, &self.project.notices)?;
        let Begun { start, ignored, .. } = Scratch::of(self.project, &task.id).begun(&tree)?;
        let Some(start) = start else { return Ok(None) };
        let mut changes = unsaved_since(&tree, &start)?;
        changes.retain(|change| !was_ignored(ignored.as_ref(), change));
        changes.retain(|change| {
            task.paths.is_empty() || task.paths.matches(&change.path) || pins(task, &change.path)
        });
        let persons = self.persons(&task.id, &tree, &start, &changes)?;
        changes.retain(|change| !persons.contains(&change.path));
        let saved = parked.save(&task.id, &tree, &changes)?;
        let sessions = Scratch::of(self.project, &task.id).sessions();
        take_back(&task.id, &tree, &changes, &start, is_by_one_of(sessions))?;
        self.files.edit(&task.id, [Edit::clear("red")]).map(|_| saved)
    }
}

impl ParkedChanges<'_> {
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

/// Whether the verifier passes on the last commit and `patch`, with nothing else.
pub fn passes_alone(project: &Project, task: &Task, patch: &Patch) -> Result<bool> {
    let worktree = Worktree::named(project, &format!("{}-trial", task.id))?;
    let trial = || {
        worktree.create()?;
        worktree.furnish(|| {
            patch.apply_to(&Git::at(&worktree.top))?;
            worktree.set_up()
        })?;
        let verify = || proof::run_verifier(&Gate::open(&worktree.project)?, task);
        Ok(worktree.watching_main("the verifier", verify)?.passed())
    };
    let passes = trial();
    worktree.remove().and(passes)
}

/// The pinned files whose pinned part was in no commit `then`: the task's tests, written before it
/// began.
fn unsaved_tests(gate: &Gate, task: &Task, then: &Snapshot) -> Result<Vec<String>> {
    let (verifier, mut changes) =
        (Verifier::read(gate, task), gate.tree.changes(&then.committed(), then)?);
    // A helper that is in no commit yet belongs with the test that needs it.
    let supports =
        |path: &String| task.red.iter().flat_map(|red| &red.support).any(|pin| pin.path == *path);
    let helpers = changes.iter().filter(|change| change.before.is_none() && supports(&change.path));
    let helpers: Vec<_> = helpers.map(|change| change.path.clone()).collect();
    changes.retain(|change| pins(task, &change.path));
    let texts: BTreeMap<_, _> =
        changes.iter().map(|change| &change.path).zip(gate.tree.texts(&changes)?).collect();
    let differs = |pin: &&Pin| {
        let digest = |text: &Option<String>| text.as_ref().map(|text| verifier.digest(pin, text));
        texts
            .get(&pin.path)
            .is_some_and(|text| text.after.is_none() || digest(&text.before) != digest(&text.after))
    };
    Ok(task
        .red
        .iter()
        .flat_map(|red| &red.pins)
        .filter(differs)
        .map(|pin| pin.path.clone())
        .chain(helpers)
        .collect())
}

/// If the start is not on record, the file's name is all that can tell.
fn was_ignored(ignored: Option<&Ignored>, change: &Change) -> bool {
    let path = change.path_in_tree();
    let is_listed = ignored.map_or(effects::names::is_secret(&path), |all| all.holds(&path));
    change.before.is_none() && is_listed
}

fn pins(task: &Task, path: &str) -> bool {
    task.red.iter().flat_map(|red| &red.pins).any(|pin| pin.path == path)
}

fn wholly_staged(git: &Git) -> Result<BTreeSet<PathBuf>> {
    let entries = git.status(["--untracked-files=no"])?.entries.into_iter();
    Ok(entries
        .filter(|entry| matches!(entry.standing, Standing::Tracked { unstaged: '.', .. }))
        .map(|entry| entry.path)
        .collect())
}
