//! Which of the unsaved changes in the person's working tree are those of a task done in a session.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use config::Globs;
use done::{Gate, Start};
use effects::generated::is_tool_metadata;
use git::{Git, Standing};
use project::Project;
use timeline::{Call, Change, Purpose, Session, Snapshot, Tree};

use super::patch::Patch;
use crate::files::TaskFiles;
use crate::ignored::Ignored;
use crate::pins::Verifier;
use crate::proof;
use crate::repo::{Index, repository};
use crate::scratch::{Begun, Scratch};
use crate::task::{Pin, Task};

const NAME_THEM: &str = "Name the files to commit whole, with `--path` for each";

/// The work on a task since it began in this working tree.
pub struct Work<'a> {
    pub task: &'a Task,
    pub tree: &'a Tree,
    pub start: Start,
    ignored: Option<Ignored>,
    /// Those that have had a hand in it.
    sessions: Vec<String>,
}

impl<'a> Work<'a> {
    /// `None` if it began in another clone, or weeks ago.
    pub fn on(project: &Project, tree: &'a Tree, task: &'a Task) -> Result<Option<Self>> {
        let scratch = Scratch::of(project, &task.id);
        scratch.note_session()?;
        let Begun { start, ignored, .. } = scratch.begun(tree)?;
        Ok(start.map(|start| Self { task, tree, start, ignored, sessions: scratch.sessions() }))
    }

    /// What has changed since the start, within the task's `paths` and its pinned files.
    pub fn changes(&self) -> Result<Vec<Change>> {
        let paths = &self.task.paths;
        let mut changes = unsaved_since(self.tree, &self.start)?;
        changes.retain(|Change { path, .. }| {
            paths.is_empty() || paths.matches(path) || pins(self.task, path)
        });
        changes.retain(|change| !was_ignored(self.ignored.as_ref(), change));
        Ok(changes)
    }

    /// Whether an agent of one of its sessions made the call.
    pub fn made(&self, call: &Call) -> bool {
        call.is_agents() && self.sessions.contains(&call.by.session)
    }

    /// Parts `changes` into the task's, and those made while no call of its agents could write the
    /// file. With no agent on record, the person did the task.
    pub fn by_author(&self, changes: Vec<Change>) -> Result<(Vec<Change>, Vec<Change>)> {
        let mut has_agent = false;
        for session in &self.sessions {
            let calls = Session::of(session, self.tree.notices())?.calls_since(self.start.time)?;
            has_agent |= !calls.is_empty();
        }
        let history = self.tree.history(self.start.time)?;
        let is_agents =
            |change: &Change| history.authors(&change.name(), |call| self.made(call)).include_us();
        // Our own run of the checks may bring a lock file up to date with what the task wrote.
        let is_updated_by_checks = |change: &Change| {
            let authors = history.authors(&change.name(), |call| call.purpose == Purpose::Check);
            is_tool_metadata(&change.path) && authors.are_only_us()
        };
        let is_own =
            |change: &Change| !has_agent || is_agents(change) || is_updated_by_checks(change);
        Ok(changes.into_iter().partition(is_own))
    }
}

/// What `done --commit` commits: the task's red tests, and the files that are `named`, or else the
/// changes of its work.
pub fn patch(gate: &Gate, files: &TaskFiles, task: &Task, named: &Globs) -> Result<Patch> {
    let git = repository(&gate.project)?;
    let tree = &gate.tree;
    let now = tree.snapshot()?;
    let work = Work::on(&gate.project, tree, task)?;
    let ignored = work.as_ref().and_then(|work| work.ignored.as_ref());
    let mut unsaved = by_path(tree.changes(&now.committed(), &now)?);
    unsaved.retain(|_, change| !was_ignored(ignored, change));
    let then = match &work {
        Some(work) => files_at(tree, &work.start)?,
        None => now.clone(),
    };

    let tests = unsaved_tests(gate, task, &then)?;
    let whole = if named.is_empty() && work.is_none() { &task.paths } else { named };
    let is_whole = |path: &String, _: &mut Change| {
        whole.matches(path) || tests.contains(path) || !named.is_empty() && pins(task, path)
    };
    let mut own: Vec<_> = unsaved.extract_if(.., is_whole).map(|(_, change)| change).collect();
    let (Some(work), true) = (&work, named.is_empty()) else {
        let is_clear = !whole.is_empty() || unsaved.is_empty() || task.red.is_none();
        ensure!(is_clear, "it is not known here which changes are this task's. {NAME_THEM}");
        return Patch::of(tree, &own)?.with_submodules(tree, |path| whole.matches(path));
    };

    let others = others_under_way(files, task)?;
    let is_in_scope = |path: &str| {
        if task.paths.is_empty() {
            !others.iter().any(|other| other.paths.matches(path) || pins(other, path))
        } else {
            task.paths.matches(path)
        }
    };
    let mut changes = work.changes()?;
    changes.retain(|change| pins(task, &change.path) || is_in_scope(&change.path));
    let doubtful = doubtful(work, &git, &changes, &unsaved)?;
    let is_left = |path: &String| unsaved.contains_key(path) && !doubtful.contains(path);
    own.extend(changes.into_iter().filter(|change| is_left(&change.path)));

    let moved = tree.changes(&then, &now)?;
    let has_moved = |folder: &str| {
        let mut paths = moved.iter().map(|change| &change.path);
        paths.any(|path| Path::new(path).starts_with(folder) && is_in_scope(path))
    };
    let patch = Patch::of(tree, &own)?.with_submodules(tree, has_moved)?;
    Index::of_head(&git)?.apply(&patch.bytes).with_context(|| {
        format!("the task's changes cannot be told from earlier ones. {NAME_THEM}")
    })?;
    let alone = now.committed().with(&own);
    ensure!(
        doubtful.is_empty() || gate.passes_on(&proof::verifier_of(task), &alone)?,
        "{} was staged apart, is older than the task or was not written by its agent, \
         so it may be someone else's, yet the verifier does not pass without it. {NAME_THEM}",
        text::listing(&doubtful, 10)
    );
    Ok(patch)
}

