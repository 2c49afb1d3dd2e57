//! The commits that an undo needs and that git has pruned. What a mirror drops is set aside, and
//! the part of it that a recorded ref or stash leads to is then packed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use git::Git;
use state::State;

use crate::location::Location;
use crate::mirror::{self, SHARED};
use crate::name::Name;
use crate::record::GitChange;

/// Git for the repository at `top`, which also finds what it has pruned and we still have.
pub(crate) fn git_at(place: &Location, top: &Name) -> Result<Git> {
    let git = place.git_at(top)?;
    let folders = mirrored(&git).map(|(identity, _)| object_folders(place, &identity));
    Ok(git.borrowing(&folders.unwrap_or_default()))
}

/// The name of the mirror that holds the repository's commits, and the folder that it mirrors.
pub(crate) fn mirrored(git: &Git) -> Option<(String, PathBuf)> {
    if git::is_linked_worktree(&git.root) {
        return Some((SHARED.to_owned(), git.common_dir()));
    }
    let git_dir = git.git_dir().canonicalize().ok()?;
    Some((mirror::identity(&git_dir)?, git_dir))
}

fn object_folders(place: &Location, identity: &str) -> Vec<PathBuf> {
    let mut folders = mirror::pruned_objects(place, identity);
    folders.extend(of_departed(place));
    folders.extend(mirror::find(place, identity).map(|mirror| mirror.join("objects")));
    folders
}

/// Of all that the mirror has dropped, keeps what the log and the `latest` changes need. After an
/// error all of it stays.
pub(crate) fn pack(
    place: &Location,
    top: &Name,
    identity: &str,
    latest: &[GitChange],
) -> Result<()> {
    let Some(mirror) = mirror::find(place, identity) else { return Ok(()) };
    let is_of_git = |line: &[u8]| memchr::memmem::find(line, b"\"git\":").is_some();
    let records = place.log().since(state::time::Timestamp::MIN, is_of_git)?;
    let changes = records.iter().flat_map(|record| &record.git).chain(latest);
    let needed = changes.filter(|change| change.repository == *top);
    let needed: BTreeSet<_> = needed.filter_map(GitChange::needed_object).collect();

    let folders = mirror::pruned_objects(place, identity);
    let git = Git::standing_in(&mirror, mirror.clone()).borrowing(&folders);
    let objects = only_reached_from(&git, needed)?;
    let pruned = mirror::pruned(place, identity);
    let kept = write_pack(&git, &objects, &pruned)?;
    pruned.list().iter().filter(|name| **name != kept).try_for_each(|name| pruned.remove(name))
}

/// Keeps what only the `head` of a worktree led to, now that it is gone. `own` is its place.
pub(crate) fn pack_departed(place: &Location, own: &Location, head: &str) -> Result<()> {
    let Some(mirror) = mirror::find(own, SHARED) else { return Ok(()) };
    let git = Git::standing_in(&mirror, mirror.clone());
    write_pack(&git, &only_reached_from(&git, [head])?, &departed(place)).map(drop)
}

pub(crate) fn departed(place: &Location) -> State {
    place.home.folder("departed")
}

/// The folders of objects that were kept so.
pub(crate) fn of_departed(place: &Location) -> Vec<PathBuf> {
    let departed = departed(place);
    departed.list().iter().map(|name| departed.path(name)).collect()
}

/// Makes a folder of objects in `within`, if there are any, and returns its name.
fn write_pack(git: &Git, objects: &[u8], within: &State) -> Result<String> {
    let name = text::digest(objects);
    if !objects.is_empty() {
        let base = within.folder(&name).folder("pack").prepare("pack")?;
        git.feed(&["pack-objects", "--quiet", &base.to_string_lossy()], objects)?;
    }
    Ok(name)
}

/// Gives the repository back those of these commits that it has pruned, with all that they hold.
pub(crate) fn restore(place: &Location, top: &Name, commits: &[String]) -> Result<()> {
    let git = place.git_at(top)?;
    let sized = commits.iter().zip(git.object_sizes(commits)?);
    let gone = sized.filter(|(_, size)| size.is_none());
    let gone: Vec<_> = gone.map(|(id, _)| id.as_str()).collect();
    if gone.is_empty() {
        return Ok(());
    }
    let lender = git_at(place, top)?;
    let objects = only_reached_from(&lender, gone)?;
    let pack = lender.feed(&["pack-objects", "--quiet", "--stdout"], &objects)?;
    git.feed(&["index-pack", "--stdin"], &pack).map(drop)
}

/// The objects that `tips` lead to and no branch or tag does, one to a line.
fn only_reached_from<'a>(git: &Git, tips: impl IntoIterator<Item = &'a str>) -> Result<Vec<u8>> {
    let tips: String = tips.into_iter().flat_map(|tip| [tip, "\n"]).collect();
    let query = ["rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin"];
    git.feed(&[&query[..], &["--not", "--branches", "--tags"]].concat(), tips.as_bytes())
}
