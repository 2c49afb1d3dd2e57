//! What differs between two snapshots, and the text on each side.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use formats::task_file;
use git::Version;
use serde::{Deserialize, Serialize};

use crate::location::Location;
use crate::snapshot::{Change, Repo, Snapshot, term};

const LARGEST_TEXT: usize = 4 << 20;

/// A side is `None` if the file is not there, is binary, or is too large to have been kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    pub before: Option<String>,
    pub after: Option<String>,
    /// Why the content of a side is nowhere, if so.
    pub loss: Option<Loss>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// It was committed, but the repository lacks it, as a partial clone may.
    NotInGit,
    /// It was unsaved, and there was no room or no time for a copy.
    NotKept,
}

/// Sorted by path, without the board's files. Spawns nothing unless the commit differs.
pub(crate) fn changes(
    place: &Location,
    before: &Snapshot,
    after: &Snapshot,
) -> Result<Vec<Change>> {
    let absent = Repo::default();
    let mut changes = Vec::new();
    for prefix in before.repos.keys().chain(after.repos.keys()).collect::<BTreeSet<_>>() {
        let sides = [before, after].map(|snapshot| snapshot.repos.get(prefix));
        // A checkout that came or went whole, such as `git submodule update --init`, is nobody's
        // edit.
        let sides = sides.map(|side| side.or(sides[0]).or(sides[1]).unwrap_or(&absent));
        let mut files =
            between_commits(place, prefix, sides[0].head.as_deref(), sides[1].head.as_deref())?;
        for (side, repo) in sides.into_iter().enumerate() {
            for (path, file) in &repo.files {
                let versions = files
                    .entry(path.clone())
                    .or_insert_with(|| [file.committed.clone(), file.committed.clone()]);
                versions[side].clone_from(&file.now);
            }
        }
        files.retain(|path, [before, after]| before != after && !task_file::is_bookkeeping(path));
        for (inner, [before, after]) in files {
            let path = place.path_in_project(&format!("{prefix}{inner}"));
            let permissions_before = sides[0].files.get(&inner).and_then(|file| file.permissions);
            changes.push(Change {
                path,
                before,
                after,
                permissions_before,
                prefix: prefix.clone(),
                inner,
            });
        }
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(changes)
}

/// One for each change, with `\n` line ends.
pub(crate) fn texts(place: &Location, changes: &[Change]) -> Result<Vec<Texts>> {
    let mut contents = BTreeMap::new();
    let mut in_git = BTreeMap::<&str, BTreeSet<String>>::new();
    let mut lost = BTreeSet::new();
    for change in changes {
        for Version { id, .. } in change.before.iter().chain(&change.after) {
            if place.store.size(id) > LARGEST_TEXT as u64 {
                continue;
            }
            if let Some(content) = place.store.get(id) {
                contents.insert(id.clone(), as_text(&content));
            } else if id.len() >= 40 {
                in_git.entry(&change.prefix).or_default().insert(id.clone());
            } else {
                lost.insert(id.clone());
            }
        }
    }
    for (prefix, ids) in in_git {
        let git = place.git_of(prefix)?;
        let mut ids = Vec::from_iter(ids);
        let blobs = git.blobs(&ids, LARGEST_TEXT as u64)?;
        contents.extend(blobs.into_iter().map(|(id, content)| (id, as_text(&content))));
        ids.retain(|id| !contents.contains_key(id));
        if !ids.is_empty() {
            let sizes = git.object_sizes(&ids)?;
            lost.extend(
                ids.into_iter().zip(sizes).filter(|(_, size)| size.is_none()).map(|(id, _)| id),
            );
        }
    }
    let text = |version: &Option<Version>| contents.get(&version.as_ref()?.id).cloned()?;
    let is_lost = |version: &Option<Version>| {
        version.as_ref().is_some_and(|version| lost.contains(&version.id))
    };
    let texts = |change: &Change| {
        let was_committed = change.permissions_before.is_none();
        let loss = if is_lost(&change.before) && was_committed {
            Some(Loss::NotInGit)
        } else {
            (is_lost(&change.before) || is_lost(&change.after)).then_some(Loss::NotKept)
        };
        Texts { before: text(&change.before), after: text(&change.after), loss }
    };
    Ok(changes.iter().map(texts).collect())
}

/// Every file in the project's folder that git does not ignore, relative to it.
pub(crate) fn files(place: &Location) -> Result<Vec<String>> {
    let listed = place.git_of("")?.bytes([
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ])?;
    let paths = String::from_utf8_lossy(&listed);
    let is_own = |path: &String| !path.starts_with("../") && !effects::generated::is_in_cache(path);
    Ok(paths
        .split_terminator('\0')
        .map(|path| place.path_in_project(path))
        .filter(is_own)
        .collect())
}

fn each_file(
    place: &Location,
    prefix: &str,
    commit: &str,
    mut take: impl FnMut(&str, Version),
) -> Result<()> {
    place.git_of(prefix)?.each_in_tree(commit, |path, mode, id| {
        if let Some(version) = Version::from_git(mode, id) {
            take(&String::from_utf8_lossy(path), version);
        }
    })
}

fn listing(place: &Location, prefix: &str, commit: &str) -> Result<Vec<(String, Version)>> {
    let mut files = Vec::new();
    each_file(place, prefix, commit, |path, version| files.push((path.to_owned(), version)))?;
    Ok(files)
}

fn between_commits(
    place: &Location,
    prefix: &str,
    old: Option<&str>,
    new: Option<&str>,
) -> Result<BTreeMap<String, [Option<Version>; 2]>> {
    let whole = |commit| Ok::<_, anyhow::Error>(listing(place, prefix, commit)?.into_iter());
    Ok(match (old, new) {
        (Some(old), Some(new)) if old != new => {
            let output = place.git_of(prefix)?.bytes([
                "diff-tree",
                "-r",
                "-z",
                "--raw",
                "--no-renames",
                old,
                new,
            ])?;
            let records: Vec<_> = output.split(|&byte| byte == 0).collect();
            let entry = |pair: &[&[u8]]| {
                let fields: Vec<_> = pair[0].get(1..)?.split(|&byte| byte == b' ').collect();
                let sides =
                    [0, 1].map(|side| Version::from_git(fields.get(side)?, fields.get(side + 2)?));
                Some((String::from_utf8_lossy(pair[1]).into_owned(), sides))
            };
            records.chunks_exact(2).filter_map(entry).collect()
        }
        (Some(old), None) => {
            whole(old)?.map(|(path, version)| (path, [Some(version), None])).collect()
        }
        (None, Some(new)) => {
            whole(new)?.map(|(path, version)| (path, [None, Some(version)])).collect()
        }
        _ => BTreeMap::new(),
    })
}

/// Differs whenever the files do. Staging or committing them leaves it as it is, unless git
/// converts them on the way.
pub(crate) fn fingerprint(place: &Location, snapshot: &Snapshot) -> Result<String> {
    let mut sum = 0;
    for (prefix, repo) in &snapshot.repos {
        sum ^= repo.shift(prefix);
        if let Some(head) = &repo.head {
            sum ^= commit_sum(place, prefix, head)?;
        }
    }
    Ok(format!("{sum:032x}"))
}

fn commit_sum(place: &Location, prefix: &str, commit: &str) -> Result<u128> {
    #[derive(Serialize, Deserialize)]
    struct CommitSum {
        sum: String,
    }
    let name = format!("commits/{}", text::digest(format!("{prefix}{commit}")));
    if let Ok(Some(CommitSum { sum })) = place.home.read_json(&name) {
        return Ok(u128::from_str_radix(&sum, 16)?);
    }
    let mut sum = 0;
    each_file(place, prefix, commit, |path, version| sum ^= term(prefix, path, &version))?;
    let written = place.home.write_json(&name, &CommitSum { sum: format!("{sum:x}") });
    place.home.notices().on_error(written);
    Ok(sum)
}

/// What the file held before `change`, as it stood in the working tree. `version` is that side of
/// it.
pub(crate) fn content_before(
    place: &Location,
    change: &Change,
    version: &Version,
) -> Result<Vec<u8>> {
    place.content(&change.prefix, &change.inner, version, change.permissions_before.is_some())
}

fn as_text(content: &[u8]) -> Option<String> {
    let is_text = content.len() <= LARGEST_TEXT && !content.contains(&0);
    is_text.then(|| {
        String::from_utf8_lossy(content).trim_start_matches('\u{feff}').replace("\r\n", "\n")
    })
}
