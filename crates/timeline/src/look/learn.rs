//! What only git knows: which files are as committed, what is staged, and where the refs point.
//! It is asked only when its own files have changed.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use git::{Git, Index, Stamps, Version};
use serde::{Deserialize, Serialize};

use super::walk::{Indexes, Touched};
use crate::file::{Id, Standing};
use crate::location::{self, Location};
use crate::mirror;
use crate::name::Name;
use crate::record::{GitChange, GitPart};
use crate::table::{Keeping, Repository, Row, Table};

/// Git is asked for the sizes of this many files at a time, which bounds the memory for it.
const SIZES_AT_ONCE: usize = 20_000;

/// A repository's refs, stashes and staged versions at the last look.
#[derive(Default, Serialize, Deserialize)]
struct Parts {
    parts: Vec<(GitPart, String)>,
}

/// What git's files say has to be asked again about one repository.
pub struct Due {
    pub top: Name,
    git: Git,
    stamps: Stamps,
    identity: Option<String>,
    /// Whether git may now ignore other names than before.
    pub has_new_rules: bool,
}

/// `None` if nothing of git's has changed.
pub fn due(place: &Location, top: &Name, known: &Repository) -> Option<Due> {
    let git = place.git_at(top).ok()?;
    let stamps = git.stamps();
    let identity = identity(place, top);
    let is_known = known.stamps == Some(stamps) && known.identity == identity;
    if is_known && known.index_digest != 0 {
        return None;
    }
    let has_new_rules =
        known.fault.is_some() || known.stamps.is_some_and(|known| known.rules != stamps.rules);
    Some(Due { top: top.clone(), git, stamps, identity, has_new_rules })
}

fn identity(place: &Location, top: &Name) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    let folder = place.path(top).join(".git");
    let found = folder.symlink_metadata().ok().filter(|found| found.is_dir())?;
    let by_inode = || text::digest(format!("{top:?}{}", found.ino()));
    Some(location::identity(&folder).unwrap_or_else(by_inode))
}

/// What has changed in git. A row that is no longer tracked is left with no standing.
pub fn learn(
    place: &Location,
    table: &mut Table,
    indexes: &mut Indexes,
    touched: &Touched,
    due: &Due,
) -> Vec<GitChange> {
    let Some(mut repository) = table.memory.repositories.get(&due.top).cloned() else {
        return Vec::new();
    };
    let mut changes = Vec::new();
    let is_new = repository.stamps.is_none() && repository.fault.is_none();
    // A repository in a folder that was only now entered is no change.
    let was_just_made = !due.top.is_top() && touched.contains_key(&due.top);
    let is_replaced = repository.identity != due.identity;
    if is_replaced && (!is_new || was_just_made) {
        let before = repository.identity.clone();
        changes.push(GitChange::new(&due.top, GitPart::Folder, before, due.identity.clone()));
    }
    repository.identity.clone_from(&due.identity);
    match ask(place, table, indexes.remove(&due.top), due, &mut repository) {
        Ok(found) => {
            repository.stamps = Some(due.stamps);
            repository.fault = None;
            if !is_new && !is_replaced {
                changes.extend(found);
            }
            if let Some(identity) = &due.identity {
                let mirrored = mirror::update(place, identity, &due.git.git_dir());
                place.home.notices().on_error(mirrored);
            }
        }
        Err(error) => {
            repository.stamps = None;
            repository.fault = Some(format!("{error:#}"));
        }
    }
    table.memory.repositories.insert(due.top.clone(), repository);
    changes
}

fn ask(
    place: &Location,
    table: &mut Table,
    index: Option<Index>,
    due: &Due,
    repository: &mut Repository,
) -> Result<Vec<GitChange>> {
    let git = &due.git;
    let file = format!("repositories/{}.json", text::digest(due.top.bytes()));
    let before: Parts = place.home.read_json(&file).ok().flatten().unwrap_or_default();
    let before: BTreeMap<_, _> = before.parts.into_iter().collect();
    let index =
        index.filter(|index| index.stamp == due.stamps.index).map_or_else(|| git.index(), Ok)?;
    let refs = git.refs()?;
    let mut after = BTreeMap::new();
    let head = refs.head_commit.clone();
    if index.digest() == repository.index_digest && head == repository.head {
        let staged = before.iter().filter(|(part, _)| matches!(part, GitPart::Staged(_)));
        after.extend(staged.map(|(part, value)| (part.clone(), value.clone())));
    } else {
        after.extend(standings(place, table, &index, due, repository)?);
        // Git's word on a file holds only with the index that it was given for.
        let is_current = git.stamps().index == index.stamp;
        repository.index_digest = if is_current { index.digest() } else { 0 };
        repository.head = head;
    }
    after.extend(refs.head.map(|head| (GitPart::Head, head)));
    after.extend(refs.stashes.into_iter().map(|(id, message)| (GitPart::Stash(id), message)));
    let mut of_other_worktrees = Vec::new();
    for reference in refs.all {
        let part = GitPart::Ref(reference.name);
        of_other_worktrees.extend(reference.is_checked_out_elsewhere.then(|| part.clone()));
        after.insert(part, reference.id);
    }
    let mut changes = Vec::new();
    let only_after = after.keys().filter(|part| !before.contains_key(part));
    for part in before.keys().chain(only_after) {
        let sides = [before.get(part).cloned(), after.get(part).cloned()];
        if sides[0] != sides[1] && !of_other_worktrees.contains(part) {
            let [before, after] = sides;
            changes.push(GitChange::new(&due.top, part.clone(), before, after));
        }
    }
    if before != after {
        let parts = Parts { parts: after.into_iter().collect() };
        place.home.notices().on_error(place.home.write_json(&file, &parts));
    }
    Ok(changes)
}

