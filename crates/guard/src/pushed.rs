//! What the record of runs says of the content that a push would send.

use std::path::{Path, PathBuf};

use anyhow::Result;
use git::Git;
use project::Project;
use runners::RunLog;
use state::Notices;
use state::time::Timestamp;
use timeline::{Baseline, Change, Snapshot, Tree};

use crate::facts::Push;

/// The tests and checks that newly fail on it. `project` is the folder of the session's project.
pub fn new_failures(push: &Push, project: &Path, notices: &Notices) -> Result<Vec<String>> {
    let git = Git::at(push.repository);
    // A branch may have been tested in any checkout, and each keeps its own record.
    let within = git::root_around(project).and_then(|top| project.strip_prefix(top).ok());
    let mut failures = Vec::new();
    for checkout in git.worktrees() {
        let project = Project::at(&checkout.join(within.unwrap_or(Path::new(""))), notices);
        if RunLog::of(&project).entries().is_empty() {
            continue;
        }
        let Some(commit) = commit_of(&git, push) else { break };
        let committing = if checkout == push.repository { push.committing } else { &[] };
        failures.extend(on_record(&project, &commit, committing)?);
    }
    failures.sort();
    failures.dedup();
    Ok(failures)
}

fn commit_of(git: &Git, push: &Push) -> Option<String> {
    let commit = |name: &&str| {
        let name = format!("{name}^{{commit}}");
        git.text(["rev-parse", "--verify", "--quiet", "--end-of-options", &name]).ok()
    };
    push.names.iter().find_map(commit)
}

fn on_record(project: &Project, commit: &str, committing: &[PathBuf]) -> Result<Vec<String>> {
    let tree = Tree::open(&project.root, &project.notices)?;
    let baseline = Baseline::of(&tree)?;
    let now = tree.snapshot()?;
    let mut trees = Vec::new();
    if now.head() == Some(commit) {
        let is_committed =
            |change: &&Change| committing.contains(&tree.root.join(change.path_in_tree()));
        let unsaved = tree.changes(&now.committed(), &now)?;
        let pushed = now.committed().with(unsaved.iter().filter(is_committed));
        let before = baseline.as_ref().map(|baseline| tree.kept(&baseline.snapshot));
        if let Some(before) = before.transpose()?.flatten()
            && takes_the_work(project, &tree, [&before, &pushed, &now])?
        {
            trees.push(now);
        }
        trees.push(pushed);
    } else {
        trees.push(Snapshot::of_commit(commit));
    }
    let began = match baseline {
        Some(baseline) => baseline.time,
        None => first_call(&tree)?.unwrap_or(Timestamp::MAX),
    };
    let log = RunLog::of(project);
    let mut failures = Vec::new();
    for files in trees {
        failures.extend(log.new_failures_on(&tree.fingerprint(&files)?, began));
    }
    Ok(failures)
}

/// A worktree that an agent entered in the middle of its turn has no baseline yet.
fn first_call(tree: &Tree) -> Result<Option<Timestamp>> {
    let history = tree.history(Timestamp::MIN)?;
    let mut calls = history.records().iter().flat_map(|record| record.cause.calls());
    Ok(calls.find(|call| call.is_agents()).map(|call| call.time))
}

/// Tests run on the working tree, which often holds more than is pushed: notes, or the person's own
/// edits. Its result stands for the push if that takes the work since the baseline, and leaves
/// none of it behind but new files that are not tests.
fn takes_the_work(
    project: &Project,
    tree: &Tree,
    [before, pushed, now]: [&Snapshot; 3],
) -> Result<bool> {
    let config = project.config()?;
    let left_behind = tree.changes(pushed, now)?;
    let mut takes_some = false;
    for change in tree.changes(before, now)? {
        match left_behind.iter().find(|left| left.path == change.path) {
            None => takes_some = true,
            Some(left) if left.before.is_none() && !config.is_test(&left.path) => {}
            Some(_) => return Ok(false),
        }
    }
    Ok(takes_some)
}
