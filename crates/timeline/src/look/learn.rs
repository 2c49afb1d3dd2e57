//! What only git knows: which files are as committed, what is staged, and where the refs point.
//! It is asked only when its own files have changed.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use git::{Git, Index, Stamps, Version};

use super::classify::Indexes;
use super::parts::Parts;
use super::settings;
use crate::file::{Id, Standing};
use crate::location::Location;
use crate::name::Name;
use crate::record::{FileChange, GitChange, GitPart, REMOVED, UNMERGED};
use crate::table::{Keeping, Repository, Row, Table};
use crate::{mirror, rescue};

/// Git is asked for the sizes of this many files at a time, which bounds the memory for it.
const SIZES_AT_ONCE: usize = 20_000;

/// What git's files say has to be asked again about one repository.
pub struct Due {
    pub top: Name,
    git: Git,
    stamps: Stamps,
    identity: Option<String>,
    /// Whether git may now ignore other names than before.
    pub has_new_rules: bool,
}

#[derive(Default)]
pub struct Learnt {
    pub changes: Vec<GitChange>,
    pub settings: Vec<FileChange>,
    /// `None` if they are as they were stored.
    pub parts: Option<Parts>,
    /// Whether the rows were judged anew. One that is no longer tracked is left with no standing.
    pub has_new_standings: bool,
}

/// `None` if nothing of git's has changed.
pub fn due(place: &Location, top: &Name, known: &Repository) -> Option<Due> {
    let git = place.git_at(top).ok()?;
    let stamps = git.stamps();
    let identity = mirror::identity(&git.git_dir());
    let is_known = known.stamps == Some(stamps) && known.identity == identity;
    if is_known && known.index_digest != 0 && !settings::has_rewritten_hook(place, known) {
        return None;
    }
    let has_new_rules =
        known.fault.is_some() || known.stamps.is_some_and(|known| known.rules != stamps.rules);
    Some(Due { top: top.clone(), git, stamps, identity, has_new_rules })
}

/// The change, if the repository that was at `top` is gone. A submodule's outlasts its checkout.
pub fn departure(place: &Location, top: &Name, known: &Repository) -> Option<GitChange> {
    let now = mirror::identity(&place.path(known.git_dir.as_ref()?));
    let change = GitChange::new(top, GitPart::Folder, known.identity.clone(), None);
    (now != known.identity).then_some(change)
}

/// With `has_appeared`, a repository that was not known is a change. Otherwise it is only that its
/// folder had not been entered.
pub fn learn(
    place: &Location,
    table: &mut Table,
    indexes: &mut Indexes,
    due: &Due,
    has_appeared: bool,
) -> Learnt {
    let Some(mut repository) = table.memory.repositories.get(&due.top).cloned() else {
        return Learnt::default();
    };
    let is_first_sight = repository.stamps.is_none() && repository.fault.is_none();
    let is_replaced = repository.identity != due.identity;
    let mut replacement = None;
    if is_replaced && (!is_first_sight || has_appeared) {
        replacement = self::replacement(place, due, &repository);
    }
    let git_dir = due.identity.as_ref().and_then(|_| due.git.git_dir().canonicalize().ok());
    repository.git_dir = git_dir.as_ref().map(|git_dir| Name::within(&place.root, git_dir));
    repository.identity.clone_from(&due.identity);

    let asked = ask(place, table, indexes.remove(&due.top), due, &mut repository);
    repository.stamps = asked.is_ok().then_some(due.stamps);
    repository.fault = asked.as_ref().err().map(|error| format!("{error:#}"));
    if let (Ok(learnt), Some((identity, git_dir))) = (&asked, &rescue::mirrored(&due.git)) {
        let mirrored = mirror::update(place, identity, git_dir);
        if matches!(mirrored, Ok(true)) {
            place.home.notices().on_error(rescue::pack(place, &due.top, identity, &learnt.changes));
        }
        if mirrored.as_ref().is_err_and(mirror::lacked_room) {
            // So that the next look comes here again.
            repository.stamps = Some(Stamps { refs: 0, ..due.stamps });
        }
        place.home.notices().on_error(mirrored);
    }
    if due.top.is_top() && git::is_linked_worktree(&place.root) {
        place.home.notices().on_error(mirror::update_of_worktree(place, &due.git.git_dir()));
    }
    let mut learnt = asked.unwrap_or_default();
    let had_settings = !repository.settings.is_empty();
    learnt.settings = settings::update(place, &due.git, &mut repository);
    // The mirror stands for the settings of a repository that came or went.
    if is_replaced || !had_settings {
        learnt.settings.clear();
    }
    if is_first_sight || is_replaced {
        learnt.changes = Vec::from_iter(replacement);
    }
    table.memory.repositories.insert(due.top.clone(), repository);
    learnt
}