/// Gives each tracked row its standing, and returns the staged versions.
fn standings(
    place: &Location,
    table: &mut Table,
    index: &Index,
    due: &Due,
    repository: &mut Repository,
) -> Result<Vec<(GitPart, String)>> {
    let top = &due.top;
    let mut staged = Vec::new();
    let mut only_staged = Vec::new();
    repository.committed.clear();
    for entry in due.git.status(["--untracked-files=no"])?.entries {
        let path = entry.path.as_os_str().as_encoded_bytes();
        let name = top.join(path);
        if let git::Standing::Tracked { staged: 'A' | 'D' | 'M' | 'T', unstaged } = entry.standing {
            let in_index = index.get(path);
            let value = in_index.as_ref().map_or_else(|| "0".to_owned(), ToString::to_string);
            staged.push((GitPart::Staged(name.clone()), value));
            if unstaged != '.' {
                only_staged.extend(in_index.map(|entry| hex::encode(entry.id)));
            }
        }
        if !entry.is_submodule {
            repository.committed.insert(name, entry.committed);
        }
    }
    // Git prunes a staged version some weeks after it has left the index.
    only_staged.retain(|id| !place.store.0.path(id).exists());
    for (id, content) in due.git.blobs(&only_staged, crate::store::LARGEST_COPY)? {
        place.home.notices().on_error(place.store.0.write(&id, content));
    }

    let folders = table.folders_within(top).map(|(folder, _)| folder.clone());
    let folders: Vec<_> =
        folders.filter(|folder| table.memory.repository_of(folder) == *top).collect();
    let mut unsized_folders = Vec::new();
    let mut ids = Vec::new();
    for folder in &folders {
        let mut rows = table.rows(folder);
        let asked_before = ids.len();
        for (entry, row) in &mut rows {
            let name = folder.join(entry);
            if let Some(id) = judge(&name, row, index, top, &mut repository.committed) {
                ids.push(id);
            }
        }
        table.set_rows(folder, &rows);
        if ids.len() > asked_before {
            unsized_folders.push(folder);
        }
        if ids.len() >= SIZES_AT_ONCE {
            trust_git(
                table,
                &due.git,
                &std::mem::take(&mut unsized_folders),
                &std::mem::take(&mut ids),
            )?;
        }
    }
    trust_git(table, &due.git, &unsized_folders, &ids)?;
    Ok(staged)
}

/// Sets the row's standing. Returns git's id for it if git calls it clean and we have not read it.
fn judge(
    name: &Name,
    row: &mut Row,
    index: &Index,
    top: &Name,
    committed: &mut BTreeMap<Name, Option<Version>>,
) -> Option<Id> {
    let was_tracked = matches!(row.file.standing, Standing::Committed | Standing::Edited);
    if row.file.is_folder() {
        let is_tracked = index.holds_folder(name.below(top));
        if is_tracked {
            row.file.standing = Standing::Committed;
        } else if was_tracked {
            row.file.standing = Standing::Unknown;
        }
        if is_tracked && row.keeping == Keeping::Skipped {
            row.keeping = Keeping::Waiting;
        }
        return None;
    }
    let entry = index.get(name.below(top));
    // `git status` does not look at a file that is marked skip-worktree or assume-unchanged.
    if let Some(hidden) = entry.as_ref().filter(|entry| entry.is_hidden) {
        committed.entry(name.clone()).or_insert_with(|| hidden.version());
    }
    let in_commit = committed.get(name).map(|version| *version == Some(row.file.version()));
    match (in_commit, entry) {
        (Some(true), _) => {
            committed.remove(name);
            row.file.standing = Standing::Committed;
            row.keeping = Keeping::InGit;
        }
        (None, Some(entry)) => {
            let id = Id::from_bytes(entry.id)?;
            row.file.standing = Standing::Committed;
            if row.file.id == id {
                row.keeping = Keeping::InGit;
            } else if row.keeping != Keeping::Kept || !row.file.id.is_of_content() {
                row.keeping = Keeping::Unread;
                return Some(id);
            }
        }
        (Some(false), _) => row.file.standing = Standing::Edited,
        (None, None) if was_tracked => row.file.standing = Standing::Unknown,
        (None, None) => {}
    }
    if row.file.standing != Standing::Committed && row.keeping == Keeping::InGit {
        row.keeping = Keeping::Waiting;
    }
    None
}

/// A clean file is its blob, unless git converts it on the way, as it may line ends. That shows in
/// its size, and such a file is read like any other so that it comes back to the byte.
fn trust_git(table: &mut Table, git: &Git, folders: &[&Name], ids: &[Id]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let sizes = git.object_sizes(&Vec::from_iter(ids.iter().map(Id::to_string)))?;
    ensure!(sizes.len() == ids.len(), "git did not give the size of every file");
    let mut blobs = ids.iter().zip(sizes);
    for folder in folders {
        let mut rows = table.rows(folder);
        for (_, row) in &mut rows {
            let is_asked =
                row.file.standing == Standing::Committed && row.keeping == Keeping::Unread;
            if is_asked
                && !row.file.is_folder()
                && let Some((id, size)) = blobs.next()
                && size == Some(row.file.size)
            {
                row.file.id = *id;
                row.keeping = Keeping::InGit;
            }
        }
        table.set_rows(folder, &rows);
    }
    Ok(())
}
