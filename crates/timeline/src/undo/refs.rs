//! Putting back branches, tags, stashes, staged versions and whole `.git` folders.

use anyhow::{Context, Result, ensure};
use git::{Git, Refs};

use crate::location::Location;
use crate::name::Name;
use crate::record::{GitChange, GitPart, REMOVED, UNMERGED};
use crate::{mirror, rescue};

const REASON: &str = "tenter undo";

/// What a part of git is now, in the form that a [`GitChange`] has. Staged versions are not asked.
pub fn value(refs: &Refs, part: &GitPart) -> Option<String> {
    match part {
        GitPart::Ref(name) => {
            refs.all.iter().find(|known| known.name == *name).map(|known| known.id.clone())
        }
        GitPart::Head => refs.head.clone(),
        GitPart::Stash(id) => {
            refs.stashes.iter().find(|(known, _)| known == id).map(|(_, message)| message.clone())
        }
        GitPart::Folder | GitPart::Staged(_) => None,
    }
}

/// The caller has made sure that a `.git` which is there now is mirrored.
pub fn put_back_folder(place: &Location, change: &GitChange) -> Result<()> {
    let top = place.path(&change.repository);
    let Some(identity) = &change.before else { return mirror::discard(&top.join(".git")) };
    let mirror = mirror::find(place, identity).context("its mirror is gone")?;
    mirror::restore(&mirror, &Git::at(&top).git_dir())
}

/// `changes` are of one repository.
pub fn put_back(place: &Location, top: &Name, changes: &[GitChange]) -> Result<()> {
    let git = Git::at(&place.path(top));
    ensure!(git.git_dir().exists(), "the repository is gone");
    let needed = changes.iter().filter_map(GitChange::needed_object);
    rescue::restore(place, top, &Vec::from_iter(needed.map(str::to_owned)))?;
    // A branch `a` has to go before `a/b` can come, and stashes are piled up as they were.
    let mut changes = Vec::from_iter(changes);
    changes.sort_by_key(|change| (change.before.is_some(), change.height));
    let head_before = git.refs()?.head_commit;
    let mut staged = Vec::new();
    for change in &changes {
        match (&change.part, change.before.as_deref()) {
            (GitPart::Ref(name), Some(id)) => git.text(["update-ref", "-m", REASON, name, id])?,
            (GitPart::Ref(name), None) => git.text(["update-ref", "-d", name])?,
            (GitPart::Head, Some(branch)) if branch.starts_with("refs/") => {
                git.text(["symbolic-ref", "-m", REASON, "HEAD", branch])?
            }
            (GitPart::Head, Some(id)) => {
                git.text(["update-ref", "--no-deref", "-m", REASON, "HEAD", id])?
            }
            (GitPart::Stash(id), Some(message)) => store_stash(&git, id, message)?,
            (GitPart::Stash(id), None) => drop_stash(&git, id)?,
            (GitPart::Staged(name), before) => {
                staged.push((name.below(top), before));
                continue;
            }
            (GitPart::Head | GitPart::Folder, _) => continue,
        };
    }
    put_back_index(place, &git, head_before.as_deref(), &staged)?;
    if changes.iter().any(|change| change.after.as_deref() == Some(UNMERGED)) {
        quit_merge(&git)?;
    }
    Ok(())
}

/// Once its conflicts are taken back, the next commit must not claim to be the merge.
fn quit_merge(git: &Git) -> Result<()> {
    if git.bytes(["ls-files", "--unmerged"])?.is_empty() {
        git.text(["merge", "--quit"])?;
    }
    Ok(())
}

fn store_stash(git: &Git, id: &str, message: &str) -> Result<String> {
    // `git reflog expire` empties the list but leaves the ref, and git lists only what moves that.
    if git.refs()?.stashes.is_empty() {
        git.text(["update-ref", "-d", "refs/stash"])?;
    }
    git.text(["stash", "store", "-q", "-m", message, id])
}

/// Once a linked worktree was gone, git may have pruned its commits and what was staged in it.
pub fn refill_worktree(place: &Location, top: &Name) -> Result<()> {
    let git = Git::at(&place.path(top));
    let own = place.of_worktree(top);
    let head = git.text(["rev-parse", "--verify", "--quiet", "HEAD"]);
    rescue::restore(place, top, &Vec::from_iter(head))?;
    let listed = git.text(["ls-files", "--stage"])?;
    let ids = listed.lines().filter_map(|line| line.split(' ').nth(1));
    let ids: Vec<_> = ids.map(str::to_owned).collect();
    for (id, _) in ids.iter().zip(git.object_sizes(&ids)?).filter(|(_, size)| size.is_none()) {
        if let Some(copy) = place.store.get(id).or_else(|| own.store.get(id)) {
            git.feed(&["hash-object", "-w", "--stdin"], &copy)?;
        }
    }
    Ok(())
}

fn drop_stash(git: &Git, id: &str) -> Result<String> {
    let at = git
        .refs()?
        .stashes
        .iter()
        .position(|(known, _)| known == id)
        .context("the stash is gone")?;
    git.text(["stash", "drop", "-q", &format!("stash@{{{at}}}")])
}

/// The index follows the commit that is now checked out, and then gets the staged versions.
fn put_back_index(
    place: &Location,
    git: &Git,
    head_before: Option<&str>,
    staged: &[(&[u8], Option<&str>)],
) -> Result<()> {
    let head = git.refs()?.head_commit;
    if head.as_deref() == head_before && staged.is_empty() {
        return Ok(());
    }
    let listing = |commit: Option<&str>| commit.map(|commit| git.tree_entries(commit)).transpose();
    let was = listing(head_before)?.unwrap_or_default();
    let is = listing(head.as_deref())?.unwrap_or_default();
    let removal = format!("0 {}", "0".repeat(2 * git.object_format().id_length()));
    let mut entries = Vec::new();
    let mut set = |path: &[u8], value: Option<&str>| {
        let value = value.filter(|value| *value != REMOVED).unwrap_or(&removal);
        entries.extend([value.as_bytes(), b"\t", path, b"\0"].concat());
    };
    let index = git.index()?;
    for path in was.keys().chain(is.keys()).filter(|path| was.get(*path) != is.get(*path)) {
        let is_staged = index.get(path).map(|entry| entry.to_string()).as_ref() != was.get(path);
        if !is_staged {
            set(path, is.get(path).map(String::as_str));
        }
    }
    for (path, before) in staged {
        // Git may have pruned it since.
        let id = before.and_then(|value| Some(value.split_once(' ')?.1));
        if let Some(copy) = id.and_then(|id| place.store.get(id)) {
            git.feed(&["hash-object", "-w", "--stdin"], &copy)?;
        }
        set(path, before.or(is.get(*path).map(String::as_str)));
    }
    git.feed(&["update-index", "-z", "--replace", "--index-info"], &entries).map(drop)
}