/// A checkout that was only linked to a repository, or cut loose from one, is a change of files.
fn replacement(place: &Location, due: &Due, known: &Repository) -> Option<GitChange> {
    let change = match known.identity {
        Some(_) => departure(place, &due.top, known)?,
        None if due.git.root.join(".git").is_dir() => {
            GitChange::new(&due.top, GitPart::Folder, None, None)
        }
        None => return None,
    };
    Some(GitChange { after: due.identity.clone(), ..change })
}

fn ask(
    place: &Location,
    table: &mut Table,
    index: Option<Index>,
    due: &Due,
    repository: &mut Repository,
) -> Result<Learnt> {
    let git = &due.git;
    let before = Parts::load(place, &due.top);
    let index =
        index.filter(|index| index.stamp == due.stamps.index).map_or_else(|| git.index(), Ok)?;
    let refs = git.refs()?;
    let has_new_standings =
        index.digest() != repository.index_digest || refs.head_commit != repository.head;
    let mut staged = before.staged();
    if has_new_standings {
        repository.index_digest = 0;
        staged = standings(place, table, &index, due, repository)?;
        // Git's word on a file holds only with the index that it was given for.
        if git.stamps().index == index.stamp {
            repository.index_digest = index.digest();
        }
        repository.head.clone_from(&refs.head_commit);
    }
    let after = Parts::new(&refs, staged);
    let mut changes = before.changes(&after, &due.top);
    // A branch that another worktree has checked out is in that one's timeline.
    for reference in refs.all.into_iter().filter(|reference| reference.is_checked_out_elsewhere) {
        let part = GitPart::Ref(reference.name);
        changes.retain(|change| change.part != part);
    }
    let parts = (before != after).then_some(after);
    Ok(Learnt { changes, parts, has_new_standings, settings: Vec::new() })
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
    // `git status` says nothing of a path that it cannot reach, so what we knew of that stands.
    repository.committed.retain(|name, _| {
        index.get(name.below(top)).is_some() && is_out_of_reach(&place.path(name))
    });
    for entry in due.git.status(["--untracked-files=no"])?.entries {
        let path = entry.path.as_os_str().as_encoded_bytes();
        let name = top.join(path);
        if let git::Standing::Tracked { staged: 'A' | 'D' | 'M' | 'T', unstaged } = entry.standing {
            let in_index = index.get(path);
            let value = in_index.as_ref().map_or_else(|| REMOVED.to_owned(), ToString::to_string);
            staged.push((GitPart::Staged(name.clone()), value));
            if unstaged != '.' {
                only_staged.extend(in_index.map(|entry| hex::encode(entry.id)));
            }
        }
        if entry.standing == git::Standing::Unmerged {
            staged.push((GitPart::Staged(name.clone()), UNMERGED.to_owned()));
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

    let folders = table.folders_of(top);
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

/// As behind a loop of symlinks, or in a folder that may not be read.
fn is_out_of_reach(path: &std::path::Path) -> bool {
    matches!(rustix::fs::lstat(path), Err(rustix::io::Errno::LOOP | rustix::io::Errno::ACCESS))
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
