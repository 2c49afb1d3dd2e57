//! Putting on task branches the work that is kept in other ways: saved patches, and the attempts
//! that release 0.1.0 left half done.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use done::Start;
use serde::Deserialize;
use timeline::{Actor, Tree};

use super::branch::Branch;
use super::night::task_records;
use super::records;
use crate::board::Board;
use crate::files::Edit;
use crate::in_place::unsaved_since;
use crate::repo::Index;
use crate::task::{Red, Status, Task};
use crate::unmerged::Target;
use crate::worktree::Worktree;

/// Beside a patch that has been put on a branch. The patch stays, since a note names it.
const ON_A_BRANCH: &str = ".on-a-branch";

/// As much of `.agent-workspace/attempts/ID.json` as tells where the work is.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OldAttempt {
    id: String,
    in_worktree: bool,
    start: Option<Start>,
    red: Option<Red>,
    closing: bool,
    written: BTreeSet<String>,
}

pub fn run(board: &Board, target: &Target) -> Result<()> {
    let attempts = board.project.state.folder("attempts");
    for name in attempts.list().iter().filter(|name| name.ends_with(".json")) {
        if let Some(attempt) = attempts.read_json(name)? {
            let saved = save_as_patch(board, &attempt);
            let id = &attempt.id;
            let told = format!("{id} starts afresh, and its earlier changes stay where they are");
            board.project.notices.on_error(saved.context(told));
        }
        attempts.remove(name)?;
    }
    branch_patches(board, target)
}

fn save_as_patch(board: &Board, attempt: &OldAttempt) -> Result<()> {
    let OldAttempt { id, start: Some(start), .. } = attempt else { return Ok(()) };
    let main = &board.project;
    let task = board.files.get(id)?;
    if task.status == Status::Done {
        if !attempt.closing || board.closer().commit_of(&task)?.is_some() {
            return Ok(());
        }
        board.files.edit(id, [Edit::status(Status::Open)])?;
    }
    if attempt.in_worktree {
        let worktree = Worktree::named(main, id)?;
        let tree = Tree::open(&worktree.project.root, &main.notices)?;
        board.parked_changes().save(id, &tree, &unsaved_since(&tree, start)?)?;
        records::keep(&worktree, &task_records(main, id))?;
        return worktree.remove();
    }

    let tree = Tree::open(&main.root, &main.notices)?;
    let is_pinned =
        |path: &str| attempt.red.iter().flat_map(|red| &red.pins).any(|pin| pin.path == path);
    let (own, others): (Vec<_>, Vec<_>) = unsaved_since(&tree, start)?
        .into_iter()
        .partition(|change| attempt.written.contains(&change.path) || is_pinned(&change.path));
    if !own.is_empty() {
        board.parked_changes().save(id, &tree, &own)?;
        let undo = tree.revert(&format!("moving {id} to its branch"), Actor::caller(), &own)?;
        main.notices.add(format!(
            "{id} was half done. Its changes to {} have moved to its branch; `tenter undo {}` \
             brings them back here.",
            text::listing(&undo.paths, 10),
            undo.id
        ));
    }
    if !others.is_empty() {
        let paths: Vec<_> = others.iter().map(|change| &change.path).collect();
        main.notices.add(format!(
            "{} changed while {id} was half done. That may be your work, so it stays here.",
            text::listing(&paths, 10)
        ));
    }
    Ok(())
}

/// Each task that is still to be done, and has no branch, gets one with its latest patch.
fn branch_patches(board: &Board, target: &Target) -> Result<()> {
    let patches = board.parked_changes().shared.folder("parked");
    let names = patches.list();
    let mut latest = BTreeMap::new();
    for name in &names {
        // It is `ID-DATE-TIME.patch`.
        if let Some(id) = name.strip_suffix(".patch").and_then(|stem| stem.rsplitn(3, '-').nth(2)) {
            latest.insert(id, name);
        }
    }
    latest.retain(|_, name| !names.contains(&format!("{name}{ON_A_BRANCH}")));
    if latest.is_empty() {
        return Ok(());
    }
    for task in board.list()?.tasks.iter().filter(|task| !task.status.is_closed()) {
        let Some(name) = latest.get(&*text::file_name(&task.id)) else { continue };
        let patch = patches.read(name)?.unwrap_or_default();
        let made = state::time::now() - patches.age(name).unwrap_or_default();
        let branched = branch_patch(board, task, &patch, &target.commit, made.as_second());
        let told = format!("{} starts without {}", task.id, patches.path(name).display());
        board.project.notices.on_error(branched.context(told));
        patches.write(&format!("{name}{ON_A_BRANCH}"), "")?;
    }
    Ok(())
}

/// On `head`, or else on the last commit from before the second in which it was `made`.
fn branch_patch(board: &Board, task: &Task, patch: &[u8], head: &str, made: i64) -> Result<()> {
    let git = board.git();
    let branch = Branch::of(&git, &task.id);
    if branch.tip().is_some() {
        return Ok(());
    }
    let on = |base: &str| {
        let index = Index::empty(&git)?;
        index.run(&["read-tree", base], b"")?;
        index.apply(patch)?;
        // A worker of 0.1.0 that rewrote `.gitignore` got such files as `.env` into its patch.
        let added = ["diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", base];
        let ignored = Vec::from_iter(git.ignored(&index.run(&added, b"")?)?).join(&0);
        index.run(&["update-index", "--force-remove", "-z", "--stdin"], &ignored)?;
        branch.set(&branch.draft(&task.title, &index.tree()?, base)?)
    };
    on(head).or_else(|conflict| {
        let then = git.text(["rev-list", "-1", &format!("--before=@{made}"), head])?;
        on(&then).map_err(|_| conflict)
    })
}
