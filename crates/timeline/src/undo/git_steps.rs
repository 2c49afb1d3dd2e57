//! Planning which branches, tags, stashes, staged versions and `.git` folders go back.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::plan::{Plan, Reason};
use super::refs;
use crate::history::{Entry, net_git};
use crate::location::Location;
use crate::name::Name;
use crate::record::{GitChange, GitPart, UNMERGED};
use crate::table::Table;
use crate::{mirror, rescue};

pub fn add(
    place: &Location,
    table: &Table,
    entries: &[&Entry],
    only: &[Name],
    plan: &mut Plan,
) -> Result<()> {
    let mut by_repository = BTreeMap::<&Name, Vec<GitChange>>::new();
    for change in entries.iter().flat_map(|entry| &entry.git) {
        if only.is_empty() || only.iter().any(|path| is_at(change, path)) {
            by_repository.entry(&change.repository).or_default().push(change.clone());
        }
    }
    for (top, mut changes) in by_repository {
        let Some(at) = changes.iter().position(|change| change.part == GitPart::Folder) else {
            add_parts(place, top, &net_git(changes), plan)?;
            continue;
        };
        // What came after the `.git` was replaced goes with the later one.
        changes.truncate(at + 1);
        let whole = changes.remove(at);
        let now = table.memory.repositories.get(top).and_then(|known| known.identity.clone());
        add_whole(place, GitChange { after: now, ..whole }, net_git(changes), plan);
    }
    Ok(())
}

fn is_at(change: &GitChange, path: &Name) -> bool {
    match &change.part {
        GitPart::Staged(name) => name.is_within(path),
        GitPart::Folder => change.repository.join(b".git").is_within(path),
        GitPart::Ref(_) | GitPart::Head | GitPart::Stash(_) => false,
    }
}

/// The mirror has the repository as it last was, so its `earlier` changes are taken back as well.
fn add_whole(place: &Location, whole: GitChange, earlier: Vec<GitChange>, plan: &mut Plan) {
    let is_mirrored = |identity: &Option<String>| {
        identity.as_ref().is_none_or(|identity| mirror::find(place, identity).is_some())
    };
    if whole.before == whole.after {
        return;
    }
    if !is_mirrored(&whole.before) {
        plan.leave(whole, Reason::NoCopy);
    } else if !is_mirrored(&whole.after) {
        plan.leave(whole, Reason::CannotSave);
    } else {
        plan.git.push(whole);
        plan.git.extend(earlier.into_iter().filter(|change| !was_unmerged(change)));
    }
}

fn add_parts(place: &Location, top: &Name, changes: &[GitChange], plan: &mut Plan) -> Result<()> {
    let git = rescue::git_at(place, top)?;
    // Without a `.git` of its own, git would answer for the repository around it.
    let refs = if git.git_dir().exists() { git.refs().ok() } else { None };
    let Some(refs) = refs else {
        changes.iter().for_each(|change| plan.leave(change, Reason::NoCopy));
        return Ok(());
    };
    let needed = changes.iter().filter_map(GitChange::needed_object);
    let needed: Vec<_> = needed.map(str::to_owned).collect();
    let sized = needed.iter().zip(git.object_sizes(&needed)?);
    let pruned: HashSet<_> =
        sized.filter(|(_, size)| size.is_none()).map(|(id, _)| id.as_str()).collect();

    let mut steps = Vec::new();
    for change in changes {
        let now = match change.part {
            GitPart::Staged(_) => change.after.clone(),
            _ => refs::value(&refs, &change.part),
        };
        if now == change.before {
            continue;
        }
        let is_pruned = change.needed_object().is_some_and(|id| pruned.contains(id));
        if is_pruned || was_unmerged(change) {
            plan.leave(change, Reason::NoCopy);
        } else if now == change.after {
            steps.push(change.clone());
        } else if let Some(before) = &change.before {
            plan.leave(change, Reason::MovedOn(before.clone()));
        }
    }
    // A branch that the call made stays if it stays checked out, unless that was its first commit.
    if !steps.iter().any(|step| step.part == GitPart::Head)
        && let Some(branch) = refs.head
        && let Some(tip) = refs.head_commit
    {
        let checked_out = GitPart::Ref(branch);
        let removes_it = |step: &GitChange| step.part == checked_out && step.before.is_none();
        let is_shared = refs.all.iter().filter(|other| other.id == tip).count() > 1;
        if is_shared || changes.iter().any(|change| change.part == GitPart::Head) {
            steps.retain(|step| !removes_it(step));
        }
    }
    plan.git.extend(steps);
    Ok(())
}

fn was_unmerged(change: &GitChange) -> bool {
    matches!(change.part, GitPart::Staged(_)) && change.before.as_deref() == Some(UNMERGED)
}