/// Those of `changes` that are left out if the verifier does without them. A file that no agent
/// wrote, or that someone staged apart from the rest, is probably theirs. One that was in no commit
/// when the task began cannot be taken apart.
fn doubtful(
    work: &Work,
    git: &Git,
    changes: &[Change],
    unsaved: &BTreeMap<String, Change>,
) -> Result<Vec<String>> {
    let (_, persons) = work.by_author(changes.to_vec())?;
    let staged = if work.task.paths.is_empty() { wholly_staged(git)? } else { BTreeSet::new() };
    let is_staged = |change: &Change| staged.contains(&change.path_in_tree());
    let all_staged = changes.iter().all(is_staged);
    let is_doubtful = |change: &&Change| {
        let Some(against_commit) = unsaved.get(&change.path) else { return false };
        let is_draft = change.before.is_some() && against_commit.before.is_none();
        let is_apart = !all_staged && is_staged(change) || persons.contains(change);
        is_draft || is_apart && !pins(work.task, &change.path)
    };
    Ok(changes.iter().filter(is_doubtful).map(|change| change.path.clone()).collect())
}

fn others_under_way(files: &TaskFiles, task: &Task) -> Result<Vec<Task>> {
    let tasks = files.load_all(&files.ids()?).into_iter().flatten().flatten();
    let is_under_way = |other: &Task| other.red.is_some() && !other.status.is_closed();
    Ok(tasks.filter(|other| other.id != task.id && is_under_way(other)).collect())
}

/// What is unsaved now and has changed since `start`. Where a file had unsaved changes even then,
/// `before` is that version and not the commit's, so that those changes stay their author's.
pub fn unsaved_since(tree: &Tree, start: &Start) -> Result<Vec<Change>> {
    let then = files_at(tree, start)?;
    let now = tree.snapshot()?;
    let earlier = by_path(tree.changes(&then.committed(), &then)?);
    let mut since = by_path(tree.changes(&then, &now)?);
    let own = |unsaved: Change| {
        let change = since.remove(&unsaved.path)?;
        Some(if earlier.contains_key(&change.path) { change } else { unsaved })
    };
    Ok(tree.changes(&now.committed(), &now)?.into_iter().filter_map(own).collect())
}

fn files_at(tree: &Tree, start: &Start) -> Result<Snapshot> {
    tree.kept(&start.snapshot)?.context("the tree that this work started from is no longer kept")
}

fn by_path(changes: Vec<Change>) -> BTreeMap<String, Change> {
    changes.into_iter().map(|change| (change.path.clone(), change)).collect()
}

/// The pinned files whose pinned part was in no commit `then`: the task's tests, written before it
/// began.
fn unsaved_tests(gate: &Gate, task: &Task, then: &Snapshot) -> Result<Vec<String>> {
    let verifier = Verifier::read(gate, task);
    let mut changes = gate.tree.changes(&then.committed(), then)?;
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

pub fn wholly_staged(git: &Git) -> Result<BTreeSet<PathBuf>> {
    let entries = git.status(["--untracked-files=no"])?.entries.into_iter();
    Ok(entries
        .filter(|entry| matches!(entry.standing, Standing::Tracked { unstaged: '.', .. }))
        .map(|entry| entry.path)
        .collect())
}
