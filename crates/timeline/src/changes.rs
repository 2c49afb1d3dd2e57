//! What differs between two snapshots, and the text on each side.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use formats::task_file;
use git::Version;

use crate::snapshot::Repo;
use crate::{Snapshot, Tree};

const LARGEST_TEXT: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Relative to the project; a neighbour in the same repository starts with `../`.
    pub path: String,
    /// `None` if the file is new.
    pub before: Option<Version>,
    /// `None` if the file was deleted.
    pub after: Option<Version>,
    /// Known if the file was unsaved.
    pub(crate) permissions_before: Option<u32>,
    /// The repository that holds it, and its path in there.
    pub(crate) prefix: String,
    pub(crate) inner: String,
}

/// A side is `None` if the file is not there, is binary, or is too large to have been kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    pub fn is_in_submodule(&self) -> bool {
        !self.prefix.is_empty()
    }

    /// A name that is not UTF-8 has lost bytes on its way here, and would lead to another file.
    pub fn ensure_named(&self) -> Result<()> {
        ensure!(
            !self.path.contains(char::REPLACEMENT_CHARACTER),
            "the name of {} is not UTF-8; rename it",
            self.path
        );
        Ok(())
    }

    /// From the top of the working tree.
    pub fn path_in_tree(&self) -> PathBuf {
        format!("{}{}", self.prefix, self.inner).into()
    }
}

impl Tree {
    /// Sorted by path, without the board's files. Spawns nothing unless the commit differs.
    pub fn changes(&self, before: &Snapshot, after: &Snapshot) -> Result<Vec<Change>> {
        let (absent, mut changes) = (Repo::default(), Vec::new());
        for prefix in before.repos.keys().chain(after.repos.keys()).collect::<BTreeSet<_>>() {
            let sides = [before, after].map(|snapshot| snapshot.repos.get(prefix));
            // A checkout that came or went whole, such as `git submodule update --init`, is nobody's edit.
            let sides = sides.map(|side| side.or(sides[0]).or(sides[1]).unwrap_or(&absent));
            let mut files =
                self.between_commits(prefix, sides[0].head.as_deref(), sides[1].head.as_deref())?;
            for (side, repo) in sides.into_iter().enumerate() {
                for (path, file) in &repo.files {
                    let versions = files
                        .entry(path.clone())
                        .or_insert_with(|| [file.committed.clone(), file.committed.clone()]);
                    versions[side].clone_from(&file.now);
                }
            }
            files.retain(|path, [before, after]| {
                before != after && !task_file::is_bookkeeping(path)
            });
            for (inner, [before, after]) in files {
                let path = self.path_in_project(&format!("{prefix}{inner}"));
                let permissions_before =
                    sides[0].files.get(&inner).and_then(|file| file.permissions);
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

    /// One for each change, with `\n` line ends, for one spawn of git in each repository.
    pub fn texts(&self, changes: &[Change]) -> Result<Vec<Texts>> {
        let (mut contents, mut in_git) = (BTreeMap::new(), BTreeMap::<&str, BTreeSet<&str>>::new());
        for change in changes {
            for version in
                change.before.iter().chain(&change.after).filter(|version| version.was_read())
            {
                match self.store.get(version) {
                    Some(content) => drop(contents.insert(version.id.clone(), as_text(&content))),
                    None => drop(in_git.entry(&change.prefix).or_default().insert(&version.id)),
                }
            }
        }
        for (prefix, ids) in in_git {
            let wanted: String = ids.iter().map(|id| format!("{id}\n")).collect();
            let batch = ["cat-file", "--batch=%(objectname) %(objectsize)"];
            let output = self.git_at(prefix)?.feed(&batch, wanted.as_bytes())?;
            let mut rest = &output[..];
            while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
                let header = String::from_utf8_lossy(&rest[..end]);
                rest = &rest[end + 1..];
                if let Some((id, Ok(size))) =
                    header.split_once(' ').map(|(id, size)| (id, size.parse::<usize>()))
                {
                    contents.insert(id.to_owned(), rest.get(..size).and_then(as_text));
                    rest = rest.get(size + 1..).unwrap_or_default();
                }
            }
        }
        let text = |version: &Option<Version>| contents.get(&version.as_ref()?.id).cloned()?;
        Ok(changes
            .iter()
            .map(|change| Texts { before: text(&change.before), after: text(&change.after) })
            .collect())
    }

    /// Our copy of an unsaved version, byte for byte. `None` for one that git has, or that was too large to keep.
    pub fn copy_of(&self, version: &Version) -> Option<Vec<u8>> {
        self.store.get(version)
    }

    /// Every file in the project's folder that git does not ignore, relative to it.
    pub fn files(&self) -> Result<Vec<String>> {
        let listed = self.git_at("")?.bytes([
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])?;
        let paths = String::from_utf8_lossy(&listed);
        let is_own =
            |path: &String| !path.starts_with("../") && !effects::generated::is_in_cache(path);
        Ok(paths
            .split_terminator('\0')
            .map(|path| self.path_in_project(path))
            .filter(is_own)
            .collect())
    }

    pub(crate) fn listing(&self, prefix: &str, commit: &str) -> Result<Vec<(String, Version)>> {
        let output = self.git_at(prefix)?.bytes(["ls-tree", "-r", "-z", commit])?;
        let entry = |record: &[u8]| {
            let fields: Vec<_> = record.splitn(4, |byte| b" \t".contains(byte)).collect();
            Some((
                String::from_utf8_lossy(fields.get(3)?).into_owned(),
                Version::from_git(fields[0], fields[2])?,
            ))
        };
        Ok(output.split(|&byte| byte == 0).filter_map(entry).collect())
    }

    fn between_commits(
        &self,
        prefix: &str,
        old: Option<&str>,
        new: Option<&str>,
    ) -> Result<BTreeMap<String, [Option<Version>; 2]>> {
        let whole = |commit| Ok::<_, anyhow::Error>(self.listing(prefix, commit)?.into_iter());
        Ok(match (old, new) {
            (Some(old), Some(new)) if old != new => {
                let output = self.git_at(prefix)?.bytes([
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
                    let sides = [0, 1]
                        .map(|side| Version::from_git(fields.get(side)?, fields.get(side + 2)?));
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

    /// A path from the top of the working tree, as a change has it.
    pub fn path_in_project(&self, in_tree: &str) -> String {
        let project = self.project.strip_prefix(&self.root).unwrap_or(&self.project);
        let (mut path, mut climbs) = (in_tree, 0);
        for folder in project {
            match path
                .strip_prefix(&*folder.to_string_lossy())
                .and_then(|rest| rest.strip_prefix('/'))
            {
                Some(rest) if climbs == 0 => path = rest,
                _ => climbs += 1,
            }
        }
        "../".repeat(climbs) + path
    }
}

fn as_text(content: &[u8]) -> Option<String> {
    let is_text = content.len() <= LARGEST_TEXT && !content.contains(&0);
    is_text.then(|| {
        String::from_utf8_lossy(content).trim_start_matches('\u{feff}').replace("\r\n", "\n")
    })
}
